// The line to the daemon, which is started if it does not run. src/toolchain/daemon/messages.ts lists the messages.
#pragma once

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

extern char **environ;

namespace gcnopt {
using namespace llvm;

/// Names and listings may hold any bytes, and JSON only UTF-8.
inline json::Value jsonText(StringRef Text) { return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text); }

/// In each copy of the plugin, `gcnopt plugin` writes a `Stamp` of src/toolchain/daemon/messages.ts over this text.
static volatile char StampText[1 << 15] = "gcnopt's stamp goes here";

inline json::Object readStamp() {
  std::string Text;
  for (const volatile char *Next = StampText; *Next; ++Next)
    Text += *Next;
  std::optional<json::Value> Stamp = expectedToOptional(json::parse(Text));
  return Stamp && Stamp->getAsObject() ? *Stamp->getAsObject() : json::Object();
}

inline json::Object settingVariables() {
  json::Object Variables;
  for (char **Each = environ; *Each; ++Each)
    if (auto [Name, Value] = StringRef(*Each).split('='); Name.starts_with("GCNOPT_") && json::isUTF8(Name))
      Variables[Name.str()] = jsonText(Value);
  return Variables;
}

struct Descriptor {
  int Number = -1;
  Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(const Descriptor &) = delete;
  ~Descriptor() { reset(); }
  operator int() const { return Number; }

  void reset(int Other = -1) {
    if (Number >= 0)
      close(Number);
    Number = Other;
  }
};

/// What arrives up to the end of a line, or until the other side ends or falls silent.
inline std::string readLine(int From) {
  std::string Line;
  char Buffer[1 << 16];
  for (;;) {
    ssize_t Count = sys::RetryAfterSignal(-1, read, From, static_cast<char *>(Buffer), sizeof Buffer);
    if (Count <= 0)
      return Line;
    Line.append(Buffer, Count);
    if (memchr(Buffer, '\n', Count))
      return Line;
  }
}

class DaemonLine {
  /// A daemon at work sends a space every few seconds.
  static constexpr timeval LongestSilence{60, 0};
  Descriptor Socket;

  static Error systemFault(const Twine &What) { return createStringError(What + ": " + sys::StrError()); }

  bool connectTo(const std::string &Path) {
    sockaddr_un Address{};
    Address.sun_family = AF_UNIX;
    strncpy(Address.sun_path, Path.c_str(), sizeof Address.sun_path - 1);
    Socket.reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    for (int Direction : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(Socket, SOL_SOCKET, Direction, &LongestSilence, sizeof LongestSilence);
    return !sys::RetryAfterSignal(-1, ::connect, int(Socket), reinterpret_cast<sockaddr *>(&Address), sizeof Address);
  }

  /// The daemon outlives this compile, so it gets none of the build's descriptors: they hold its pipes and locks.
  static Error start(const json::Object &Stamp, const std::string &Path) {
    std::string Node = Stamp.getString("node").value_or("").str(), Script = Stamp.getString("script").value_or("").str();
    int Ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
      return systemFault("cannot start the daemon");
    Descriptor Ours(Ends[0]), Theirs(Ends[1]);
    setsockopt(Ours, SOL_SOCKET, SO_RCVTIMEO, &LongestSilence, sizeof LongestSilence);
    posix_spawn_file_actions_t Actions;
    posix_spawn_file_actions_init(&Actions);
    for (int Standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&Actions, Theirs, Standard);
    std::error_code Fault;
    for (sys::fs::directory_iterator Open("/proc/self/fd", Fault), End; !Fault && Open != End; Open.increment(Fault))
      if (int Number; !sys::path::filename(Open->path()).getAsInteger(10, Number) && Number > STDERR_FILENO)
        posix_spawn_file_actions_addclose(&Actions, Number);
    posix_spawnattr_t Attributes;
    posix_spawnattr_init(&Attributes);
    posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    std::vector<char *> Variables;
    for (char **Each = environ; *Each; ++Each)
      if (!is_contained({"NODE_OPTIONS", "LD_PRELOAD", "GCNOPT_TOKEN"}, StringRef(*Each).split('=').first))
        Variables.push_back(*Each);
    Variables.push_back(nullptr);
    const char *Command[] = {Node.c_str(), Script.c_str(), "daemon", Path.c_str(), nullptr};
    pid_t Daemon;
    int Failed = posix_spawn(&Daemon, Command[0], &Actions, &Attributes, const_cast<char **>(Command), Variables.data());
    posix_spawn_file_actions_destroy(&Actions);
    posix_spawnattr_destroy(&Attributes);
    Theirs.reset();
    if (Failed || access(Script.c_str(), R_OK))
      return createStringError("cannot run " + Node + " " + Script + ". If either has moved, run gcnopt plugin again");
    std::string Said, Line;
    while (!StringRef(Said).ends_with("ready\n") && !(Line = readLine(Ours)).empty())
      Said += Line;
    return Line.empty() ? createStringError("the daemon does not start: " + StringRef(Said).trim()) : Error::success();
  }

public:
  Error connect(const json::Object &Stamp) {
    const char *Temporary = getenv("TMPDIR");
    SmallString<128> Folder(Temporary && *Temporary ? Temporary : "/tmp");
    sys::fs::make_absolute(Folder);
    sys::path::append(Folder, "gcnopt-" + Twine(getuid()));
    if (mkdir(Folder.c_str(), 0700) && errno != EEXIST)
      return systemFault("cannot make " + Folder + " in TMPDIR");
    Descriptor Opened(open(Folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat Status;
    if (fstat(Opened, &Status) || Status.st_uid != getuid() || Status.st_mode & 077)
      return createStringError(Folder + " is not private to this user. Remove it, or set TMPDIR");
    StringRef Name = Stamp.getString("socket").value_or("");
    // A socket's path has room for 107 bytes, and TMPDIR may be longer.
    std::string Short = ("/proc/self/fd/" + Twine(Opened.Number) + "/" + Name).str();
    if (connectTo(Short))
      return Error::success();
    // Of a parallel build's compilers, one starts the daemon while the others wait.
    sys::RetryAfterSignal(-1, flock, int(Opened), LOCK_EX);
    if (connectTo(Short))
      return Error::success();
    // A daemon that was killed has left its socket.
    unlink(Short.c_str());
    if (Error Fault = start(Stamp, (Folder + "/" + Name).str()))
      return Fault;
    return connectTo(Short) ? Error::success() : systemFault("cannot reach the daemon in " + Folder);
  }

  /// Nothing if the daemon is gone.
  std::optional<json::Object> ask(json::Object Message) {
    std::string Line;
    raw_string_ostream(Line) << json::Value(std::move(Message)) << '\n';
    for (StringRef Rest = Line; !Rest.empty();) {
      ssize_t Count = sys::RetryAfterSignal(-1, send, int(Socket), Rest.data(), Rest.size(), MSG_NOSIGNAL);
      if (Count < 0)
        return std::nullopt;
      Rest = Rest.drop_front(Count);
    }
    std::optional<json::Value> Reply = expectedToOptional(json::parse(readLine(Socket)));
    if (Reply && Reply->getAsObject())
      return std::move(*Reply->getAsObject());
    return std::nullopt;
  }
};

} // namespace gcnopt
