// An arrangement of a function's blocks and instructions. Taking an answer and taking it back are both a change of layout.
#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace gcnopt {
using namespace llvm;

struct Line {
  MachineInstr *MI;
  /// The instruction of the old layout that it is, or stems from.
  MachineInstr *Origin;
  bool IsBundledWithPrevious;
};

struct BlockHeader {
  SmallVector<std::pair<MachineBasicBlock *, BranchProbability>, 2> Successors;
  std::vector<MachineBasicBlock::RegisterMaskPair> LiveIns;

  BlockHeader() = default;
  explicit BlockHeader(const MachineBasicBlock &Block) : LiveIns(Block.getLiveIns()) {
    for (auto Next = Block.succ_begin(); Next != Block.succ_end(); ++Next)
      Successors.emplace_back(*Next, Block.getSuccProbability(Next));
  }

  void giveTo(MachineBasicBlock &Block) const {
    BlockHeader Present(Block);
    if (Present.Successors != Successors) {
      while (!Block.succ_empty())
        Block.removeSuccessor(Block.succ_begin());
      for (auto [Next, Probability] : Successors)
        Block.addSuccessor(Next, Probability);
    }
    Block.clearLiveIns();
    for (const auto &LiveIn : LiveIns)
      Block.addLiveIn(LiveIn);
  }
};

struct BlockLayout {
  MachineBasicBlock *Block;
  BlockHeader Header;
  std::vector<Line> Lines;
};

using Layout = std::vector<BlockLayout>;

inline Layout layoutOf(MachineFunction &MF) {
  Layout Blocks;
  for (MachineBasicBlock &Block : MF) {
    Blocks.push_back({&Block, BlockHeader(Block), {}});
    for (MachineInstr &MI : Block.instrs())
      Blocks.back().Lines.push_back({&MI, &MI, MI.isBundledWithPred()});
  }
  return Blocks;
}

/// Instructions that the layout lacks leave the function but stay alive. Such blocks stay at its end, empty.
inline void arrange(MachineFunction &MF, const Layout &Blocks) {
  DenseSet<void *> Wanted;
  for (const BlockLayout &Each : Blocks) {
    Wanted.insert(Each.Block);
    for (const Line &Line : Each.Lines)
      Wanted.insert(Line.MI);
  }
  for (MachineBasicBlock &Block : MF) {
    if (!Wanted.contains(&Block))
      BlockHeader().giveTo(Block);
    for (MachineInstr &MI : make_early_inc_range(Block.instrs())) {
      if (MI.isBundledWithSucc())
        MI.unbundleFromSucc();
      if (!Wanted.contains(&MI))
        MI.removeFromParent();
    }
  }
  for (const auto &[Block, Header, Lines] : reverse(Blocks)) {
    if (Block != &MF.front())
      Block->moveBefore(&MF.front());
    Header.giveTo(*Block);
    // Splicing leaves the order of the registers' use lists alone, which later passes depend on.
    for (const Line &Line : Lines) {
      if (Line.MI->getParent())
        Block->splice(Block->end(), Line.MI->getParent(), Line.MI);
      else
        Block->push_back(Line.MI);
      if (Line.IsBundledWithPrevious)
        Line.MI->bundleWithPred();
    }
  }
}

/// What a layout does not hold and the final code depends on: register classes, and the order of uses and predecessors.
class Snapshot {
  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  std::vector<const TargetRegisterClass *> Classes;
  std::vector<MachineOperand *> Operands;
  std::vector<std::vector<MachineBasicBlock *>> Predecessors;

public:
  const Layout Blocks;

  explicit Snapshot(MachineFunction &MF) : MF(MF), MRI(MF.getRegInfo()), Blocks(layoutOf(MF)) {
    auto NoteUses = [&](Register Reg) {
      for (MachineOperand &Use : MRI.use_operands(Reg))
        Operands.push_back(&Use);
    };
    for (unsigned Index = 0; Index < MRI.getNumVirtRegs(); ++Index) {
      Classes.push_back(MRI.getRegClassOrNull(Register::index2VirtReg(Index)));
      NoteUses(Register::index2VirtReg(Index));
    }
    for (MachineBasicBlock &Block : MF)
      Predecessors.emplace_back(Block.pred_begin(), Block.pred_end());
  }

  void restore() {
    arrange(MF, Blocks);
    for (auto [Each, Order] : zip(Blocks, Predecessors))
      copy(Order, Each.Block->pred_begin());
    for (auto [Index, Class] : enumerate(Classes))
      if (Class)
        MRI.setRegClass(Register::index2VirtReg(Index), Class);
    for (MachineOperand *Use : Operands) {
      MRI.removeRegOperandFromUseList(Use);
      MRI.addRegOperandToUseList(Use);
    }
  }
};

} // namespace gcnopt
