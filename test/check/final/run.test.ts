/** Final code gives the values that its source says, and is counted by unit. */
import t from 'tap';
import { readListing } from '../../../dist/formats/assembly/listing.js';
import { runKernel } from '../../../tools/fuzz/kernels/run-kernel.js';
import { llc } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';
import { kernel, LOAD, STORE, verdictOf } from './listings.js';

const bytesOf = (words) => new Uint8Array(Uint32Array.from(words).buffer);

function outputOf(text, { items, input = [], n = 0, groups = 1 }) {
  const args = [new Uint8Array(4 * items * groups), bytesOf(input), n];
  const launch = { args, groupSize: [items, 1, 1], groups: [groups, 1, 1], garbage: 0x5a5a5a5a };
  const { buffers, counts } = runKernel(readListing(text), 'k', launch);
  return { words: [...new Uint32Array(buffers[0].buffer)], counts };
}

const IR = `target triple = "amdgcn-amd-amdhsa"
@shared = internal addrspace(3) global [128 x i32] poison
@total = internal addrspace(3) global i32 poison
@table = internal addrspace(4) constant [4 x i16] [i16 11, i16 -22, i16 33, i16 -44]

define internal i32 @through(ptr %p, i32 %x) noinline {
  %own = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %own
  %a = load i32, ptr %p
  %b = load volatile i32, ptr addrspace(5) %own
  %r = sub i32 %a, %b
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) "amdgpu-flat-work-group-size"="128,128" {
entry:
  %array = alloca [40 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 128
  %at = add i32 %first, %id
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %at
  %x = load i32, ptr addrspace(1) %from
  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %x, ptr addrspace(3) %mine
  store i32 0, ptr addrspace(3) @total
  call void @llvm.amdgcn.s.barrier()
  %ignored = atomicrmw add ptr addrspace(3) @total, i32 %x monotonic
  call void @llvm.amdgcn.s.barrier()
  %sum = load volatile i32, ptr addrspace(3) @total
  %last = urem i32 %x, 37
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %square = mul i32 %i, %i
  store i32 %square, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %last
  br i1 %more, label %fill, label %done
done:
  %half = lshr i32 %last, 1
  %middle = getelementptr i32, ptr addrspace(5) %array, i32 %half
  %flatPrivate = addrspacecast ptr addrspace(5) %middle to ptr
  %a = call i32 @through(ptr %flatPrivate, i32 %sum)
  %mirror = sub i32 127, %id
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %flatShared = addrspacecast ptr addrspace(3) %theirs to ptr
  %b = call i32 @through(ptr %flatShared, i32 %a)
  %low = and i32 %x, 3
  %entryAt = getelementptr i16, ptr addrspace(4) @table, i32 %low
  %short = load i16, ptr addrspace(4) %entryAt
  %wide = sext i16 %short to i32
  %vector = load <16 x i32>, ptr addrspace(1) %in
  %chosen = extractelement <16 x i32> %vector, i32 %n
  %c = add i32 %b, %wide
  %d = xor i32 %c, %chosen
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %at
  store i32 %d, ptr addrspace(1) %to
  ret void
}`;

const input = Array.from({ length: 256 }, (_, at) => (Math.imul(at + 1, 0x9e3779b1) >>> 7) % 100_000);
const expected = input.map((x, at) => {
  const group = input.slice(at & ~127, (at | 127) + 1);
  const a = ((x % 37) >> 1) ** 2 - group.reduce((sum, each) => sum + each);
  return ((group[127 - (at % 128)] - a + [11, -22, 33, -44][x & 3]) ^ input[13]) >>> 0;
});

for (const flags of [
  '-mcpu=gfx900',
  '-mcpu=gfx900 -O0',
  '-mcpu=gfx942',
  '-mcpu=gfx1030',
  '-mcpu=gfx1100 -global-isel',
  '-mcpu=gfx1100 -mattr=+wavefrontsize64',
  '-mcpu=gfx1200',
])
  t.test(`calls, frames, LDS, barriers, tables and indexed registers: ${flags}`, needs('llc-22'), async (t) => {
    const listing = llc(flags.split(' '), IR);
    t.same(outputOf(listing, { items: 128, groups: 2, input, n: 13 }).words, expected);
    if (flags.endsWith('gfx1200'))
      t.has(verdictOf(listing, llc(['-mcpu=gfx1200', '-enable-misched=false'], IR)), { verdict: 'equal' });
  });

t.test('lines that stand for several instructions, or spell modifiers', async (t) => {
  const cases = [
    ['v_mov_b32 v2, 9\nv_dual_mov_b32 v2, v1 :: v_dual_mov_b32 v1, v2', 'gfx1100', [9, 9]],
    ['v_mov_b32 v2, 9\nv_swap_b32 v2, v1\nv_sub_u32 v1, v2, v1', 'gfx900', [0x1fffa, 0x3fffc]],
    ['v_add_nc_u16 v1.h, v1.l, v1.h', 'gfx1100', [0x50003, 0x90005]],
    ['v_add_nc_u16 v1, v1, 1 op_sel:[1,0,0]', 'gfx1030', [0x20003, 0x40005]],
    ['v_add_u16_e32 v1, 1, v1', 'gfx900', [4, 6]],
    ['v_mov_b32_dpp v1, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf', 'gfx900', [0x40005, 0x20003]],
    ['v_not_b32_sdwa v1, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1', 'gfx900', [0x2fd03, 0x4fb05]],
    ['v_pk_sub_i16 v1, v1, v1 op_sel:[1,0] op_sel_hi:[1,0]', 'gfx900', [0xffffffff, 0xffffffff]],
    ['v_mul_f32_e64 v1, -|0.5|, neg(4.0) mul:2', 'gfx900', [0x40800000, 0x40800000]],
    ['v_cvt_i32_f64_e32 v1, 0x40590000', 'gfx900', [100, 100]],
    [
      's_movk_i32 s9, 0xfff0\ns_cmp_eq_u32 0, 0\ns_bitset0_b32 s9, 31\ns_cselect_b32 s9, s9, 0\nv_mov_b32 v1, s9',
      'gfx900',
      [0x7ffffff0, 0x7ffffff0],
    ],
    ['s_mov_b32 s9, exec_lo\nv_cmpx_ne_u32_e32 0, v0\nv_mov_b32 v1, 7\ns_mov_b32 exec_lo, s9', 'gfx1100', [0x20003, 7]],
    ['s_mov_b32 s9, 8\ns_load_dword s9, s[6:7], s9 offset:-0x4\nv_mov_b32 v1, s9', 'gfx900', [0x40005, 0x40005]],
    [
      's_mov_b64 s[12:13], s[6:7]\ns_mov_b64 s[14:15], 4\nv_lshlrev_b32 v2, 2, v0\nbuffer_load_dword v1, v2, s[12:15], 0 offen',
      'gfx942',
      [0x20003, 0],
    ],
  ];
  for (const [lines, cpu, words] of cases)
    t.same(
      outputOf(kernel(LOAD + lines + STORE, { cpu }), { items: 2, input: [0x20003, 0x40005] }).words,
      words,
      lines,
    );
});

t.test('instructions are counted for each wave, by unit', async (t) => {
  const loop = '.LBB0_1: v_rcp_f32 v1, v1\ns_add_i32 s8, s8, -1\ns_cmp_lg_u32 s8, 0\ns_cbranch_scc1 .LBB0_1';
  const { counts } = outputOf(kernel(LOAD + loop + STORE), { items: 128, n: 5 });
  const wave = { valu: 7, salu: 10, memory: 4, control: 6, wait: 1, instructions: 28, cycles: 28 + 5 * 3 };
  t.same(counts, Object.fromEntries(Object.entries(wave).map(([unit, count]) => [unit, 2 * count])));
});
