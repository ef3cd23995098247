// The talk with the daemon about one module.
#pragma once

#include "daemon-line.h"
#include "float-flags.h"
#include "ledger.h"
#include "shapes.h"
#include "trial.h"
#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gcnopt {

inline constexpr char Name[] = "gcnopt";

class Session : public ImmutablePass {
  /// A daemon may end just as it is reached, or be killed. Nothing is lost before the real code generation.
  static constexpr int MostTries = 3;
  TargetMachine *Machine;
  LLVMContext *Context = nullptr;
  std::optional<DaemonLine> Line;
  std::optional<Trials> Trial;
  std::optional<PerTargetMIParsingState> Parser;
  bool HasLostDaemon = false;

  /// Makes as many trial assemblies as the daemon asks for.
  void open(const Module &M, const json::Object &Stamp) {
    bool WantsRemarks = Context->getLLVMRemarkStreamer() || Context->getDiagHandlerPtr()->isAnyRemarkEnabled(Name);
    json::Object Reply = ask({{"cpu", jsonText(Machine->getTargetCPU())},
                              {"llvm", LLVM_VERSION_MAJOR},
                              {"remarks", WantsRemarks},
                              {"isPartial", TargetPassConfig::hasLimitedCodeGenPipeline()},
                              {"pid", getpid()},
                              {"stamp", json::Object(Stamp)},
                              {"variables", settingVariables()}});
    if (Reply.get("describe"))
      Reply = ask({{"shapes", opcodeShapes(*Machine)}});
    MergeWatcher::IsWanted = Reply.getBoolean("watchFloats").value_or(false);
    SaveAndRestore Scope(InTrial, this);
    while (Reply.get("assemble")) {
      if (!Trial)
        Trial.emplace(M, *Machine);
      Expected<std::string> Assembly = Trial->assemble(Reply.getArray("only"));
      Reply = Assembly ? ask({{"assembly", jsonText(*Assembly)}})
                       : ask({{"noAssembly", jsonText(toString(Assembly.takeError()))}});
    }
    if (Reply.get("quit"))
      _exit(0);
  }

public:
  static inline char ID;
  /// While this thread makes a trial assembly, the session that asked for it.
  static inline thread_local Session *InTrial = nullptr;

  explicit Session(TargetMachine *Machine = nullptr) : ImmutablePass(ID), Machine(Machine) {}

  /// It holds a table of 47,000 opcode names, which all subtargets share.
  PerTargetMIParsingState &parserFor(const MachineFunction &MF) {
    return Parser ? *Parser : Parser.emplace(MF.getSubtarget());
  }

  /// The reply, which is empty once the talk is over.
  json::Object ask(std::initializer_list<json::Object::KV> Message) {
    if (!Line)
      return {};
    std::optional<json::Object> Reply = Line->ask(json::Object(Message));
    HasLostDaemon = !Reply;
    // When the compiler fails, its own message is the one that matters.
    if (Reply && !Context->getDiagHandlerPtr()->HasErrors) {
      // Not the compiler's kind of warning: with -Werror, a server's outage would stop the build.
      if (auto Warning = Reply->getString("warning"))
        errs() << ("gcnopt: warning: " + *Warning + "\n").str();
      if (auto Fault = Reply->getString("error"))
        Context->emitError("gcnopt: " + *Fault);
    }
    if (!Reply || Reply->get("error"))
      Line.reset();
    return Reply ? std::move(*Reply) : json::Object();
  }

  bool doInitialization(Module &M) override {
    note(Called);
    if (all_of(M, [](const Function &F) { return F.isDeclaration(); }) || Machine->getOptLevel() == CodeGenOptLevel::None)
      return false;
    Context = &M.getContext();
    LastWords::beginModule();
    json::Object Stamp = readStamp();
    for (int Try = 0; Try == 0 || (HasLostDaemon && Try < MostTries); ++Try) {
      HasLostDaemon = false;
      if (Error Fault = Line.emplace().connect(Stamp)) {
        Context->emitError("gcnopt: " + toString(std::move(Fault)));
        Line.reset();
      }
      open(M, Stamp);
    }
    return false;
  }

  bool doFinalization(Module &) override {
    if (!Context)
      return false;
    ask({{"done", true}});
    // Going on without it would give other code.
    if (HasLostDaemon)
      Context->emitError("gcnopt: the daemon ended or fell silent in mid-compile. Run the command again");
    LastWords::endModule(HasLostDaemon);
    Line.reset();
    Parser.reset();
    Trial.reset();
    Context = nullptr;
    return false;
  }
};

} // namespace gcnopt
