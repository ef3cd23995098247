/** Work on bytes, as llc takes it apart for each kind of 16-bit register, is put together again and gives the same bits. */
import t from 'tap';
import { readListing } from '../../../dist/formats/assembly/listing.js';
import { optimize } from '../../../dist/index.js';
import { compareListings } from '../../../dist/optimizer/verify.js';
import { llc, resume, stop } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';

const BYTES = '<4 x i8>';
const FOUR = [0, 1, 2, 3];
const splat = (byte) => `splat (i8 ${byte})`;

/** The lines give `%w` from the bytes `%x` and `%y`. */
const onBytes = (lines, [maskA, maskB] = [-1, -1]) => `%ma = and i32 %a, ${maskA}\n%mb = and i32 %b, ${maskB}
  %x = bitcast i32 %ma to ${BYTES}\n%y = bitcast i32 %mb to ${BYTES}\n${lines}\n%r = bitcast ${BYTES} %w to i32`;
const called = (name, second = '%y') => `%w = call ${BYTES} @llvm.${name}(${BYTES} %x, ${BYTES} ${second})`;
const tested = (predicate, second = '%y', extension = 'sext') =>
  `%t = icmp ${predicate} ${BYTES} %x, ${second}\n%w = ${extension} <4 x i1> %t to ${BYTES}`;
/** The lines for each `n` give `%p<n>`. */
const joined = (part, rest = 0) => `${FOUR.map(part).join('\n')}
  %j0 = or i32 %p0, %p1\n%j1 = or i32 %j0, %p2\n%j2 = or i32 %j1, %p3\n%k = and i32 %b, ${rest}\n%r = or i32 %j2, %k`;
const bitTo = (from, to) => (n) =>
  `%s${n} = lshr i32 %a, ${from(n)}\n%m${n} = and i32 %s${n}, 1\n%p${n} = shl i32 %m${n}, ${to(n)}`;
const lookedUp = (table, mask) =>
  `%lo = zext i32 %b to i64\n%wide = zext i32 %c to i64\n%hi = shl i64 %wide, 32\n%pair = or i64 %hi, %lo\n${joined(
    (n) => `%s${n} = lshr i32 %a, ${8 * n}\n%i${n} = and i32 %s${n}, ${mask}\n%z${n} = zext i32 %i${n} to i64
    %c${n} = shl i64 %z${n}, 3\n%e${n} = lshr i64 ${table}, %c${n}\n%t${n} = trunc i64 %e${n} to i32
    %m${n} = and i32 %t${n}, 255\n%p${n} = shl i32 %m${n}, ${8 * n}`,
  )}`;
/** Two fields of `%a`, each less a bias, as floats of a type. */
const converted = (type, bits, conversion, offsets, bias = 0) =>
  `${offsets
    .map(
      (offset, n) => `%s${n} = lshr i32 %a, ${offset}\n%f${n} = trunc i32 %s${n} to i${bits}
      %z${n} = ${bias || conversion === 'uitofp' ? 'zext' : 'sext'} i${bits} %f${n} to i16\n%d${n} = sub i16 %z${n}, ${bias}
      %h${n} = ${conversion} i16 %d${n} to ${type}
      %v${n} = insertelement <2 x ${type}> ${n ? '%v0' : 'poison'}, ${type} %h${n}, i32 ${n}`,
    )
    .join('\n')}\n%r = bitcast <2 x ${type}> %v1 to i32`;

/** For each rewrite, the code that it must fire on. */
const FIRING = {
  'whole-word': [
    ...['add', 'sub'].flatMap((name) => [
      onBytes(`%w = ${name} ${BYTES} %x, %y`),
      onBytes(`%w = ${name} ${BYTES} %x, ${splat(40)}`, [0x3f3f3f3f, -1]),
    ]),
    ...['sadd.sat', 'ssub.sat', 'uadd.sat', 'usub.sat', 'umin', 'smax'].map((name) => onBytes(called(name))),
    onBytes(called('ssub.sat', splat(8)), [0x0f0f0f0f, -1]),
    onBytes(called('ssub.sat'), [0x03030303, 0x04040404]),
    ...['eq', 'ne', 'ult', 'uge', 'sgt', 'sle'].map((predicate) => onBytes(tested(predicate))),
    onBytes(tested('ne', splat(0)), [0x08040201, -1]),
    onBytes(tested('ne', splat(0))),
    onBytes(tested('ugt', splat(9), 'zext')),
    ...['xor', 'and'].map(
      (logic) => `${onBytes(tested('eq')).replace('%r =', '%mask =')}\n%r = ${logic} i32 %mask, %c`,
    ),
  ],
  'bit-spread': [
    joined(
      bitTo(
        (n) => n,
        (n) => 8 * n + 4,
      ),
      0x0f0f0f0f,
    ),
    joined(
      bitTo(
        (n) => n + 17,
        (n) => 8 * n,
      ),
    ),
    `%x = trunc i32 %a to i4\n%t = bitcast i4 %x to <4 x i1>\n%w = sext <4 x i1> %t to ${BYTES}\n%r = bitcast ${BYTES} %w to i32`,
  ],
  'byte-table': [lookedUp('%pair', 7), lookedUp(0x0c08060403020100n, 7)],
  'small-integers-to-halves': [converted('half', 8, 'sitofp', [8, 24]), converted('half', 4, 'sitofp', [4, 20], 8)],
  'exact-bf16': [converted('bfloat', 8, 'sitofp', [0, 8]), converted('bfloat', 8, 'uitofp', [0, 16])],
};

/** Each is like one of those for nearly all inputs, so that only the proof or the range tells them apart. */
const NEAR_MISSES = {
  'whole-word': [
    onBytes(
      `%d = sub ${BYTES} %x, %y\n%t = icmp eq ${BYTES} %x, ${splat(0x5b)}\n%w = select <4 x i1> %t, ${BYTES} %y, ${BYTES} %d`,
    ),
    onBytes(
      `%d = sub ${BYTES} %x, %y\n%w = shufflevector ${BYTES} %d, ${BYTES} %x, <4 x i32> <i32 0, i32 1, i32 3, i32 6>`,
    ),
  ],
  'bit-spread': [
    joined(
      bitTo(
        (n) => [0, 7, 8, 15][n],
        (n) => [1, 9, 8, 22][n],
      ),
    ),
  ],
  'byte-table': [lookedUp('%pair', 7).replace('%i3 = and i32 %s3, 7', '%i3 = and i32 %b, 7')],
  'small-integers-to-halves': [converted('half', 12, 'sitofp', [0, 16]), converted('half', 4, 'uitofp', [4, 20], 8)],
  'exact-bf16': [converted('bfloat', 10, 'sitofp', [0, 16]), converted('bfloat', 4, 'uitofp', [0, 16], 8)],
};

const kernel = (
  name,
  body,
) => `define amdgpu_kernel void @${name}(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr inbounds <4 x i32>, ptr addrspace(1) %in, i32 %id
  %words = load <4 x i32>, ptr addrspace(1) %from
  ${['a', 'b', 'c'].map((word, index) => `%${word} = extractelement <4 x i32> %words, i32 ${index}`).join('\n')}
  ${body}
  %to = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void\n}`;

const casesIn = (table, fires) =>
  Object.entries(table).flatMap(([rule, bodies]) =>
    bodies.map((body, index) => ({
      rule,
      body,
      fires,
      name: `${rule.replaceAll('-', '_')}_${fires ? 'fires' : 'stays'}_${index}`,
    })),
  );
const CASES = [...casesIn(FIRING, true), ...casesIn(NEAR_MISSES, false)];
const MODULE = `target triple = "amdgcn-amd-amdhsa"\n${CASES.map(({ name, body }) => kernel(name, body)).join('\n')}`;

/** With SDWA, llc's code for a saturating unsigned difference, and for one pair of conversions, is as short. */
const SHORT_WITH_SDWA = ['whole_word_fires_7', 'small_integers_to_halves_fires_0'];
/** gfx950 rounds to bf16 in one instruction. */
const SHORT_ALREADY = {
  gfx942: SHORT_WITH_SDWA,
  gfx950: [...SHORT_WITH_SDWA, 'exact_bf16_fires_0', 'exact_bf16_fires_1'],
};

for (const cpu of ['gfx942', 'gfx950', 'gfx1100', 'gfx1201'])
  t.test(cpu, needs('llc-22'), async (t) => {
    const { code, remarks } = optimize({
      format: 'mir-text',
      target: cpu,
      code: stop(MODULE, cpu, 'late'),
      remarks: true,
    });
    const listings = [llc(['-O3', `-mcpu=${cpu}`], MODULE), resume(code, cpu, 'late')];
    const verdicts = compareListings(...listings.map((text) => readListing(text)));
    for (const [index, { rule, fires, name }] of CASES.entries()) {
      const hasFired = remarks.some((each) => each.kind === 'passed' && each.rule === rule && each.function === name);
      t.same(
        { hasFired, verdict: verdicts[index].verdict },
        { hasFired: fires && !SHORT_ALREADY[cpu]?.includes(name), verdict: 'equal' },
        name,
      );
    }
  });
