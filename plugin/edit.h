// Takes the optimizer's answer into the function: all of it, or none.
#pragma once

#include "checks.h"
#include "debug-values.h"
#include "function-text.h"
#include "layout.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

namespace gcnopt {

/// `BlockEdit` of src/toolchain/daemon/messages.ts.
struct BlockEdit {
  int Number;
  std::optional<std::string> Header;
  std::string Added;
  std::vector<int> Origins, Kinds;
};

enum LineKind { IsAdded = 1, IsBundled = 2 };

inline bool fromJSON(const json::Value &Value, BlockEdit &Edit, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("number", Edit.Number) && Fields.map("header", Edit.Header) &&
         Fields.map("added", Edit.Added) && Fields.map("origins", Edit.Origins) && Fields.map("kinds", Edit.Kinds);
}

class Edit {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  const FunctionText &Sent;
  Snapshot Old;
  SlotMapping Slots;
  SourceMgr Sources;
  PerFunctionMIParsingState Parser;
  const bool IsWave32;
  Layout New;
  std::vector<MachineInstr *> Added;

  /// Tells LLVM's parser what the names in the text stand for.
  void introduceNames() {
    for (auto [Node, Number] : Sent.Nodes)
      Slots.MetadataNodes[Number].reset(const_cast<MDNode *>(Node));
    for (auto [Global, Number] : Sent.Globals)
      Slots.GlobalValues.add(Number, const_cast<GlobalValue *>(Global));
    for (auto [Pointer, Number] : Sent.Pointers)
      Parser.Slots2Values[Number] = Pointer;
    for (int Index = MF.getFrameInfo().getObjectIndexBegin(); Index < MF.getFrameInfo().getObjectIndexEnd(); ++Index)
      (Index < 0 ? Parser.FixedStackObjectSlots[~Index] : Parser.StackObjectSlots[Index]) = Index;
    for (MachineBasicBlock &Block : MF)
      Parser.MBBSlots[Block.getNumber()] = &Block;
    for (unsigned Index = 0; Index < MRI.getNumVirtRegs(); ++Index) {
      Register Reg = Register::index2VirtReg(Index);
      if (!MRI.getRegClassOrNull(Reg))
        continue;
      VRegInfo *Info = new (Parser.Allocator) VRegInfo;
      Info->Kind = VRegInfo::NORMAL;
      Info->D.RC = MRI.getRegClass(Reg);
      Info->VReg = Reg;
      StringRef Name = MRI.getVRegName(Reg);
      (Name.empty() ? Parser.VRegInfos[Index] : Parser.VRegInfosNamed[Name]) = Info;
    }
    Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(""), SMLoc());
  }

  MachineBasicBlock *newBlock() {
    MF.push_back(MF.CreateMachineBasicBlock());
    return &MF.back();
  }

  /// Wave32 code has `$vcc_lo` where an opcode's description, and so the parser, has `$vcc`.
  std::string widenImplicitVcc(StringRef Lines) const {
    std::string Text;
    for (StringRef Line : split(Lines, '\n')) {
      size_t At = Text.size() + std::min(Line.find(" implicit"), Line.size());
      (Text += Line) += '\n';
      while (IsWave32 && !Line.contains("INLINEASM") && (At = Text.find("$vcc_lo", At)) != std::string::npos)
        Text.erase(At + strlen("$vcc"), strlen("_lo"));
    }
    return Text;
  }

  void narrowImplicitVcc(MachineInstr &MI) const {
    Register Vcc, Low;
    if (!IsWave32 || MI.isInlineAsm() || Parser.Target.getRegisterByName("vcc", Vcc) ||
        Parser.Target.getRegisterByName("vcc_lo", Low))
      return;
    for (MachineOperand &Operand : MI.implicit_operands())
      if (Operand.isReg() && Operand.getReg() == Vcc)
        Operand.setReg(Low);
  }

  /// Parses a block's new header and instructions into a spare block, and notes where they are to go.
  Error read(const BlockEdit &Edit) {
    MachineBasicBlock *Block = Parser.MBBSlots[Edit.Number], *Spare = nullptr;
    if (Edit.Header || !Edit.Added.empty()) {
      constexpr unsigned SpareNumber = 1u << 31;
      Parser.MBBSlots[SpareNumber] = Spare = newBlock();
      std::string Text = "bb." + utostr(SpareNumber) + ":\nsuccessors:\n" + Edit.Header.value_or("") + "\n" +
                         widenImplicitVcc(Edit.Added);
      SMDiagnostic Fault;
      bool Failed = parseMachineInstructions(Parser, Text, Fault);
      for (MachineInstr &MI : Spare->instrs())
        Added.push_back(&MI);
      if (Failed)
        return createStringError(Fault.getMessage());
    }
    New.push_back({Block, BlockHeader(Edit.Header ? *Spare : *Block), {}});
    size_t Expected = count_if(Edit.Kinds, [](int Kind) { return Kind & IsAdded; });
    if (Expected != (Spare ? Spare->size() : 0))
      return createStringError("a line holds no instruction, or several");
    auto Next = Added.end() - Expected;
    for (auto [Index, Kind] : zip(Edit.Origins, Edit.Kinds)) {
      MachineInstr *Origin = size_t(Index) < Sent.Instructions.size() ? Sent.Instructions[Index] : nullptr;
      MachineInstr *MI = Kind & IsAdded ? *Next++ : Origin;
      if (!MI || (MI != Origin && !fitsOpcode(*MI)))
        return createStringError("an instruction's operands do not fit its opcode");
      New.back().Lines.push_back({MI, Origin, bool(Kind & IsBundled)});
      if (MI == Origin)
        continue;
      narrowImplicitVcc(*MI);
      if (Origin)
        MI->setDebugLoc(Origin->getDebugLoc());
      if (Origin && Origin->getOpcode() == MI->getOpcode())
        MI->cloneInstrSymbols(MF, *Origin);
    }
    return Error::success();
  }

  /// Even a refused answer's registers need a class, for they cannot be removed again.
  bool assignClasses() {
    bool AreKnown = true;
    auto Assign = [&](const VRegInfo &Info) {
      bool IsKnown = Info.Kind == VRegInfo::NORMAL && Info.D.RC->isAllocatable();
      if (!MRI.getRegClassOrNull(Info.VReg)) {
        MRI.noteNewVirtualRegister(Info.VReg);
        MRI.setRegClass(Info.VReg, Parser.Target.getRegClass("vgpr_32"));
      }
      if (IsKnown)
        MRI.setRegClass(Info.VReg, Info.D.RC);
      AreKnown &= IsKnown || (Info.Kind == VRegInfo::NORMAL && Info.D.RC == MRI.getRegClass(Info.VReg));
    };
    for (const auto &Entry : Parser.VRegInfos)
      Assign(*Entry.second);
    for (const auto &Entry : Parser.VRegInfosNamed)
      Assign(*Entry.second);
    return AreKnown;
  }

  Error tryOut(ArrayRef<BlockEdit> Edits, bool IsChecked) {
    introduceNames();
    for (const BlockEdit &Edit : Edits)
      if (!Parser.MBBSlots.contains(Edit.Number))
        Parser.MBBSlots[Edit.Number] = newBlock();
    Error Fault = Error::success();
    for (const BlockEdit &Edit : Edits)
      if (!Fault)
        Fault = read(Edit);
    bool HasClasses = assignClasses();
    if (Fault)
      return Fault;
    if (!HasClasses)
      return createStringError("a register has no class");
    if (New.empty() || New.front().Block != &MF.front() || (returns(Old.Blocks) && !returns(New)))
      return createStringError("the function's entry or its end is missing");
    arrange(MF, New);
    for (MachineBasicBlock &Block : drop_begin(MF, New.size()))
      if (!Block.pred_empty() || Block.hasAddressTaken())
        return createStringError("a block that is still in use is missing");
    return IsChecked ? Error::success() : checkWellFormed(MF);
  }

  void discardAllBut(const Layout &Blocks) {
    for (MachineBasicBlock &Block : make_early_inc_range(drop_begin(MF, Blocks.size())))
      Block.eraseFromParent();
    for (const BlockLayout &Each : Old.Blocks)
      for (const Line &Line : Each.Lines)
        Added.push_back(Line.MI);
    for (MachineInstr *MI : Added) {
      if (MI->getParent())
        continue;
      if (firstOf(*MI, WAY(It.isCandidateForAdditionalCallInfo()), WAY(It.isCandidateForCallSiteEntry())))
        firstOf(MF, WAY(It.eraseAdditionalCallInfo(MI)), WAY(It.eraseCallSiteInfo(MI)));
      MF.deleteMachineInstr(MI);
    }
  }

public:
  Edit(MachineFunction &MF, const FunctionText &Sent, PerTargetMIParsingState &Target)
      : MF(MF), MRI(MF.getRegInfo()), Sent(Sent), Old(MF), Parser(MF, Sources, Slots, Target),
        IsWave32(MF.getSubtarget().checkFeatures("+wavefrontsize32")) {}

  /// After an error the function is as it was. Edits that a trial has taken for the same text are not checked again.
  Error apply(ArrayRef<BlockEdit> Edits, bool IsChecked) {
    if (Error Fault = tryOut(Edits, IsChecked)) {
      Old.restore();
      discardAllBut(Old.Blocks);
      return Fault;
    }
    restoreDebugInstructions(MF, Old.Blocks, New);
    discardAllBut(New);
    if (MRI.isSSA())
      MF.getProperties().reset(Property::NoPHIs);
    return Error::success();
  }
};

} // namespace gcnopt
