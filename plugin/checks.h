// Whether an answer is well-formed code. What it computes is the optimizer's responsibility.
#pragma once

#include "layout.h"
#include "releases.h"
#include "llvm/Support/Error.h"

namespace gcnopt {

/// LLVM's verifier itself relies on this much.
inline bool fitsOpcode(const MachineInstr &MI) {
  const MCInstrDesc &Description = MI.getDesc();
  if (MI.getNumOperands() < Description.getNumOperands() || (MI.isPHI() && MI.getNumOperands() % 2 == 0))
    return false;
  return all_of(zip(Description.operands(), MI.operands()), [](auto Pair) {
    auto [Expected, Operand] = Pair;
    if (Operand.isReg())
      return !Operand.isImplicit() && Expected.OperandType != MCOI::OPERAND_IMMEDIATE;
    return Expected.OperandType != MCOI::OPERAND_REGISTER || Operand.isFI();
  });
}

inline bool returns(const Layout &Blocks) {
  return any_of(Blocks, [](const BlockLayout &Each) { return !Each.Lines.empty() && Each.Lines.back().MI->isReturn(); });
}

/// LLVM's verifier, and two things that it lets through at this stage.
inline Error checkWellFormed(MachineFunction &MF) {
  DenseSet<Register> Defined;
  for (MachineInstr &MI : MF.front().instrs()) {
    for (const MachineOperand &Use : MI.all_uses())
      if (Use.getReg().isVirtual() && Use.readsReg() && !Defined.contains(Use.getReg()))
        return createStringError("a register is read before it is written");
    for (const MachineOperand &Def : MI.all_defs())
      Defined.insert(Def.getReg());
  }
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &Branch : Block.terminators())
      for (const MachineOperand &Operand : Branch.operands())
        if (Operand.isMBB() && !Block.isSuccessor(Operand.getMBB()))
          return createStringError("a branch goes to a block that is no successor");

  std::string Report;
  if (passesVerifier(MF, Report))
    return Error::success();
  StringRef Cause = StringRef(Report).split("*** Bad machine code: ").second;
  StringRef Instruction = Cause.split("\n\n").first.split("- instruction: ").second.split('\n').first;
  return createStringError(Cause.split(" ***").first + (Instruction.empty() ? "" : ": ") + Instruction);
}

} // namespace gcnopt
