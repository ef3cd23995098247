/** Faults that only final code shows, and harmless differences that must not be taken for faults. */
import t from 'tap';
import { readListing } from '../../../dist/formats/assembly/listing.js';
import { compareListings } from '../../../dist/optimizer/verify.js';
import { callable, kernel, LOAD, STORE, verdictOf } from './listings.js';

const FRAME = { fields: { private_segment_fixed_size: 16 } };
const STORE_COLOUR =
  '\nv_mov_b32 v3, 0\nv_mov_b32 v4, 0\nv_lshlrev_b32 v9, 4, v0\nglobal_store_dwordx4 v9, v[2:5], s[4:5]';
const HELPER = '.type helper,@function\nhelper:\nv_add_u32 v2, 7, v0\ns_setpc_b64 s[30:31]';
const CALL = `s_getpc_b64 s[10:11]
s_add_u32 s10, s10, helper@rel32@lo+4
s_addc_u32 s11, s11, helper@rel32@hi+12
s_swappc_b64 s[30:31], s[10:11]`;

const CUBES_THROUGH_LDS = Array.from(
  { length: 100 },
  (_, index) => `global_load_dword v3, v2, s[6:7] offset:${16 * index}
    ds_write_b32 v2, v3
    ds_read_b32 v4, v2
    v_mul_f16 v5, v4, v4
    v_fma_f16 v1, v5, v4, v1`,
).join('\n');

/** Each is a right listing, a part of it, and the wrong text for that part. */
const FAULTS = {
  'two objects share a frame slot': [
    kernel(
      `${LOAD}scratch_store_dword off, v1, off\nscratch_store_dword off, v0, off offset:4\nscratch_load_dword v1, off, off${STORE}`,
      FRAME,
    ),
    'offset:4',
    'offset:0',
  ],
  'the descriptor asks for too small a frame': [
    kernel(
      `${LOAD}scratch_store_dword off, v1, off offset:12\nscratch_load_dword v1, off, off offset:12${STORE}`,
      FRAME,
    ),
    'fixed_size 16',
    'fixed_size 8',
  ],
  'a value leaves a divergent loop in an SGPR': [
    kernel(`s_mov_b32 s9, 0
      s_mov_b64 s[10:11], exec
      .LBB0_1: s_add_i32 s9, s9, 3
      v_mov_b32 v2, s9
      v_cmp_gt_u32 vcc, s9, v0
      s_andn2_b64 exec, exec, vcc
      s_cbranch_execnz .LBB0_1
      s_mov_b64 exec, s[10:11]
      v_mov_b32 v1, v2${STORE}`),
    'v1, v2',
    'v1, s9',
  ],
  'a ballot is taken outside its arm': [
    kernel(`v_cmp_gt_u32 vcc, s8, v0\ns_and_saveexec_b64 s[10:11], vcc\nv_mov_b32 v1, exec_lo${STORE}`),
    'v1, exec_lo',
    'v1, s10',
  ],
  'a constant moves from an index that wraps into the offset': [
    kernel(`v_add_u32 v1, s8, v0\nv_add_u32 v1, 64, v1\nglobal_load_ubyte v1, v1, s[6:7]${STORE}`),
    'v_add_u32 v1, 64, v1\nglobal_load_ubyte v1, v1, s[6:7]',
    'global_load_ubyte v1, v1, s[6:7] offset:64',
  ],
  'an address loses its carry': [
    kernel(`s_add_u32 s4, s4, 0x400\ns_addc_u32 s5, s5, 0\nv_mov_b32 v1, -1${STORE}`),
    's_addc_u32 s5, s5, 0',
    '',
  ],
  'a long sum of floats that have come through LDS is scaled': [
    kernel(`v_lshlrev_b32 v2, 2, v0\nv_mov_b32 v1, 0\n${CUBES_THROUGH_LDS}\nv_mul_f16 v1, 2.0, v1${STORE}`),
    '2.0',
    '4.0',
  ],
  'a barrier is lost': [
    kernel(
      `v_lshlrev_b32 v2, 2, v0\nds_write_b32 v2, v0\ns_barrier\nv_xor_b32 v2, 0x100, v2\nds_read_b32 v1, v2${STORE}`,
    ),
    's_barrier',
    '',
  ],
  'a callee writes over a register that its caller keeps': [
    kernel(`${LOAD}${CALL}\nv_xor_b32 v1, v1, v2${STORE}`, { rest: HELPER }),
    'v_add_u32 v2, 7, v0',
    'v_add_u32 v1, 7, v0\nv_mov_b32 v2, v1',
  ],
  'the descriptor no longer asks for the workgroup id': [
    kernel(`v_mov_b32 v1, s2${STORE}`, { fields: { system_sgpr_workgroup_id_x: 1 } }),
    'workgroup_id_x 1',
    'workgroup_id_x 0',
  ],
  'the descriptor flushes denormals': [kernel(`${LOAD}v_mul_f32 v1, 0x7000, v1${STORE}`), 'mode_32 3', 'mode_32 0'],
  'a register is not initialized': [kernel(`v_mov_b32 v1, 0${STORE}`), 'v_mov_b32 v1, 0', ''],
  'the fourth channel is wrong': [
    kernel(`${LOAD}v_add_f32 v5, 1.0, v1\nv_mul_f32 v2, v1, v1${STORE_COLOUR}`),
    'v5, 1.0',
    'v5, 2.0',
  ],
  'a loop never ends': [kernel(`${LOAD}.LBB0_1: s_nop 0${STORE}`), 's_nop 0', 's_branch .LBB0_1'],
  'a function returns another value': [callable('v_mul_f32 v1, v0, v1\nv_max_f32 v0, v1, v2'), 'v_max', 'v_min'],
};

for (const [name, [right, part, wrong]] of Object.entries(FAULTS))
  t.test(name, async (t) => {
    t.has(verdictOf(right, right), { verdict: 'equal' });
    t.has(verdictOf(right, right.replace(part, wrong)), { verdict: 'different' });
  });

const HARMLESS = {
  'the frame is laid out anew': [
    kernel(`${LOAD}scratch_store_dword off, v1, off offset:4\nscratch_load_dword v1, off, off offset:4${STORE}`, FRAME),
    /offset:4/g,
    'offset:8',
  ],
  'an undefined value is stored': [
    kernel(`v_mov_b32 v1, 5\n; implicit-def: $vgpr1${STORE}v_mov_b32 v2, 1\nglobal_store_dword v9, v2, s[6:7]`),
    'v1, 5',
    'v1, 6',
  ],
  'an undefined element holds what an address left in its register': [
    kernel(`v_lshlrev_b32 v2, 2, v0\nglobal_load_dword v1, v2, s[6:7]\nv_mov_b32 v3, v2\nv_max_f32 v1, 0, v3${STORE}`),
    'v3, v2',
    'v3, v1',
  ],
  'an undefined value steers a store out of the LDS': [
    kernel(
      `v_mov_b32 v1, 1\ns_cmp_lt_u32 s8, 9\ns_cbranch_scc0 .LBB0_1\nv_mov_b32 v2, 4\n; implicit-def: $vgpr2\nds_write_b32 v2, v0\n.LBB0_1:${STORE}`,
      { fields: { group_segment_fixed_size: 8 } },
    ),
    'v2, 4',
    'v2, 8',
  ],
  'a colour of three channels is stored with a leftover as its fourth': [
    kernel(`${LOAD}v_add_f32 v5, 1.0, v1\nv_mul_f32 v2, v5, v5${STORE_COLOUR}`),
    'v5, 1.0, v1\nv_mul_f32 v2, v5, v5',
    'v6, 1.0, v1\nv_mul_f32 v2, v6, v6',
  ],
  'lanes race, and their accesses change places': [
    kernel(
      `v_lshlrev_b32 v2, 2, v0\nglobal_load_dword v1, v2, s[6:7] offset:4\nglobal_store_dword v2, v0, s[6:7]${STORE}`,
    ),
    /(global_load.*)\n(.*)/,
    '$2\n$1',
  ],
  'a function uses other registers on the way': [
    callable('v_mul_f32 v1, v0, v1\nv_max_f32 v0, v1, v2'),
    /v1(?=, v)/g,
    'v5',
  ],
};

for (const [name, [first, part, other]] of Object.entries(HARMLESS)) {
  const second = first.replace(part, other);
  t.match([second !== first, verdictOf(first, second).verdict], [true, 'equal'], name);
}

t.test('a search that never hits is judged by the values that it tests', async (t) => {
  const search = kernel(
    `v_mov_b32 v2, 0x9e3779b1\nv_mad_u32_u24 v1, v0, v2, v2\nv_cmp_eq_u32 vcc, s5, v1\ns_cbranch_vccz .LBB0_1${STORE}.LBB0_1:`,
  );
  t.has(verdictOf(search, search), { verdict: 'equal' });
  t.has(verdictOf(search, search.replace('79b1', '79b3')), { verdict: 'inconclusive' });
});

t.test('what cannot be run is inconclusive, and the reason names the line', async (t) => {
  const right = kernel(`${LOAD}s_nop 0${STORE}`);
  t.match(verdictOf(right, right.replace('s_nop 0', 'v_made_up v1, v2')), {
    verdict: 'inconclusive',
    reason: /^line 10 \(v_made_up\)/,
  });
  const outside = kernel(`${CALL}${STORE}`);
  t.match(verdictOf(outside, outside), { verdict: 'inconclusive', reason: /callee is not in the listing/ });
  const unreached = kernel(`s_cmp_eq_u32 s5, 0\ns_cbranch_scc0 .LBB0_1${STORE}.LBB0_1:`);
  t.match(verdictOf(unreached, unreached), { verdict: 'inconclusive', reason: /no input made it write/ });
});

t.test('the upper half of a result counts, unless the result is 16 bits wide', async (t) => {
  const verdict = (first, second) => verdictOf(callable(first), callable(second)).verdict;
  const widened = (last) => `v_cvt_f32_f16 v0, v0\n${last}`;
  t.equal(verdict(widened('v_mul_f32 v0, v0, v1'), widened('v_mul_f32 v0, -v0, v1')), 'different');
  t.equal(verdict(widened('v_or_b32 v0, 1, v0'), widened('v_or_b32 v0, 0x10001, v0')), 'different');
  t.equal(
    verdict('v_add_f16 v0, v0, v1\nv_xor_b32 v0, 0x8000, v0', 'v_add_f16 v0, v0, v1\nv_xor_b32 v0, 0xffff8000, v0'),
    'equal',
  );
});

t.test('a loaded index wraps in some trial', async (t) => {
  const indexed = (lines) =>
    kernel(
      `${LOAD}s_movk_i32 s9, 100\nv_cmp_gt_u32 vcc, s9, v1\n${lines}\nglobal_load_ubyte v1, v1, s[6:7] OFFSET${STORE}`,
    );
  const [before, after] = [
    indexed('v_add_u32 v1, 16, v1').replace('OFFSET', ''),
    indexed('').replace('OFFSET', 'offset:16'),
  ];
  for (const seed of [1, 2, 3, 4])
    t.equal(compareListings(readListing(before), readListing(after), { seed })[0].verdict, 'different');
});
