// What differs between builds of LLVM. AMD's lie between two releases, so each difference is tested for, and no version.
#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/Support/MemoryBuffer.h"
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#include <sys/mman.h>
#include <unistd.h>

namespace gcnopt {
using namespace llvm;
using Property = MachineFunctionProperties::Property;

/// One way to do something with `It`. It need not compile with this LLVM.
#define WAY(...) [&](auto &&It) -> decltype(__VA_ARGS__) { return __VA_ARGS__; }
/// The class of `It`, for a way that names one of its constants.
#define ITS std::decay_t<decltype(It)>

/// Takes the first way that compiles.
template <typename Subject, typename Way, typename... Others>
decltype(auto) firstOf(Subject &&It, Way First, Others... Rest) {
  if constexpr (std::is_invocable_v<Way, Subject>)
    return First(It);
  else
    return firstOf(It, Rest...);
}

/// For an LLVM that has no way to write it elsewhere.
inline bool withStandardErrorIn(std::string &Text, function_ref<bool()> Work) {
  int Saved = dup(STDERR_FILENO), File = memfd_create("gcnopt", MFD_CLOEXEC);
  dup2(File, STDERR_FILENO);
  bool Result = Work();
  dup2(Saved, STDERR_FILENO);
  if (auto Written = MemoryBuffer::getOpenFile(File, "", -1, /*RequiresNullTerminator=*/false))
    Text = (*Written)->getBuffer();
  close(Saved);
  close(File);
  return Result;
}

/// LLVM's machine verifier, which prints nothing and does not abort.
inline bool passesVerifier(MachineFunction &MF, std::string &Report) {
  raw_string_ostream OS(Report);
  Pass *NoPass = nullptr;
  return firstOf(MF, WAY(It.verify(NoPass, nullptr, &OS, /*AbortOnError=*/false)), [&](auto &It) {
    return withStandardErrorIn(Report, [&] { return It.verify(NoPass, nullptr, /*AbortOnError=*/false); });
  });
}

} // namespace gcnopt
