/** The model of time, on listings whose cycles can be counted by hand. */
import t from 'tap';
import { aluRate } from '../../dist/core/target/rates.js';
import { targetFor } from '../../dist/core/target/target.js';
import { measureFunctions } from '../../dist/formats/assembly/figures.js';
import { hotCodeOf } from '../../dist/formats/assembly/hot-code.js';
import { readListing } from '../../dist/formats/assembly/listing.js';
import { listed, loop, times } from '../helpers/listings.js';

const figuresOf = (body, options) => measureFunctions(listed('f', body, options))[0].figures;
const alone = (body, cpu = 'gfx1100') => figuresOf(body, { cpu }).waveCycles;
const LOAD = 'global_load_b32 v1, v0, s[0:1]\n';

t.test('rates come from the tables, for every encoding of an operation', async (t) => {
  const slots = (cpu, ...names) => names.map((name) => aluRate(name, targetFor(cpu)).slots);
  const names = ['V_ADD_U32_e64', 'V_LSHLREV_B64_e64', 'V_MAD_U64_U32_e64', 'V_RCP_F32_sdwa', 'V_CVT_F64_F32_e32'];
  t.same(slots('gfx900', ...names), [1, 2, 4, 4, 4]);
  t.same(slots('gfx942', ...names), [1, 1, 1, 4, 1]);
  t.same(slots('gfx1030', ...names), [1, 2, 4, 4, 16]);
  t.same(slots('gfx1201', ...names, 'V_MAX_F64', 'V_NEW_F64', 'V_NEW_F32'), [1, 2, 4, 4, 32, 32, 32, 1]);
  t.has(aluRate('V_CVT_F32_I32_e32', targetFor('gfx942')), { slots: 1, llvmSlots: 4 }, 'the sources disagree');
  t.has(figuresOf(times(10, 'v_cvt_f32_i32_e32 v0, v1'), { cpu: 'gfx942' }), { cycles: 40, llvmCycles: 160 });
});

t.test('a full SIMD is bound by its busiest unit, or by the waves that it has', async (t) => {
  const mixed = times(10, 'v_mov_b32 v0, 0') + times(6, 's_mov_b32 s0, 0');
  t.has(figuresOf(mixed, { cpu: 'gfx942', occupancy: 8 }), { cycles: 40, waveCycles: 64 });
  t.has(figuresOf(mixed, { cpu: 'gfx942', occupancy: 1 }), { cycles: 64 });
  t.equal(figuresOf(times(8, 'v_mul_lo_u32 v0, v1, v2')).cycles, 32);
  t.equal(figuresOf(times(8, 'v_rcp_f32 v0, v1\nv_mov_b32 v2, 0')).cycles, 32, 'transcendentals run beside the rest');
  t.equal(figuresOf(times(8, 'v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0')).cycles, 8);
  t.equal(figuresOf(times(8, 'v_cmp_eq_u32 vcc, 0, v0')).cycles, 16, 'a wave64 issues twice');
  t.equal(figuresOf(times(8, 'ds_load_b128 v[0:3], v4')).cycles, 64);
  const matrix = (mnemonic, cpu) => figuresOf(times(8, `${mnemonic} v[0:3], v4, v5, v[0:3]`), { cpu }).cycles / 8;
  t.same([matrix('v_mfma_f32_32x32x8_f16', 'gfx942'), matrix('v_mfma_f32_32x32x8f16', 'gfx90a')], [32, 64]);
  t.same(
    ['gfx1100', 'gfx1201'].map((cpu) => matrix('v_wmma_f32_16x16x16_f16', cpu)),
    [32, 16],
  );
});

t.test('on RDNA a result takes longer than its issue, and hints are no work', async (t) => {
  const chain = times(4, 'v_add_f32 v0, v0, v1');
  t.same([alone(chain), alone(times(4, 'v_add_f32 v0, v2, v1')), alone(chain, 'gfx942')], [16, 4, 16]);
  t.equal(alone(times(4, 'v_fmac_f32 v0, v2, v1')), 16, 'an accumulator is a source');
  t.equal(alone('v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0\nv_mov_b32 v2, v1'), 6);
  t.equal(alone('v_mad_u64_u32 v[0:1], s0, v2, v3, 0\ns_mov_b32 s1, s0'), 9, 'a carry is a result');
  const hinted = chain.replaceAll('v_add', 's_delay_alu instid0(VALU_DEP_1)\ns_clause 0x1\ns_wait_alu 0xfffe\nv_add');
  t.equal(alone(hinted), 16);
  t.same([alone('s_nop 7'), alone('s_nop 7', 'gfx942'), alone('s_sleep 2')], [8, 32, 128]);
});

t.test('each counter holds the wave for its own accesses', async (t) => {
  const [store, lds, scalar] = ['global_store_b32 v0, v1, s[0:1]', 'ds_load_b32 v1, v0', 's_load_b32 s0, s[2:3], 0x0'];
  const sample = 'image_sample v0, v1, s[0:7], s[8:11] dmask:0x1';
  const atomic = 'global_atomic_add_u32 v1, v0, v1, s[0:1]';
  for (const [cpu, access, wait, cycles] of [
    ['gfx1100', LOAD, 's_waitcnt vmcnt(0)', 320],
    ['gfx1100', LOAD, 's_waitcnt 0', 320],
    ['gfx1100', LOAD, 's_waitcnt vmcnt(1) lgkmcnt(0)', 1],
    ['gfx1100', store, 's_waitcnt vmcnt(0)', 1],
    ['gfx1100', store, 's_waitcnt_vscnt null, 0x0', 320],
    ['gfx942', store, 's_waitcnt vmcnt(0)', 324],
    ['gfx1100', atomic, 's_waitcnt vmcnt(0)', 1],
    ['gfx1100', `${atomic} glc`, 's_waitcnt vmcnt(0)', 320],
    ['gfx1100', 'flat_load_b32 v0, v[0:1]', 's_waitcnt lgkmcnt(0)', 320],
    ['gfx1100', 'scratch_load_b32 v0, off, off', 's_waitcnt vmcnt(0)', 320],
    ['gfx1100', lds, 's_waitcnt lgkmcnt(0)', 64],
    ['gfx1100', scalar, 's_waitcnt lgkmcnt(0)', 40],
    ['gfx1201', LOAD, 's_wait_loadcnt 0x0', 320],
    ['gfx1201', LOAD, 's_wait_loadcnt_dscnt 0x100', 1],
    ['gfx1201', lds, 's_wait_loadcnt_dscnt 0x100', 64],
    ['gfx1201', store, 's_wait_storecnt_dscnt 0x1', 320],
    ['gfx1201', sample, 's_wait_loadcnt 0x0', 1],
    ['gfx1201', sample, 's_wait_samplecnt 0x0', 320],
    ['gfx1201', scalar, 's_wait_dscnt 0x0', 1],
    ['gfx1201', scalar, 's_wait_kmcnt 0x0', 40],
  ])
    t.equal(alone(`${access}\n${wait}`, cpu), cycles, `${cpu}: ${access.trim()}; ${wait}`);
});

t.test('loads that overlap are one trip', async (t) => {
  t.has(figuresOf(`${times(8, LOAD)}s_waitcnt vmcnt(4)\ns_waitcnt vmcnt(0)`), { memoryTrips: 1, waveCycles: 334 });
  const serial = figuresOf(times(8, `${LOAD}s_waitcnt vmcnt(0)`), { occupancy: 16 });
  t.has(serial, { memoryTrips: 8, waveCycles: 2560, cycles: 160, cachedCycles: 50 });
});

t.test('loops are found from the branches, and run 8 times, up to three deep', async (t) => {
  const vector = (body) => figuresOf(body, { cpu: 'gfx942', occupancy: 1000 });
  const work = times(100, 'v_mov_b32 v0, 0');
  const nested = (depth) => (depth === 0 ? work : loop(`L${depth}`, `s_nop 0\n${nested(depth - 1)}`));
  t.same(
    [0, 1, 2, 3, 4].map((depth) => vector(nested(depth)).cycles / 400),
    [1, 8, 64, 512, 512],
  );
  t.has(vector(work + loop('L', work)), { cycles: 3600, loopCycles: 3200 });
  const rotated = `s_branch .LHead\n.LLatch:\n${work}s_cbranch_scc1 .LEnd\n.LHead:\n${work}s_branch .LLatch\n.LEnd:\ns_endpgm`;
  t.equal(vector(rotated).loopCycles, 6400);
  const outOfLine = `s_cbranch_execnz .LCold\n.LJoin:\ns_waitcnt vmcnt(0)\ns_endpgm\n.LCold:\n${LOAD}s_branch .LJoin`;
  t.has(figuresOf(outOfLine), { loopCycles: 0, memoryTrips: 1 }, 'a jump back to a join is no loop');
  const far = `.LHead:\n${work}s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, (.LHead-.Lpost_getpc0)&4294967295\ns_setpc_b64 s[0:1]`;
  t.equal(vector(far).loopCycles, 3200);
});

t.test('a wait in a loop for an earlier load costs once, and a loop hides a load', async (t) => {
  t.has(figuresOf(LOAD + loop('L', 's_waitcnt vmcnt(0)')), { memoryTrips: 1, waveCycles: 320 + 8 * 3 });
  t.has(figuresOf(loop('L', `${LOAD}s_waitcnt vmcnt(0)`)), { memoryTrips: 8, waveCycles: 8 * 323 });
  t.equal(alone(`${LOAD}${loop('L', 's_nop 36')}s_waitcnt vmcnt(0)`), 1 + 8 * 40);
});

t.test('the hottest loop is given with its stalls', async (t) => {
  const body = loop('Small', 'v_nop') + loop('Hot', `${LOAD}s_waitcnt vmcnt(0)\n${times(2, 'v_add_f32 v2, v2, v1')}`);
  const listing = readListing(listed('f', body));
  const { isLoop, cycles, lines } = hotCodeOf(listing, listing.functions[0]);
  t.same([isLoop, cycles], [true, 329]);
  t.same(
    lines.map(({ stall }) => stall),
    [undefined, { cycles: 319, cause: 'vector' }, undefined, { cycles: 4, cause: 'result' }, undefined],
  );
});

t.test('any text is measured', async (t) => {
  t.notOk(figuresOf('v_nop', { cpu: 'gfx9999' }).cycles, 'an unknown GPU has no times');
  t.equal(figuresOf('').cycles, 0);
  const odd = 'v_new v[900:3], ::\ns_waitcnt_vscnt\ns_nop x\ns_branch nowhere\nconstructor\ns_wait_constructorcnt 0';
  t.ok(Number.isInteger(figuresOf(odd).waveCycles));
  const labels = Array.from({ length: 20_000 }, (_, index) => `.L${index}`);
  const deep = [
    ...labels.map((label) => `${label}:\nv_nop`),
    ...labels.reverse().map((label) => `s_cbranch_scc1 ${label}`),
  ];
  t.ok(figuresOf(deep.join('\n')).loopCycles > 512 * 19_000);
});
