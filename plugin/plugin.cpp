// gcnopt's plugin for clang, llc and lld. It carries each function to the optimizer and back, and optimizes nothing.
#include "edit.h"
#include "float-flags.h"
#include "relay.h"
#include "trial.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include <atomic>

namespace gcnopt {
namespace {

constexpr char Name[] = "gcnopt";

StringRef setting(const char *Variable) { return getenv(Variable) ? getenv(Variable) : ""; }

const PassInfo *passNamed(StringRef Argument) { return PassRegistry::getPassRegistry()->getPassInfo(Argument); }

/// The talk with the relay about one module.
class Session : public ImmutablePass {
  const TargetMachine *Machine;
  LLVMContext *Context = nullptr;
  std::optional<Relay> Line;

public:
  static inline char ID;
  /// While this thread makes a trial assembly, the session that asked for it.
  static inline thread_local Session *InTrial = nullptr;

  explicit Session(const TargetMachine *Machine = nullptr) : ImmutablePass(ID), Machine(Machine) {}

  /// The reply, which is empty if the relay is gone.
  json::Object ask(std::initializer_list<json::Object::KV> Message) {
    if (!Line)
      return {};
    std::optional<json::Object> Reply = Line->ask(json::Object(Message));
    if (!Reply) {
      Line.reset();
      bool IsStrict = is_contained({"1", "true", "yes"}, StringRef(setting("GCNOPT_STRICT").lower()));
      Reply = json::Object{{IsStrict ? "error" : "warning", "cannot talk to " GCNOPT_COMMAND ", so the code is not "
                                                            "optimized. If gcnopt or Node has moved, run gcnopt plugin again."}};
    }
    // Not the compiler's kind of warning: with -Werror, a server's outage would stop the build.
    static std::atomic<bool> HasWarned;
    if (auto Warning = Reply->getString("warning"); Warning && !HasWarned.exchange(true))
      errs() << ("gcnopt: warning: " + *Warning + "\n").str();
    if (auto Fault = Reply->getString("error")) {
      HasWarned = true;
      Context->emitError("gcnopt: " + *Fault);
    }
    return std::move(*Reply);
  }

  bool doInitialization(Module &M) override {
    if (all_of(M, [](const Function &F) { return F.isDeclaration(); }))
      return false;
    Context = &M.getContext();
    Line.emplace();
    bool WantsRemarks = Context->getLLVMRemarkStreamer() || Context->getDiagHandlerPtr()->isAnyRemarkEnabled(Name);
    json::Object Reply = ask({{"module", jsonText(M.getSourceFileName())},
                              {"cpu", jsonText(Machine->getTargetCPU())},
                              {"remarks", WantsRemarks}});
    MergeWatcher::IsWanted = Reply.getBoolean("watchFloats").value_or(false);
    SaveAndRestore Trial(InTrial, this);
    while (Reply.get("assemble")) {
      Expected<std::string> Assembly = trialAssembly(M, *Machine);
      Reply = Assembly ? ask({{"assembly", jsonText(*Assembly)}})
                       : ask({{"noAssembly", jsonText(toString(Assembly.takeError()))}});
    }
    return false;
  }

  bool doFinalization(Module &) override {
    ask({{"done", true}});
    Line.reset();
    return false;
  }
};

/// Gives access to the body of another pass, which is protected.
struct AnyMachinePass : MachineFunctionPass {
  static bool run(Pass &Other, MachineFunction &MF) {
    return (static_cast<MachineFunctionPass &>(Other).*&AnyMachinePass::runOnMachineFunction)(MF);
  }
};

class Exchange : public MachineFunctionPass {
  /// Each holds a table of 47,000 opcode names.
  std::map<const TargetSubtargetInfo *, PerTargetMIParsingState> Parsers;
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

  Error apply(MachineFunction &MF, const FunctionText &Sent, const json::Value &Blocks) {
    std::vector<BlockEdit> Edits;
    json::Path::Root Root;
    if (!fromJSON(Blocks, Edits, Root))
      return Root.getError();
    PerTargetMIParsingState &Parser = Parsers.try_emplace(&MF.getSubtarget(), MF.getSubtarget()).first->second;
    if (Error Fault = Edit(MF, Sent, Parser).apply(Edits))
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
    const json::Value *Blocks = Reply.get("blocks");
    if (Error Fault = Blocks ? apply(MF, Sent, *Blocks) : Error::success()) {
      std::string Cause = toString(std::move(Fault));
      // LLVM's own allocated code does not always pass its verifier, which is no fault of the answer.
      if (!IsAllocated || MF.verify(nullptr, nullptr, &nulls(), /*AbortOnError=*/false))
        Talk.ask({{"refused", jsonText(Cause)}});
      return false;
    }
    if (Remarks)
      emitRemarks(MF, *Remarks, Places);
    return Blocks;
  }
};

struct AllocatedExchange : Exchange {
  static inline char ID;
  AllocatedExchange() : Exchange(ID, /*IsAllocated=*/true) {}
};

RegisterPass<Session> SessionPass("gcnopt-session", "gcnopt's line to its optimizer", false, true);
RegisterPass<WatchPass<Watch::Begin>> BeginPass("gcnopt-watch", "gcnopt watches float flags");
RegisterPass<WatchPass<Watch::Pause>> PausePass("gcnopt-pause-watch", "gcnopt stops watching float flags");
RegisterPass<WatchPass<Watch::Resume>> ResumePass("gcnopt-resume-watch", "gcnopt watches float flags again");
RegisterPass<Exchange> ExchangePass(Name, "gcnopt");
RegisterPass<AllocatedExchange> AllocatedExchangePass("gcnopt-allocated", "gcnopt, after register allocation");

RegisterTargetPassConfigCallback Hook([](TargetMachine &Machine, PassManagerBase &Passes, TargetPassConfig *Config) {
  // It is also called for the host's code.
  if (!Machine.getTargetTriple().isAMDGCN() || Machine.getOptLevel() == CodeGenOptLevel::None)
    return;
  if (!Session::InTrial)
    Passes.add(new Session(&Machine));
  auto Follow = [&](StringRef Anchor, AnalysisID Ours) { Config->insertPass(passNamed(Anchor)->getTypeInfo(), Ours); };
  Follow("finalize-isel", &WatchPass<Watch::Begin>::ID);
  Follow("machine-cse", &WatchPass<Watch::Pause>::ID);
  Follow("si-peephole-sdwa", &WatchPass<Watch::Resume>::ID);
  Follow("si-shrink-instructions", &Exchange::ID);
  // The last pass before gcn-create-vopd. Waits, hazards and delays are all seen to later.
  Follow("xray-instrumentation", &AllocatedExchange::ID);
});

} // namespace
} // namespace gcnopt

/// -fpass-plugin and --load-pass-plugin insist on this. Loading the library has already set the hook.
extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, gcnopt::Name, "1", [](llvm::PassBuilder &) {}};
}
