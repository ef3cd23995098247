// One function as MIR text. LLVM's own printer numbers the whole module's values and metadata for each function, which
// is quadratic; here they are numbered as they are met.
#pragma once

#include "releases.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Target/TargetMachine.h"

namespace gcnopt {
using namespace llvm;

/// Debug instructions and source places are left out, so they cannot change the answer. Each instruction carries its
/// index as `debug-location`, which the optimizer hands on to whatever it makes of that instruction.
class FunctionText {
public:
  std::string Text;
  std::vector<MachineInstr *> Instructions;
  /// What `!N`, `%ir.N` and `@N` stand for.
  MapVector<const MDNode *, unsigned> Nodes;
  MapVector<const Value *, unsigned> Pointers;
  MapVector<const GlobalValue *, unsigned> Globals;

  explicit FunctionText(MachineFunction &MF)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()), TRI(*MF.getSubtarget().getRegisterInfo()), OS(Text),
        NoSlots(nullptr) {
    for (MachineBasicBlock &Block : MF)
      FirstNode += count_if(Block.instrs(), [](MachineInstr &MI) { return !MI.isDebugInstr(); });
    MF.getFunction().getContext().getSyncScopeNames(Scopes);
    bool IsPlainName = all_of(MF.getName(), [](char C) { return isAlnum(C) || C == '_' || C == '.'; });
    StringRef Name = IsPlainName ? MF.getName() : "function";
    printSignature(Name);
    printHeader(Name);
    OS << "body: |\n";
    for (MachineBasicBlock &Block : MF)
      printBlock(Block);
    OS << "...\n";
  }

private:
  MachineFunction &MF;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  raw_string_ostream OS;
  ModuleSlotTracker NoSlots;
  SmallVector<StringRef> Scopes;
  unsigned FirstNode = 0;

  template <typename Key> static unsigned numberIn(MapVector<Key, unsigned> &Table, Key Item, unsigned First = 0) {
    return Table.insert({Item, First + Table.size()}).first->second;
  }

  /// A module that holds the function's calling convention, type and attributes.
  void printSignature(StringRef Name) {
    const Function &F = MF.getFunction();
    Module Stub("", F.getContext());
    Stub.setDataLayout(F.getDataLayout());
    const Triple &Target = MF.getTarget().getTargetTriple();
    firstOf(Stub, WAY(It.setTargetTriple(Target)), WAY(It.setTargetTriple(Target.str())));
    Function *Copy = Function::Create(F.getFunctionType(), Function::ExternalLinkage, Name, Stub);
    Copy->setCallingConv(F.getCallingConv());
    Copy->setAttributes(F.getAttributes());
    Copy->setMetadata("reqd_work_group_size", F.getMetadata("reqd_work_group_size"));
    new UnreachableInst(F.getContext(), BasicBlock::Create(F.getContext(), "", Copy));
    std::string IR;
    raw_string_ostream(IR) << Stub;
    OS << "--- |\n";
    for (StringRef Line : split(StringRef(IR).trim(), '\n'))
      OS << "  " << Line << '\n';
    OS << "...\n";
  }

  void printHeader(StringRef Name) {
    yaml::MachineFunction Header;
    Header.Name = Name;
    Header.Legalized = MF.getProperties().hasProperty(Property::Legalized);
    Header.RegBankSelected = MF.getProperties().hasProperty(Property::RegBankSelected);
    Header.Selected = MF.getProperties().hasProperty(Property::Selected);
    Header.TracksRegLiveness = MF.getRegInfo().tracksLiveness();
    for (auto [Physical, Virtual] : MF.getRegInfo().liveins()) {
      yaml::MachineFunctionLiveIn &LiveIn = Header.LiveIns.emplace_back();
      raw_string_ostream(LiveIn.Register.Value) << printReg(Physical, &TRI);
      if (Virtual)
        raw_string_ostream(LiveIn.VirtualRegister.Value) << printReg(Virtual, &TRI, 0, &MF.getRegInfo());
    }
    Header.MachineFuncInfo.reset(MF.getTarget().convertFuncInfoToYAML(MF));
    yaml::Output Yaml(OS);
    Yaml << Header;
    Text.resize(Text.rfind("...\n"));
    // LLVM 19's header has no such field.
    if (!MF.getRegInfo().isSSA() && MF.getProperties().hasProperty(Property::NoVRegs))
      OS << "noVRegs: true\n";
  }

  void printBlock(MachineBasicBlock &Block) {
    OS << "  ";
    Block.printName(OS, MachineBasicBlock::PrintNameAttributes);
    OS << ":\n    successors:";
    for (auto Next = Block.succ_begin(); Next != Block.succ_end(); ++Next)
      OS << (Next == Block.succ_begin() ? " " : ", ") << printMBBReference(**Next) << '('
         << format_hex(Block.getSuccProbability(Next).getNumerator(), 10) << ')';
    const char *Separator = "\n    liveins: ";
    for (const auto &LiveIn : Block.liveins_dbg()) {
      OS << std::exchange(Separator, ", ") << printReg(LiveIn.PhysReg, &TRI);
      if (!LiveIn.LaneMask.all())
        OS << ":0x" << PrintLaneMask(LiveIn.LaneMask);
    }
    OS << '\n';
    for (MachineInstr &MI : Block.instrs()) {
      if (MI.isDebugInstr())
        continue;
      OS << "    ";
      printInstruction(MI);
      if (MI.isBundledWithPred() != MI.isBundledWithSucc())
        OS << (MI.isBundledWithSucc() ? " {" : "\n    }");
      OS << '\n';
    }
  }

  void printInstruction(MachineInstr &MI) {
    using I = MachineInstr;
    static const std::pair<I::MIFlag, const char *> Flags[] = {
        {I::FrameSetup, "frame-setup"}, {I::FrameDestroy, "frame-destroy"}, {I::FmNoNans, "nnan"},
        {I::FmNoInfs, "ninf"}, {I::FmNsz, "nsz"}, {I::FmArcp, "arcp"}, {I::FmContract, "contract"},
        {I::FmAfn, "afn"}, {I::FmReassoc, "reassoc"}, {I::NoUWrap, "nuw"}, {I::NoSWrap, "nsw"},
        {I::IsExact, "exact"}, {I::NoFPExcept, "nofpexcept"}, {I::NoMerge, "nomerge"},
        {I::Unpredictable, "unpredictable"}, {I::NoConvergent, "noconvergent"}, {I::NonNeg, "nneg"},
        {I::Disjoint, "disjoint"}, {I::NoUSWrap, "nusw"},
        {firstOf(MI, WAY(ITS::SameSign), WAY(I::NoFlags)), "samesign"},
        {firstOf(MI, WAY(ITS::InBounds), WAY(I::NoFlags)), "inbounds"}};
    bool ShowsTies = MI.hasComplexRegisterTies();
    unsigned Index = 0;
    for (const MachineOperand &Operand : MI.operands()) {
      if (!Operand.isReg() || !Operand.isDef() || Operand.isImplicit())
        break;
      OS << (Index ? ", " : "");
      printOperand(MI, Index++, ShowsTies, /*IsResult=*/true);
    }
    OS << (Index ? " = " : "");
    for (auto [Flag, Name] : Flags)
      if (MI.getFlag(Flag))
        OS << Name << ' ';
    OS << TII.getName(MI.getOpcode()) << ' ';
    for (; Index < MI.getNumOperands(); OS << ", ")
      printOperand(MI, Index++, ShowsTies, /*IsResult=*/false);
    // The optimizer keeps an instruction that something else refers to, whichever of these it is.
    if (MI.getPreInstrSymbol() || MI.getPostInstrSymbol() || MI.getPCSections() || MI.getHeapAllocMarker())
      OS << "pcsections !0, ";
    OS << "debug-location !" << Instructions.size();
    Instructions.push_back(&MI);
    const char *Separator = " :: ";
    for (const MachineMemOperand *Access : MI.memoperands()) {
      OS << std::exchange(Separator, ", ");
      printAccess(*Access);
    }
  }

  void printOperand(const MachineInstr &MI, unsigned Index, bool ShowsTies, bool IsResult) {
    const MachineOperand &Operand = MI.getOperand(Index);
    if (Operand.isImm() && MI.isOperandSubregIdx(Index)) {
      MachineOperand::printSubRegIdx(OS, Operand.getImm(), &TRI);
    } else if (Operand.isFI()) {
      printStackObject(Operand.getIndex());
    } else if (Operand.isMetadata()) {
      OS << '!' << numberIn(Nodes, Operand.getMetadata(), FirstNode);
    } else if (Operand.isRegMask()) {
      printMask(Operand.getRegMask());
    } else if (Operand.isGlobal() && !Operand.getGlobal()->hasName()) {
      MachineOperand::printTargetFlags(OS, Operand);
      OS << '@' << numberIn(Globals, Operand.getGlobal());
      MachineOperand::printOperandOffset(OS, Operand.getOffset());
    } else {
      bool IsTied = ShowsTies && Operand.isReg() && Operand.isTied() && !Operand.isDef();
      bool ShowsClass = Operand.isReg() && Operand.isDef();
      unsigned Tie = IsTied ? MI.findTiedOperandIdx(Index) : 0;
      firstOf(Operand, WAY(It.print(OS, NoSlots, LLT(), Index, !IsResult, ShowsClass, ShowsTies, Tie, &TRI)),
              WAY(It.print(OS, NoSlots, LLT(), Index, !IsResult, ShowsClass, ShowsTies, Tie, &TRI, nullptr)));
    }
  }

  void printStackObject(int Index) { OS << (Index < 0 ? "%fixed-stack." : "%stack.") << (Index < 0 ? ~Index : Index); }

  void printMask(const uint32_t *Mask) {
    for (auto [Known, Name] : zip(TRI.getRegMasks(), TRI.getRegMaskNames()))
      if (Known == Mask) {
        OS << StringRef(Name).lower();
        return;
      }
    ListSeparator Comma(",");
    OS << "CustomRegMask(";
    for (unsigned Register = 1; Register < TRI.getNumRegs(); ++Register)
      if (!MachineOperand::clobbersPhysReg(Mask, Register))
        OS << Comma << printReg(Register, &TRI);
    OS << ')';
  }

  void printAccess(const MachineMemOperand &Access) {
    OS << '(' << (Access.isVolatile() ? "volatile " : "") << (Access.isNonTemporal() ? "non-temporal " : "")
       << (Access.isDereferenceable() ? "dereferenceable " : "") << (Access.isInvariant() ? "invariant " : "");
    for (auto [Flag, Name] : TII.getSerializableMachineMemOperandTargetFlags())
      if (Access.getFlags() & Flag)
        OS << '"' << Name << "\" ";
    OS << (Access.isLoad() ? "load " : "") << (Access.isStore() ? "store " : "");
    if (Access.getSyncScopeID() != SyncScope::System)
      OS << "syncscope(\"" << Scopes[Access.getSyncScopeID()] << "\") ";
    for (AtomicOrdering Ordering : {Access.getSuccessOrdering(), Access.getFailureOrdering()})
      if (Ordering != AtomicOrdering::NotAtomic)
        OS << toIRString(Ordering) << ' ';
    if (Access.getMemoryType().isValid())
      OS << '(' << Access.getMemoryType() << ')';
    else
      OS << "unknown-size";
    if (Access.getValue() || Access.getPseudoValue() || Access.getOffset()) {
      OS << (!Access.isStore() ? " from " : Access.isLoad() ? " on " : " into ");
      printPointer(Access);
      MachineOperand::printOperandOffset(OS, Access.getOffset());
    }
    OS << ", align " << Access.getAlign().value();
    if (Access.getBaseAlign() != Access.getAlign())
      OS << ", basealign " << Access.getBaseAlign().value();
    AAMDNodes Aliasing = Access.getAAInfo();
    const std::pair<const char *, const MDNode *> Attached[] = {
        {"tbaa", Aliasing.TBAA}, {"alias.scope", Aliasing.Scope}, {"noalias", Aliasing.NoAlias},
        {"noalias.addrspace", firstOf(Aliasing, WAY(It.NoAliasAddrSpace), WAY(nullptr))},
        {"range", Access.getRanges()}};
    for (auto [Name, Node] : Attached)
      if (Node)
        OS << ", !" << Name << " !" << numberIn(Nodes, Node, FirstNode);
    if (Access.getAddrSpace())
      OS << ", addrspace " << Access.getAddrSpace();
    OS << ')';
  }

  void printPointer(const MachineMemOperand &Access) {
    const PseudoSourceValue *Pseudo = Access.getPseudoValue();
    if (Access.getValue())
      OS << "%ir." << numberIn(Pointers, Access.getValue());
    else if (auto *Object = dyn_cast_if_present<FixedStackPseudoSourceValue>(Pseudo))
      printStackObject(Object->getFrameIndex());
    else if (Pseudo && (Pseudo->isStack() || Pseudo->isGOT() || Pseudo->isConstantPool()))
      OS << (Pseudo->isStack() ? "stack" : Pseudo->isGOT() ? "got" : "constant-pool");
    else if (Pseudo && Pseudo->kind() >= PseudoSourceValue::TargetCustom)
      OS << "custom \"" << Pseudo << '"';
    else
      OS << "unknown-address";
  }
};

} // namespace gcnopt
