// Generates assembly for a copy of a module, so that the relay can compare final code before the compiler makes its own.
#pragma once

#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace gcnopt {
using namespace llvm;

/// The compiler reports everything itself when it generates the real code.
struct FirstError : DiagnosticHandler {
  std::string &Message;
  explicit FirstError(std::string &Message) : Message(Message) {}

  bool handleDiagnostics(const DiagnosticInfo &Diagnostic) override {
    if (Diagnostic.getSeverity() == DS_Error && Message.empty()) {
      raw_string_ostream OS(Message);
      DiagnosticPrinterRawOStream Printer(OS);
      Diagnostic.print(Printer);
    }
    return true;
  }
};

inline Expected<std::string> trialAssembly(const Module &Original, const TargetMachine &Model) {
  // Unlike CloneModule, bitcode keeps the order of uses, on which the code depends.
  SmallString<0> Bitcode, Assembly;
  raw_svector_ostream BitcodeStream(Bitcode), AssemblyStream(Assembly);
  WriteBitcodeToFile(Original, BitcodeStream, /*ShouldPreserveUseListOrder=*/true);
  std::string Fault;
  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<FirstError>(Fault));
  Context.setDiscardValueNames(Original.getContext().shouldDiscardValueNames());
  Expected<std::unique_ptr<Module>> Copy = parseBitcodeFile({Bitcode, Original.getName()}, Context);
  if (!Copy)
    return Copy.takeError();

  TargetOptions Options = Model.Options;
  Options.MCOptions.AsmVerbose = true;
  Options.StackUsageOutput.clear();
  const Triple &Triple = Model.getTargetTriple();
  std::unique_ptr<TargetMachine> Machine(
      Model.getTarget().createTargetMachine(Triple, Model.getTargetCPU(), Model.getTargetFeatureString(), Options,
                                            Model.getRelocationModel(), Model.getCodeModel(), Model.getOptLevel()));
  {
    legacy::PassManager Passes;
    Passes.add(new TargetLibraryInfoWrapperPass(Triple));
    Passes.add(new RuntimeLibraryInfoWrapper(Triple, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
                                             Options.MCOptions.ABIName, Options.VecLib));
    if (Machine->addPassesToEmitFile(Passes, AssemblyStream, nullptr, CodeGenFileType::AssemblyFile))
      return createStringError("this compiler cannot write assembly");
    Passes.run(**Copy);
  }
  if (!Fault.empty())
    return createStringError(Fault);
  return std::string(Assembly);
}

} // namespace gcnopt
