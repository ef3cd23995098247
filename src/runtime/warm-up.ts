import { runOptimizer } from '../optimizer/optimize.js';
import type { Statistics } from '../passes/statistics.js';

const SAVES_EXEC = 'implicit-def $exec, implicit-def dead $scc, implicit $exec';

/** It gives each of the passes with classes of their own something to do. */
const KERNEL = `name: warm_up
body: |
  bb.0:
    successors: %bb.1(0x40000000), %bb.2(0x40000000)
    %0:sgpr_64 = COPY $sgpr0_sgpr1
    %1:vgpr_32 = COPY $vgpr0
    %2:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %0, 0, 0 :: (invariant load (s32), addrspace 4)
    %3:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %0, 4, 0 :: (invariant load (s32), addrspace 4)
    %4:vgpr_32 = V_MUL_LO_U32_e64 %2, %1, implicit $exec
    %5:sreg_64 = V_CMP_LT_I32_e64 %3, %4, implicit $exec
    %6:sreg_64 = SI_IF %5, %bb.2, ${SAVES_EXEC}
  bb.1:
    %7:vgpr_32 = V_MUL_LO_U32_e64 %2, %1, implicit $exec
  bb.2:
    %8:vgpr_32 = PHI %1, %bb.0, %7, %bb.1
    SI_END_CF %6, ${SAVES_EXEC}
    S_ENDPGM 0, implicit %8
`;

/** Loads the tables before a thread's first request. */
export const warmUp = (): Statistics => runOptimizer({ format: 'mir-text', code: KERNEL, target: 'gfx900' }).stats;
