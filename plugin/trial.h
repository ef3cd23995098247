// Generates assembly for a copy of a module, so that the daemon can compare final code before the compiler makes its own.
#pragma once

#include "daemon-line.h"
#include "releases.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#if __has_include("llvm/Analysis/RuntimeLibcallInfo.h")
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#define GCNOPT_HAS_LIBCALL_INFO
#endif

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

inline std::unique_ptr<TargetMachine> machineLike(const TargetMachine &Model, const Triple &Target, StringRef Cpu,
                                                  StringRef Features) {
  TargetOptions Options = Model.Options;
  Options.MCOptions.AsmVerbose = true;
  firstOf(Options, WAY(It.StackUsageOutput.clear()), WAY(It.StackUsageFile.clear()));
  Reloc::Model Relocation = Model.getRelocationModel();
  CodeModel::Model Code = Model.getCodeModel();
  CodeGenOptLevel Level = Model.getOptLevel();
  return std::unique_ptr<TargetMachine>(
      firstOf(Model.getTarget(), WAY(It.createTargetMachine(Target, Cpu, Features, Options, Relocation, Code, Level)),
              WAY(It.createTargetMachine(Target.str(), Cpu, Features, Options, Relocation, Code, Level))));
}

/// Empties the kernels that a trial is not about. They stay in the module, so that the others keep their labels.
struct EmptyOthers : ModulePass {
  static inline char ID;
  const json::Array &Wanted;
  explicit EmptyOthers(const json::Array &Wanted) : ModulePass(ID), Wanted(Wanted) {}

  bool runOnModule(Module &M) override {
    for (Function &F : M) {
      if (F.isDeclaration() || is_contained(Wanted, jsonText(GlobalValue::dropLLVMManglingEscape(F.getName()))))
        continue;
      F.dropAllReferences();
      ReturnInst::Create(M.getContext(), BasicBlock::Create(M.getContext(), "", &F));
    }
    return true;
  }
};

/// The layout of LDS is the one thing for which kernels are looked at together, so they are emptied after it.
struct TrialPasses : legacy::PassManager {
  const json::Array *Only;
  explicit TrialPasses(const json::Array *Only) : Only(Only) {}

  void add(Pass *Next) override {
    const PassInfo *Info = Pass::lookupPassInfo(Next->getPassID());
    PassManager::add(Next);
    if (Only && Info && Info->getPassArgument() == "amdgpu-lower-module-lds")
      PassManager::add(new EmptyOthers(*std::exchange(Only, nullptr)));
  }
};

class Trials {
  const Module &Original;
  SmallString<0> Bitcode;
  std::unique_ptr<TargetMachine> Machine;

public:
  Trials(const Module &Original, const TargetMachine &Model)
      : Original(Original),
        Machine(machineLike(Model, Model.getTargetTriple(), Model.getTargetCPU(), Model.getTargetFeatureString())) {
    // Unlike CloneModule, bitcode keeps the order of uses, on which the code depends.
    raw_svector_ostream Stream(Bitcode);
    WriteBitcodeToFile(Original, Stream, /*ShouldPreserveUseListOrder=*/true);
  }

  /// `Only` names the kernels that matter, in a module with no other functions.
  Expected<std::string> assemble(const json::Array *Only) {
    std::string Fault;
    LLVMContext Context;
    Context.setDiagnosticHandler(std::make_unique<FirstError>(Fault));
    Context.setDiscardValueNames(Original.getContext().shouldDiscardValueNames());
    Expected<std::unique_ptr<Module>> Copy = parseBitcodeFile({Bitcode, Original.getName()}, Context);
    if (!Copy)
      return Copy.takeError();
    SmallString<0> Assembly;
    raw_svector_ostream Stream(Assembly);
    {
      TrialPasses Passes(Only);
      const Triple &Target = Machine->getTargetTriple();
      Passes.add(new TargetLibraryInfoWrapperPass(Target));
#ifdef GCNOPT_HAS_LIBCALL_INFO
      // Without it, the pipeline makes one from the module's triple.
      firstOf(Machine->Options,
              WAY(Passes.add(new RuntimeLibraryInfoWrapper(Target, It.ExceptionModel, It.FloatABIType, It.EABIVersion,
                                                           It.MCOptions.ABIName, It.VecLib))),
              WAY(void()));
#endif
      if (Machine->addPassesToEmitFile(Passes, Stream, nullptr, CodeGenFileType::AssemblyFile))
        return createStringError("this compiler cannot write assembly");
      Passes.run(**Copy);
    }
    if (!Fault.empty())
      return createStringError(Fault);
    return std::string(Assembly);
  }
};

} // namespace gcnopt
