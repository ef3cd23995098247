// Debug instructions never go to the optimizer. This puts them back among the instructions that came from it.
#pragma once

#include "layout.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace gcnopt {

/// Which instruction of the old layout has last written each physical register, as a block is passed through.
class LastWriters {
  const TargetRegisterInfo &TRI;
  ArrayRef<Line> Lines;
  size_t Passed = 0;
  DenseMap<MCRegUnit, MachineInstr *> Writers;

public:
  LastWriters(const MachineFunction &MF, ArrayRef<Line> Lines) : TRI(*MF.getSubtarget().getRegisterInfo()), Lines(Lines) {}

  SmallVector<MachineInstr *> before(size_t Index, MCRegister Reg) {
    for (; Passed < Index; ++Passed)
      for (const MachineOperand &Def : Lines[Passed].MI->all_defs())
        if (Def.getReg().isPhysical())
          for (MCRegUnit Unit : TRI.regunits(Def.getReg()))
            Writers[Unit] = Lines[Passed].Origin;
    return map_to_vector(TRI.regunits(Reg), [&](MCRegUnit Unit) { return Writers.lookup(Unit); });
  }
};

/// Each goes behind what has become of the instructions before it, and they keep their order.
inline void restoreDebugInstructions(MachineFunction &MF, const Layout &Old, const Layout &New) {
  struct Place {
    const BlockLayout *Block = nullptr;
    size_t Index = 0;
  };
  DenseMap<MachineInstr *, Place> Behind;
  DenseMap<MachineBasicBlock *, const BlockLayout *> Kept;
  for (const BlockLayout &Each : New) {
    Kept[Each.Block] = &Each;
    for (auto [Index, Line] : enumerate(Each.Lines))
      Behind[Line.Origin] = {&Each, Index + 1};
  }
  DenseSet<MachineBasicBlock *> Arms, Entered;
  for (const BlockLayout &Each : Old)
    for (auto [Next, Probability] : Each.Header.Successors)
      if (Entered.insert(Next).second && Each.Header.Successors.size() > 1)
        Arms.insert(Next);
      else
        Arms.erase(Next);

  for (const BlockLayout &Each : Old) {
    Place At{Kept.lookup(Each.Block)};
    // An arm that was merged into another block now runs whichever way the branch went.
    bool IsSpeculated = !At.Block && Arms.contains(Each.Block);
    for (const Line &Line : reverse(Each.Lines))
      if (Place Found = Behind.lookup(Line.MI); Found.Block && !Kept.contains(Each.Block))
        if (!At.Block || At.Block == Found.Block)
          At = {Found.Block, Found.Index - 1};
    if (!At.Block)
      continue;
    MachineBasicBlock &Block = *At.Block->Block;
    const std::vector<Line> &Lines = At.Block->Lines;
    size_t First = partition_point(Lines, [](const Line &L) { return L.MI->isPHI(); }) - Lines.begin();
    size_t Last = partition_point(Lines, [](const Line &L) { return !L.MI->isTerminator(); }) - Lines.begin();
    LastWriters Then(MF, Each.Lines), Now(MF, Lines);
    for (const Line &Line : Each.Lines) {
      if (!Line.MI->isDebugInstr()) {
        if (Place Found = Behind.lookup(Line.MI); Found.Block == At.Block)
          At.Index = std::max(At.Index, Found.Index);
        continue;
      }
      size_t Index = std::clamp(At.Index, First, Last);
      while (Index < Lines.size() && Lines[Index].IsBundledWithPrevious)
        ++Index;
      Block.insert(Index < Lines.size() ? Lines[Index].MI->getIterator() : Block.instr_end(), Line.MI);
      auto IsLost = [&](const MachineOperand &Operand) {
        if (!Operand.isReg() || !Operand.getReg())
          return false;
        if (Operand.getReg().isVirtual())
          return MF.getRegInfo().def_empty(Operand.getReg());
        return Then.before(&Line - Each.Lines.data(), Operand.getReg()) != Now.before(Index, Operand.getReg());
      };
      if (Line.MI->isDebugValue() && (IsSpeculated || any_of(Line.MI->debug_operands(), IsLost)))
        Line.MI->setDebugValueUndef();
    }
  }
}

} // namespace gcnopt
