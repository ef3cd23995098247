// The way into the pipeline of LLVM's code generator.
#pragma once

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/InitializePasses.h"
#if __has_include("llvm/Target/RegisterTargetPassConfigCallback.h")
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#define GCNOPT_HAS_CALLBACK
#endif

namespace gcnopt {
using namespace llvm;

inline const PassInfo *passNamed(StringRef Argument) { return PassRegistry::getPassRegistry()->getPassInfo(Argument); }

/// Called for each pipeline, before its passes on machine code are chosen. `Add` takes an immutable pass.
using Joiner = void (*)(TargetMachine &, TargetPassConfig &, function_ref<void(Pass *)> Add);

/// A pass that leaves every analysis valid.
struct Onlooker : MachineFunctionPass {
  using MachineFunctionPass::MachineFunctionPass;

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
};

#ifdef GCNOPT_HAS_CALLBACK

inline void hookIntoPipelines(Joiner Join) {
  static RegisterTargetPassConfigCallback Hook([Join](TargetMachine &Machine, auto &Passes, TargetPassConfig *Config) {
    Join(Machine, *Config, [&](Pass *Ours) { Passes.add(Ours); });
  });
}

#else

/// A pipeline makes finalize-isel through the registry of passes. This is made in its place, and so meets the pipeline
/// while that is being built. The real pass follows it.
struct StandIn : Onlooker {
  static inline char ID;
  static inline PassInfo::NormalCtor_t MakeReal;
  static inline Joiner Join;
  StandIn() : Onlooker(ID) {}

  void preparePassManager(PMStack &Stack) override {
    PMTopLevelManager &Passes = *Stack.top()->getTopLevelManager();
    auto *Config = static_cast<TargetPassConfig *>(Passes.findAnalysisPass(&TargetPassConfig::ID));
    Join(Config->getTM<TargetMachine>(), *Config, [&](Pass *Ours) { Passes.schedulePass(Ours); });
    Config->insertPass(&ID, MakeReal());
  }

  bool runOnMachineFunction(MachineFunction &) override { return false; }
};

inline void hookIntoPipelines(Joiner Join) {
  static RegisterPass<StandIn> Registered("gcnopt-stand-in", "gcnopt's way in");
  initializeFinalizeISelPass(*PassRegistry::getPassRegistry());
  auto *Real = const_cast<PassInfo *>(passNamed("finalize-isel"));
  StandIn::MakeReal = Real->getNormalCtor();
  StandIn::Join = Join;
  Real->setNormalCtor([]() -> Pass * { return new StandIn; });
}

#endif

} // namespace gcnopt
