// Tells the command that started the compiler what became of the plugin. src/toolchain/plugin/ledger.ts reads this.
#pragma once

#include "llvm/Support/Signals.h"
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <mutex>
#include <string>
#include <unistd.h>

namespace gcnopt {

enum Event : char { Loaded = 'l', Called = 'c', Began = 'b', Ended = 'e', Failed = 'f', Crashed = 'x' };

inline const std::string EventFile = getenv("GCNOPT_LEDGER") ? getenv("GCNOPT_LEDGER") + std::string("/events") : "";

/// A signal handler may call this.
inline void note(Event What) {
  int File = EventFile.empty() ? -1 : open(EventFile.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (File >= 0 && write(File, &What, 1) <= 1)
    close(File);
}

/// A compiler that ends by its own hand within a module says so. One that is killed cannot, and is run again.
class LastWords {
  static inline std::atomic<int> OpenModules;
  static inline std::atomic<bool> HasEdited;

  static void say() {
    // A lack of memory or of disk space is the machine's, and may pass.
    if (OpenModules.exchange(0) > 0 && errno != ENOMEM && errno != ENOSPC)
      note(HasEdited ? Crashed : Failed);
  }

public:
  static void beginModule() {
    static std::once_flag Once;
    if (!EventFile.empty())
      std::call_once(Once, [] {
        llvm::sys::AddSignalHandler([](void *) { say(); }, nullptr);
        atexit(say);
      });
    ++OpenModules;
    note(Began);
  }

  static void edit() { HasEdited = true; }

  static void endModule(bool HasLostDaemon) {
    --OpenModules;
    if (!HasLostDaemon)
      note(Ended);
  }
};

} // namespace gcnopt
