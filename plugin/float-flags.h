// MachineCSE and MachineLICM merge equal instructions and keep the flags of one. Under this watch the survivor keeps only
// the float liberties that both had, so that the optimizer can rely on them.
#pragma once

#include "hook.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace gcnopt {
using namespace llvm;

class MergeWatcher : public MachineFunction::Delegate {
  static void restrict(MachineInstr &Twin, const MachineInstr &Gone) {
    uint32_t Lost = Twin.getFlags() & ~Gone.getFlags() & (MachineInstr::FmContract | MachineInstr::FmNsz | MachineInstr::FmAfn);
    if (Lost && Twin.isIdenticalTo(Gone, MachineInstr::IgnoreVRegDefs))
      Twin.clearFlags(Lost);
  }

  void MF_HandleInsertion(MachineInstr &) override {}

  void MF_HandleRemoval(MachineInstr &Gone) override {
    if (!Gone.getDesc().mayRaiseFPException())
      return;
    MachineFunction &MF = *Gone.getMF();
    // A twin reads the same registers.
    for (const MachineOperand &Source : Gone.all_uses())
      if (Source.getReg().isVirtual()) {
        for (MachineInstr &Twin : MF.getRegInfo().use_nodbg_instructions(Source.getReg()))
          restrict(Twin, Gone);
        return;
      }
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &Twin : Block)
        restrict(Twin, Gone);
  }

public:
  /// llc reads these flags too, so with exact floats they must stay as it has them.
  static inline thread_local bool IsWanted = false;
  /// Not one that llc was started in the middle of.
  static inline thread_local const MachineFunction *WatchedSinceSelection = nullptr;
};

inline MergeWatcher Watcher;

/// A function has room for one delegate, and the peephole pass between the two rounds of merging wants it.
enum class Watch { Begin, Pause, Resume };

template <Watch Step> struct WatchPass : Onlooker {
  static inline char ID;
  WatchPass() : Onlooker(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (Step == Watch::Begin)
      MergeWatcher::WatchedSinceSelection = MergeWatcher::IsWanted ? &MF : nullptr;
    if (!MergeWatcher::IsWanted)
      return false;
    Step == Watch::Pause ? MF.resetDelegate(&Watcher) : MF.setDelegate(&Watcher);
    return false;
  }
};

} // namespace gcnopt
