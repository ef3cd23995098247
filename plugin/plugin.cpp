// gcnopt's plugin for clang, llc and lld. It carries each function to the optimizer and back, and optimizes nothing.
#include "edit.h"
#include "hook.h"
#include "session.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"

namespace gcnopt {
namespace {

/// Gives access to the body of another pass, which is protected.
struct AnyMachinePass : MachineFunctionPass {
  static bool run(Pass &Other, MachineFunction &MF) {
    return (static_cast<MachineFunctionPass &>(Other).*&AnyMachinePass::runOnMachineFunction)(MF);
  }
};

class Exchange : public MachineFunctionPass {
  const bool IsAllocated;

  bool isWanted(MachineFunction &MF) const {
    if (MF.getName().empty() || MF.empty() || skipFunction(MF.getFunction()))
      return false;
    // The pass that the first exchange follows runs again after register allocation.
    return IsAllocated ? MF.getSubtarget().checkFeatures("+vopd,+wavefrontsize32") : MF.getRegInfo().isSSA();
  }

  static void emitRemarks(MachineFunction &MF, const json::Array &Remarks, ArrayRef<DebugLoc> Places) {
    for (const json::Value &Each : Remarks) {
      const json::Object &Fields = *Each.getAsObject();
      size_t Origin = Fields.getInteger("origin").value_or(-1);
      DiagnosticLocation Place = Origin < Places.size() && Places[Origin] && Places[Origin].getLine()
                                     ? DiagnosticLocation(Places[Origin])
                                     : DiagnosticLocation(MF.getFunction().getSubprogram());
      StringRef Rule = Fields.getString("rule").value_or("");
      auto Emit = [&](DiagnosticInfoMIROptimization &&Remark) {
        Remark.insert(Fields.getString("message").value_or(""));
        MF.getFunction().getContext().diagnose(Remark);
      };
      if (Fields.getString("kind") == "passed")
        Emit(MachineOptimizationRemark(Name, Rule, Place, &MF.front()));
      else
        Emit(MachineOptimizationRemarkMissed(Name, Rule, Place, &MF.front()));
    }
  }

  Error apply(MachineFunction &MF, Session &Talk, const FunctionText &Sent, const json::Object &Reply) {
    std::vector<BlockEdit> Edits;
    json::Path::Root Root;
    if (!fromJSON(*Reply.get("blocks"), Edits, Root))
      return Root.getError();
    LastWords::edit();
    if (Error Fault = Edit(MF, Sent, Talk.parserFor(MF)).apply(Edits, Reply.get("isChecked")))
      return Fault;
    // The new instructions are in their long encodings, and lack the VCC hints that this pass gives.
    if (!IsAllocated)
      AnyMachinePass::run(*std::unique_ptr<Pass>(passNamed("si-shrink-instructions")->createPass()), MF);
    return Error::success();
  }

public:
  static inline char ID;
  explicit Exchange(char &PassID = ID, bool IsAllocated = false) : MachineFunctionPass(PassID), IsAllocated(IsAllocated) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!isWanted(MF))
      return false;
    Session &Talk = Session::InTrial ? *Session::InTrial : *getAnalysisIfAvailable<Session>();
    if (!Talk.ask({{"function", jsonText(GlobalValue::dropLLVMManglingEscape(MF.getName()))}}).get("send"))
      return false;
    FunctionText Sent(MF);
    // A function's own features replace the command line's.
    StringRef Features = MF.getFunction().hasFnAttribute("target-features") ? "" : MF.getTarget().getTargetFeatureString();
    json::Object Reply = Talk.ask({{"code", jsonText(Sent.Text)},
                                   {"target", jsonText(MF.getSubtarget().getCPU())},
                                   {"features", jsonText(Features)},
                                   {"floatFlagsHold", MergeWatcher::WatchedSinceSelection == &MF},
                                   {"beforeVopd", IsAllocated}});
    const json::Array *Remarks = Reply.getArray("remarks");
    std::vector<DebugLoc> Places;
    if (Remarks)
      for (MachineInstr *MI : Sent.Instructions)
        Places.push_back(MI->getDebugLoc());
    bool HasEdits = Reply.get("blocks");
    if (Error Fault = HasEdits ? apply(MF, Talk, Sent, Reply) : Error::success()) {
      std::string Cause = toString(std::move(Fault));
      // LLVM's own allocated code does not always pass its verifier, which is no fault of the answer.
      std::string Report;
      Talk.ask({{"refused", jsonText(!IsAllocated || passesVerifier(MF, Report) ? Cause : "")}});
      return false;
    }
    if (Remarks)
      emitRemarks(MF, *Remarks, Places);
    return HasEdits;
  }
};

struct AllocatedExchange : Exchange {
  static inline char ID;
  AllocatedExchange() : Exchange(ID, /*IsAllocated=*/true) {}
};

void join(TargetMachine &Machine, TargetPassConfig &Config, function_ref<void(Pass *)> Add) {
  // It is also called for the host's code.
  if (!Machine.getTargetTriple().isAMDGCN())
    return;
  if (!Session::InTrial)
    Add(new Session(&Machine));
  if (Machine.getOptLevel() == CodeGenOptLevel::None)
    return;
  auto Follow = [&](StringRef Anchor, AnalysisID Ours) {
    if (const PassInfo *Found = passNamed(Anchor))
      Config.insertPass(Found->getTypeInfo(), Ours);
  };
  Follow("finalize-isel", &WatchPass<Watch::Begin>::ID);
  Follow("machine-cse", &WatchPass<Watch::Pause>::ID);
  Follow("si-peephole-sdwa", &WatchPass<Watch::Resume>::ID);
  Follow("si-shrink-instructions", &Exchange::ID);
  // The last pass before gcn-create-vopd. Waits, hazards and delays are all seen to later.
  Follow("xray-instrumentation", &AllocatedExchange::ID);
}

/// A command that has the flag gets a second copy of the plugin from the launcher. The first does the work.
const bool IsInstalled = !passNamed(Name) && [] {
  static RegisterPass<Session> Talk("gcnopt-session", "gcnopt's line to its daemon", false, true);
  static RegisterPass<WatchPass<Watch::Begin>> Begin("gcnopt-watch", "gcnopt watches float flags");
  static RegisterPass<WatchPass<Watch::Pause>> Pause("gcnopt-pause-watch", "gcnopt stops watching float flags");
  static RegisterPass<WatchPass<Watch::Resume>> Resume("gcnopt-resume-watch", "gcnopt watches float flags again");
  static RegisterPass<Exchange> First(Name, "gcnopt");
  static RegisterPass<AllocatedExchange> Second("gcnopt-allocated", "gcnopt, after register allocation");
  hookIntoPipelines(join);
  return true;
}();

} // namespace
} // namespace gcnopt

/// -fpass-plugin and --load-pass-plugin insist on this. Loading the library has already set the hook.
extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, gcnopt::Name, "1", [](llvm::PassBuilder &) { gcnopt::note(gcnopt::Loaded); }};
}
