/** What makes a function worse, and what does not. */
import t from 'tap';
import { judge } from '../../../dist/toolchain/fallback/judge.js';
import { listed, loop, times } from '../../helpers/listings.js';

const work = (count) => times(count, 'v_mov_b32 v0, 0');
const LOAD = 'global_load_b32 v1, v0, s[0:1]\n';
const TRIP = `${LOAD}s_waitcnt vmcnt(0)\n`;

function verdict(before, after, ours = {}, both = {}) {
  const [{ outcome, reason }] = judge(listed('f', before, both), listed('f', after, { ...both, ...ours })).functions;
  return reason ?? outcome;
}

t.test('time decides, not the count of instructions', async (t) => {
  const multiplies = times(10, 'v_mul_lo_u32 v0, v1, v2');
  t.equal(verdict(work(30), multiplies), '30 to 40 cycles');
  t.equal(verdict(multiplies, work(30)), 'optimized');
  t.equal(verdict(work(20) + loop('L', work(12)), work(15) + loop('L', work(13))), '116 to 119 cycles');
  t.equal(verdict(work(20) + loop('L', work(13)), work(25) + loop('L', work(12))), 'optimized');
  t.equal(verdict(work(300) + times(9, 's_mov_b32 s0, 0'), work(302)), 'optimized', 'less than 1% is noise');
  t.equal(verdict(work(9), work(9)), 'unchanged');
});

t.test('at the same time the size decides', async (t) => {
  const hinted = `s_clause 0x1\n${work(9)}`;
  t.same([verdict(work(9), hinted), verdict(hinted, work(9))], ['9 to 10 loop-weighted instructions', 'optimized']);
  const unknown = { cpu: 'gfx9999' };
  t.equal(verdict(work(9), work(10), {}, unknown), '9 to 10 loop-weighted instructions', 'as it does with no times');
  const deep = [1, 2, 3, 4].map((depth) => `.LBB0_${depth}: ; =>  This Inner Loop Header: Depth=${depth}\nv_nop\n`);
  t.equal(judge(listed('f', deep.join('')), listed('f', '')).functions[0].before.weighted, 8 + 64 + 512 + 512);
});

t.test('serial trips to memory count even where other waves hide them', async (t) => {
  t.equal(verdict(LOAD + TRIP + work(900), TRIP + TRIP + work(700)), '1 to 2 serial trips to memory');
  t.equal(
    verdict(times(20, TRIP) + work(900), times(21, TRIP) + work(800)),
    'optimized',
    'one in twenty is no clear loss',
  );
  const covered = (size) => `${LOAD}${work(size)}s_waitcnt vmcnt(0)\n`;
  t.equal(verdict(LOAD + covered(900), times(2, covered(400))), 'optimized', 'nor is one that work covers');
});

t.test('a wave alone may lose a little for a gain at full occupancy, and else nothing', async (t) => {
  t.equal(verdict(work(100), `${work(90)}s_nop 14`), 'optimized');
  t.equal(verdict(work(100), `${work(90)}s_nop 19`), '100 to 110 cycles for a wave alone');
  t.equal(verdict(work(100), `${work(100)}s_nop 4`), '100 to 105 cycles for a wave alone');
});

t.test('the bound at full occupancy may rise a little where a wave alone gains far more', async (t) => {
  const stalling = (nops) => `${work(100)}s_nop ${nops - 1}`;
  t.equal(verdict(stalling(50), work(102)), 'optimized');
  t.equal(verdict(stalling(10), work(102)), '100 to 102 cycles');
  t.equal(verdict(stalling(100), work(103)), '100 to 103 cycles');
});

t.test('a gain must not rest on what the model does not know', async (t) => {
  const converts = times(4, 'v_cvt_f32_i32 v0, v1');
  t.equal(verdict(work(8), converts, {}, { cpu: 'gfx942' }), "32 to 64 cycles at LLVM's rates");
  t.equal(verdict(converts, work(8), {}, { cpu: 'gfx942' }), '16 to 32 cycles');
  const before = `${TRIP}${work(10)}s_nop 15`;
  t.equal(verdict(before, TRIP + work(16)), '10 to 16 cycles if loads hit the cache');
});

t.test('spills and waves count whatever the time', async (t) => {
  const faster = (body, ours, both) => verdict(work(100), body + work(50), ours, both);
  t.equal(faster('', { occupancy: 12 }), '16 to 12 waves');
  t.equal(faster('', { notes: '; ScratchSize: 8' }), '0 to 8 scratch bytes');
  t.equal(faster('scratch_store_b64 off, v[0:1], off ; 8-byte Folded Spill\n'), '0 to 2 spilled VGPRs');
  t.equal(faster('v_writelane_b32 v9, s4, 0\n'), '0 to 1 spilled SGPRs');
  t.same(
    [8, 9].map((vgprs) => faster('', { vgprs }, { isKernel: false })),
    ['optimized', '4 to 9 VGPRs'],
  );
  t.equal(faster('', { vgprs: 90 }), 'optimized', 'a kernel may take registers that cost no wave');
});

t.test('a function that no longer shows its wave size keeps it', async (t) => {
  t.equal(verdict(`s_mov_b64 s[0:1], exec\n${work(10)}`, work(15)), '20 to 30 cycles');
});
