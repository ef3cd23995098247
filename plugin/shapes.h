// The operands of this LLVM's opcodes, which src/toolchain/daemon/shapes.ts compares with the optimizer's table.
#pragma once

#include "trial.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace gcnopt {

/// A line for each opcode: `NAME|results|operands|implicit reads|implicit writes`. An operand is the width of its
/// register class, or 0, and `=N` if it is tied.
inline std::string opcodeShapes(const TargetMachine &Model) {
  // Classes depend on the CPU's mode. A fixed CPU gives one answer, whichever module a daemon sees first.
  std::unique_ptr<TargetMachine> Machine = machineLike(Model, Triple("amdgcn-amd-amdhsa"), "gfx900", "");
  LLVMContext Context;
  Module Empty("", Context);
  const TargetSubtargetInfo &Subtarget = *Machine->getSubtargetImpl(
      *Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", Empty));
  const TargetInstrInfo &TII = *Subtarget.getInstrInfo();
  const TargetRegisterInfo &TRI = *Subtarget.getRegisterInfo();
  std::string Text;
  raw_string_ostream OS(Text);
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Shape = TII.get(Opcode);
    if (!Shape.isPseudo())
      continue;
    OS << TII.getName(Opcode) << '|' << Shape.getNumDefs() << '|';
    for (unsigned Index = 0; Index < Shape.getNumOperands(); ++Index) {
      const MCOperandInfo &Operand = Shape.operands()[Index];
      int Class = firstOf(TII, WAY(It.getOpRegClassID(Operand)), WAY(Operand.RegClass));
      OS << (Index ? " " : "") << (Class < 0 ? 0 : unsigned(TRI.getRegSizeInBits(*TRI.getRegClass(Class))));
      if (int Tied = Shape.getOperandConstraint(Index, MCOI::TIED_TO); Tied >= 0)
        OS << '=' << Tied;
    }
    for (ArrayRef<MCPhysReg> Registers : {Shape.implicit_uses(), Shape.implicit_defs()}) {
      OS << '|';
      interleave(Registers, OS, [&](MCPhysReg Each) { OS << TRI.getName(Each); }, " ");
    }
    OS << '\n';
  }
  return Text;
}

} // namespace gcnopt
