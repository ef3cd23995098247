// The line to the relay, the part of gcnopt that talks to the optimizer. src/toolchain/plugin/messages.ts lists the messages.
#pragma once

#include "llvm/Support/Errno.h"
#include "llvm/Support/JSON.h"
#include <cstring>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

namespace gcnopt {
using namespace llvm;

/// Names and listings may hold any bytes, and JSON only UTF-8.
inline json::Value jsonText(StringRef Text) { return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text); }

class Relay {
  int Socket = -1;
  pid_t Child = 0;

  void connectTo(const char *Path) {
    sockaddr_un Address{};
    Address.sun_family = AF_UNIX;
    strncpy(Address.sun_path, Path, sizeof Address.sun_path - 1);
    Socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(Socket, reinterpret_cast<sockaddr *>(&Address), sizeof Address))
      hangUp();
  }

  void start() {
    int Ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
      return;
    const char *Command[] = {GCNOPT_NODE, GCNOPT_COMMAND, "relay", nullptr};
    posix_spawn_file_actions_t Actions;
    posix_spawn_file_actions_init(&Actions);
    posix_spawn_file_actions_adddup2(&Actions, Ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&Actions, Ends[1], STDOUT_FILENO);
    if (posix_spawn(&Child, Command[0], &Actions, nullptr, const_cast<char **>(Command), environ))
      Child = 0;
    posix_spawn_file_actions_destroy(&Actions);
    close(Ends[1]);
    Socket = Ends[0];
  }

  void writeLine(StringRef Line) {
    while (!Line.empty()) {
      ssize_t Count = sys::RetryAfterSignal(-1, send, Socket, Line.data(), Line.size(), MSG_NOSIGNAL);
      if (Count < 0)
        return;
      Line = Line.drop_front(Count);
    }
  }

  /// The two sides take turns, so nothing follows the line.
  std::string readLine() {
    std::string Line;
    char Buffer[1 << 16];
    while (Line.empty() || Line.back() != '\n') {
      ssize_t Count = sys::RetryAfterSignal(-1, read, Socket, static_cast<char *>(Buffer), sizeof Buffer);
      if (Count <= 0)
        return "";
      Line.append(Buffer, Count);
    }
    return Line;
  }

  void hangUp() {
    if (Socket >= 0)
      close(Socket);
    Socket = -1;
  }

public:
  /// `gcnopt cc` and `gcnopt compile` are the relay themselves. Otherwise one is started.
  Relay() {
    if (const char *Path = getenv("GCNOPT_RELAY"))
      connectTo(Path);
    else
      start();
  }
  Relay(const Relay &) = delete;

  ~Relay() {
    hangUp();
    if (Child)
      sys::RetryAfterSignal(-1, waitpid, Child, nullptr, 0);
  }

  /// Nothing if the relay is gone.
  std::optional<json::Object> ask(json::Object Message) {
    std::string Line;
    raw_string_ostream(Line) << json::Value(std::move(Message)) << '\n';
    writeLine(Line);
    std::optional<json::Value> Reply = expectedToOptional(json::parse(readLine()));
    if (Reply && Reply->getAsObject())
      return std::move(*Reply->getAsObject());
    hangUp();
    return std::nullopt;
  }
};

} // namespace gcnopt
