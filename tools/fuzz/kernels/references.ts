/**
 * What each opcode computes by AMD's pseudocode, as plain IR in the notation of ir.ts. Nothing here is taken from the
 * tables in src/core/isa, which it is to check.
 *
 * A key is an opcode, then perhaps modifiers, or its sources spelled out as `$a`. The result's register starts with the
 * last operand in it. After `;` stands the flag: SCC, or the lane's bit of VCC.
 */
import type { Type } from './ir.js';

export interface Reference {
  readonly stem: string;
  readonly spelling: string;
  readonly types: readonly Type[];
  readonly value: string;
  readonly flag: string;
}

export const REFERENCES: Reference[] = [];

/** `?` in a key stands for both S and V. */
function define(types: string, references: Record<string, string>): void {
  for (const [key, text] of Object.entries(references)) {
    const [stems = '', ...spelling] = key.split(' ');
    const [value = '', flag = ''] = text.split(';').map((each) => each.trim());
    for (const stem of new Set(stems.split(',').flatMap((each) => [each.replace('?', 'S'), each.replace('?', 'V')])))
      REFERENCES.push({ stem, spelling: spelling.join(' '), types: types.split(' '), value, flag });
  }
}

const tested = (value: string): string => `${value}; (icmp.ne ${value} 0)`;
const not = (value: string): string => `(xor ${value} -1)`;
const orMinusOne = (count: string, value: string): string =>
  `(select (icmp.eq ${value} 0) -1 (trunc.i32 (zext.i128 (@${count} ${value} 0:i1))))`;
const total = (terms: string[]): string => terms.reduce((sum, term) => `(add ${sum} ${term})`);
const field = (value: string, offset: number, bits: number): string => `(trunc.i${bits} (lshr ${value} ${offset}))`;
const offsets = (bits: number): number[] => Array.from({ length: 32 / bits }, (_, index) => index * bits);
const between = (value: string, least: number, most: number): string => `(@smin (@smax ${value} ${least}) ${most})`;
const SHIFTS = [
  ['LSHL', 'B', 'shl'],
  ['LSHR', 'B', 'lshr'],
  ['ASHR', 'I', 'ashr'],
];

for (const n of [16, 32, 64]) {
  const type = `i${n}`;
  const count = (name: string): string => `(and ${n === 64 ? `(zext.i64 ${name})` : name} ${n - 1})`;
  const countType = n === 16 ? type : 'i32';
  for (const [name, letter, shift] of SHIFTS) {
    define(`${countType} ${type}`, { [`V_${name}REV_${letter}${n}`]: `(${shift} b ${count('a')})` });
    const shifted = `(${shift} a ${count('b')})`;
    if (n > 16)
      define(`${type} i32`, { [`S_${name}_${letter}${n}`]: tested(shifted), [`V_${name}_${letter}${n}`]: shifted });
    else define('v2i16 v2i16', { [`V_PK_${name}REV_${letter}16`]: `(${shift} b (and a 15))` });
  }
  const [and, or, xor] = ['(and a b)', '(or a b)', '(xor a b)'];
  define(`${type} ${type}`, {
    [`V_AND_B${n}`]: and,
    [`V_OR_B${n}`]: or,
    [`V_XOR_B${n}`]: xor,
    [`V_XNOR_B${n}`]: not(xor),
  });
  define(type, { [`V_NOT_B${n}`]: not('a') });
  define(`${type} ${type} i1`, { [`V_CNDMASK_B${n}`]: '(select c b a)', [`S_CSELECT_B${n}`]: '(select c a b)' });
  define(`${type} ${type} ${type}`, {
    [`V_BITOP3_B${n} bitop3:0xca`]: `(or (and a b) (and ${not('a')} c))`,
    [`V_BITOP3_B${n} bitop3:0x1e`]: '(xor a (or b c))',
  });
  if (n === 16) continue;
  const logic = {
    AND: and,
    OR: or,
    XOR: xor,
    NAND: not(and),
    NOR: not(or),
    XNOR: not(xor),
    ANDN2: `(and a ${not('b')})`,
    ORN2: `(or a ${not('b')})`,
  };
  for (const [name, value] of Object.entries(logic)) define(`${type} ${type}`, { [`S_${name}_B${n}`]: tested(value) });
  const bit = `(trunc.i1 (lshr a ${count('b')}))`;
  define(`${type} i32`, { [`S_BITCMP1_B${n}`]: `; ${bit}`, [`S_BITCMP0_B${n}`]: `; ${not(bit)}` });
  const ones = (value: string): string => `(trunc.i32 (@ctpop (zext.i128 ${value})))`;
  define(type, {
    [`S_NOT_B${n}`]: tested(not('a')),
    [`S_BCNT1_I32_B${n}`]: tested(ones('a')),
    [`S_BCNT0_I32_B${n}`]: tested(ones(not('a'))),
    [`S_BREV_B${n},V_BFREV_B${n}`]: '(@bitreverse a)',
    [`S_FF1_I32_B${n},V_FFBL_B${n}`]: orMinusOne('cttz', 'a'),
    [`S_FF0_I32_B${n}`]: orMinusOne('cttz', not('a')),
    [`S_FLBIT_I32_B${n},V_FFBH_U${n}`]: orMinusOne('ctlz', 'a'),
    [n === 32 ? 'S_FLBIT_I32,V_FFBH_I32' : 'S_FLBIT_I32_I64']: orMinusOne(
      'ctlz',
      `(select (icmp.slt a 0) ${not('a')} a)`,
    ),
    [`S_WQM_B${n}`]: tested(`(bitcast.${type} (sext.v${n / 4}i4 (icmp.ne (bitcast.v${n / 4}i4 a) 0)))`),
  });
  const wide = (name: string, mask: number): string => `(zext.i256 (and ${name} ${mask}))`;
  define('i32 i32', {
    [`?_BFM_B${n}`]: `(trunc.${type} (shl (sub (shl 1 ${wide('a', n - 1)}) 1) ${wide('b', n - 1)}))`,
  });
  const extract = (extend: string, offset: string, width: string): string => {
    const spare = `(sub 255 ${width})`;
    const kept = `(shl (shl (ashr (${extend}.i256 a) ${offset}) ${spare}) 1)`;
    const shift = extend === 'sext' ? 'ashr' : 'lshr';
    return `(trunc.${type} (${shift} (${shift} ${kept} ${spare}) 1))`;
  };
  for (const [letter, extend] of Object.entries({ U: 'zext', I: 'sext' })) {
    define(`${type} i32`, {
      [`S_BFE_${letter}${n}`]: tested(extract(extend, wide('b', n - 1), wide('(lshr b 16)', 127))),
    });
    if (n === 32) define('i32 i32 i32', { [`V_BFE_${letter}32`]: extract(extend, wide('b', 31), wide('c', 31)) });
  }
}

const exact = (extend: string, text: string): string => text.replace(/\b[abc]\b/g, `(${extend}.i128 $&)`);
const withCarry = (text: string): string =>
  `(trunc.i32 ${exact('zext', text)}); (icmp.ugt ${exact('zext', text)} 0xffffffff)`;
const withOverflow = (text: string): string => `${text}; (icmp.ne ${exact('sext', text)} (sext.i128 ${text}))`;
const halves = (low: string, high: string): string => `(vector (extract.${low} a) (extract.${high} b))`;

for (const type of ['i16', 'i32', 'i64', 'v2i16']) {
  const n = type.slice(-2);
  const prefix = type === 'v2i16' ? 'V_PK' : 'V';
  define(`${type} ${type}`, {
    [`${prefix}_ADD_U${n},${prefix}_ADD_I${n}`]: '(add a b)',
    [`${prefix}_SUB_U${n},${prefix}_SUB_I${n}`]: '(sub a b)',
    [`${prefix}_SUBREV_U${n}`]: '(sub b a)',
    [`${prefix}_MUL_LO_U${n}`]: '(mul a b)',
  });
  if (type !== 'i64')
    define(`${type} ${type}`, {
      [`${prefix}_ADD_U${n} clamp`]: '(@uadd.sat a b)',
      [`${prefix}_ADD_I${n} clamp`]: '(@sadd.sat a b)',
      [`${prefix}_SUB_U${n} clamp`]: '(@usub.sat a b)',
      [`${prefix}_SUB_I${n} clamp`]: '(@ssub.sat a b)',
      [`${prefix}_SUBREV_U${n} clamp`]: '(@usub.sat b a)',
    });
  define(`${type} ${type} ${type}`, { [`${prefix}_MAD_U${n},${prefix}_MAD_I${n}`]: '(add (mul a b) c)' });
  for (const [letter, sign] of Object.entries({ U: 'u', I: 's' })) {
    const [min, max, suffix] = [`@${sign}min`, `@${sign}max`, letter + n];
    const either = type === 'i32' ? '?' : prefix;
    define(`${type} ${type}`, {
      [`${either}_MIN_${suffix}`]: `(${min} a b)`,
      [`${either}_MAX_${suffix}`]: `(${max} a b)`,
    });
    const largest = `(${max} a (${max} b c))`;
    define(`${type} ${type} ${type}`, {
      [`${prefix}_MIN3_${suffix}`]: `(${min} a (${min} b c))`,
      [`${prefix}_MAX3_${suffix}`]: largest,
      [`${prefix}_MED3_${suffix}`]: `(select (icmp.eq ${largest} a) (${max} b c) (select (icmp.eq ${largest} b) (${max} a c) (${max} a b)))`,
      [`${prefix}_MINMAX_${suffix}`]: `(${max} (${min} a b) c)`,
      [`${prefix}_MAXMIN_${suffix}`]: `(${min} (${max} a b) c)`,
    });
    if (type === 'v2i16') continue;
    for (const test of ['LT', 'LE', 'GT', 'GE', 'EQ', 'NE']) {
      const compare = `icmp.${test === 'EQ' || test === 'NE' ? '' : sign}${test.toLowerCase()}`;
      const scalar = test.replace('NE', 'LG');
      define(`${type} ${type}`, { [`V_CMP_${test}_${suffix},S_CMP_${scalar}_${suffix}`]: `; (${compare} a b)` });
      for (const [k, signed] of [
        [1, 1],
        [0xffff, -1],
      ])
        define(type, { [`S_CMPK_${scalar}_${suffix} $a, ${k}`]: `; (${compare} a ${letter === 'I' ? signed : k})` });
    }
  }
}

for (const [letter, extend] of Object.entries({ U: 'zext', I: 'sext' })) {
  const product = exact(extend, '(mul a b)');
  const product24 = `(mul (${extend}.i64 (trunc.i24 a)) (${extend}.i64 (trunc.i24 b)))`;
  const limited = (value: string, bits: number): string =>
    `(trunc.i${bits} ${letter === 'U' ? between(value, 0, 2 ** bits - 1) : between(value, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)})`;
  const mad = exact(extend, '(add (mul a b) c)');
  define('i32 i32', {
    [`?_MUL_HI_${letter}32`]: field(product, 32, 32),
    [`V_MUL_${letter}32_${letter}24`]: field(product24, 0, 32),
    [`V_MUL_HI_${letter}32_${letter}24`]: field(product24, 32, 32),
    [`V_CVT_PK_${letter}16_${letter}32`]: `(vector ${limited(exact(extend, 'a'), 16)} ${limited(exact(extend, 'b'), 16)})`,
  });
  define('i32 i32 i32', { [`V_MAD_${letter}32_${letter}24`]: `(add ${field(product24, 0, 32)} c)` });
  define('i16 i16 i16', { [`V_MAD_${letter}16 clamp`]: limited(mad, 16) });
  define('i16 i16 i32', {
    [`V_MAD_${letter}32_${letter}16`]: field(mad, 0, 32),
    [`V_MAD_${letter}32_${letter}16 clamp`]: limited(mad, 32),
  });
  define('i16', { [`V_CVT_${letter}32_${letter}16`]: `(${extend}.i32 a)` });
  for (const bits of [4, 8, 16]) {
    const dot = (first: string, second: string): string =>
      total([
        exact(extend, 'c'),
        ...offsets(bits).map(
          (at) => `(mul (${first}.i128 ${field('a', at, bits)}) (${second}.i128 ${field('b', at, bits)}))`,
        ),
      ]);
    const [name, suffix] = [`V_DOT${32 / bits}`, `${letter}32_${letter}${bits}`];
    define('i32 i32 i32', {
      [`${name}_${suffix},${name}C_${suffix}`]: field(dot(extend, extend), 0, 32),
      [`${name}_${suffix} clamp`]: limited(dot(extend, extend), 32),
      [`${name}_${letter}32_IU${bits} neg_lo:[1,0,0]`]: field(dot('sext', 'zext'), 0, 32),
    });
  }
}

const permuted = (offset: number): string => {
  const choice = `(zext.i64 ${field('c', offset, 8)})`;
  const bytes = '(or (shl (zext.i64 a) 32) (zext.i64 b))';
  const sign = `(sext.i8 (trunc.i1 (lshr ${bytes} (add (shl (and ${choice} 3) 4) 15))))`;
  const byte = `(trunc.i8 (lshr ${bytes} (shl (and ${choice} 7) 3)))`;
  return `(select (icmp.uge ${choice} 13) -1:i8 (select (icmp.eq ${choice} 12) 0:i8 (select (icmp.uge ${choice} 8) ${sign} ${byte})))`;
};
const distances = (bits: number): string =>
  total([
    'c',
    ...offsets(bits).map((at) => {
      const [x, y] = [field('(zext.i64 a)', at, bits), field('(zext.i64 b)', at, bits)];
      return `(trunc.i32 (zext.i64 (select (icmp.ugt ${x} ${y}) (sub ${x} ${y}) (sub ${y} ${x}))))`;
    }),
  ]);
const LANES_BELOW = '(sub (shl 1 (zext.i64 id)) 1)';

define('i32', { 'V_MOV_B32_dpp row_mirror': '(at a (xor id 15))' });
define('i16 i16', { V_ADD_NC_U16: '(add a b)', V_SUB_NC_U16: '(sub a b)' });
define('i64 i64', { S_ADD_U64: '(add a b)', S_SUB_U64: '(sub a b)', S_MUL_U64: '(mul a b)' });
define('i64 i64', { 'V_LSHL_ADD_U64 $a, 3, $b': '(add (shl a 3) b)' });
define('i32 i32 i64', {
  V_MAD_U64_U32: `${field(exact('zext', '(add (mul a b) c)'), 0, 64)}; ${field(exact('zext', '(add (mul a b) c)'), 64, 1)}`,
  'V_MAD_I64_I32 vcc, $a, $b, $c': field(exact('sext', '(add (mul a b) c)'), 0, 64),
});
define('i32', {
  S_ABS_I32: tested('(@abs a 0:i1)'),
  S_SEXT_I32_I8: '(sext.i32 (trunc.i8 a))',
  S_SEXT_I32_I16: '(sext.i32 (trunc.i16 a))',
});
define('i32 i32', {
  S_ADD_I32: withOverflow('(add a b)'),
  S_SUB_I32: withOverflow('(sub a b)'),
  'S_ADD_U32,V_ADD_CO_U32': withCarry('(add a b)'),
  'S_SUB_U32,V_SUB_CO_U32': withCarry('(sub a b)'),
  V_SUBREV_CO_U32: withCarry('(sub b a)'),
  S_MUL_I32: '(mul a b)',
  S_ABSDIFF_I32: tested('(@abs (sub a b) 0:i1)'),
  V_BCNT_U32_B32: '(add (@ctpop a) b)',
  V_MBCNT_LO_U32_B32: `(add (@ctpop (and a ${field(LANES_BELOW, 0, 32)})) b)`,
  V_MBCNT_HI_U32_B32: `(add (@ctpop (and a ${field(LANES_BELOW, 32, 32)})) b)`,
  ...Object.fromEntries([1, 2, 3, 4].map((count) => [`S_LSHL${count}_ADD_U32`, `(add (shl a ${count}) b)`])),
  'V_MOV_B32_sdwa $a dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1':
    '(or (and b -65281) (and (lshr a 8) 65280))',
  'V_SUB_U32_sdwa $a, sext($b) dst_sel:BYTE_2 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:BYTE_1': `(shl (sext.i32 (sub ${field('a', 24, 8)} ${field('b', 8, 8)})) 16)`,
  'V_XOR_B32_sdwa sext($a), $b dst_sel:DWORD src0_sel:WORD_0 src1_sel:BYTE_2': `(xor (sext.i32 (trunc.i16 a)) (zext.i32 ${field('b', 16, 8)}))`,
  'V_SUB_U32_dpp row_shl:1 bound_ctrl:1': '(sub (select (icmp.eq (and id 15) 15) 0 (at a (and (add id 1) 63))) b)',
  V_PERMLANE16_VAR_B32: '(at a (or (and id 48) (and b 15)))',
  V_PERMLANEX16_VAR_B32: '(at a (or (xor (and id 48) 16) (and b 15)))',
  'V_PERMLANE16_B32 $a, 5, 9': '(at a (or (and id 48) (select (icmp.eq (and id 7) 0) (add 5 (lshr (and id 8) 1)) 0)))',
  'V_PERMLANEX16_B32 $a, 0, -1': '(at a (or (xor (and id 48) 16) (select (icmp.eq (and id 8) 0) 0 15)))',
  'V_PERMLANE64_B32 $a': '(at a (xor id 32))',
  DS_BPERMUTE_B32: '(at b (and (lshr a 2) 63))',
  DS_PERMUTE_B32: '(at b (and (sub id 1) 63))',
  'DS_SWIZZLE_B32 $a offset:0x147e': '(at a (or (and id 32) (xor (or (and id 30) 3) 5)))',
});
define('i64', { 'V_MOV_B64_dpp row_newbcast:3': '(at a (or (and id 48) 3))' });
define('i32 i32 i1', {
  '?_ADDC_U32': withCarry('(add (add a b) c)'),
  '?_SUBB_U32': withCarry('(sub (sub a b) c)'),
  V_SUBBREV_U32: withCarry('(sub (sub b a) c)'),
});
define('i32 i32 i32', {
  V_ADD3_U32: '(add a (add b c))',
  V_LSHL_ADD_U32: '(add (shl a (and b 31)) c)',
  V_ADD_LSHL_U32: '(shl (add a b) (and c 31))',
  V_LSHL_OR_B32: '(or (shl a (and b 31)) c)',
  V_AND_OR_B32: '(or (and a b) c)',
  V_OR3_B32: '(or a (or b c))',
  V_XOR3_B32: '(xor a (xor b c))',
  V_XAD_U32: '(add (xor a b) c)',
  V_BFI_B32: '(xor c (and a (xor b c)))',
  V_ALIGNBIT_B32: '(@fshr a b c)',
  V_ALIGNBYTE_B32: '(@fshr a b (shl c 3))',
  V_PERM_B32: `(vector ${offsets(8).map(permuted).join(' ')})`,
  V_SAD_U8: distances(8),
  V_SAD_U16: distances(16),
  V_SAD_U32: distances(32),
});
define('v2i16 v2i16', {
  S_PACK_LL_B32_B16: halves('0', '0'),
  S_PACK_LH_B32_B16: halves('0', '1'),
  S_PACK_HL_B32_B16: halves('1', '0'),
  S_PACK_HH_B32_B16: halves('1', '1'),
  'V_PK_SUB_I16 op_sel:[1,0] op_sel_hi:[0,0]': '(sub (shuffle.1.0 a a) (shuffle.0.0 b b))',
  'V_SUB_I16 op_sel:[1,0,1]': '(vector (extract.0 b) (sub (extract.1 a) (extract.0 b)))',
});
define('v2i32 v2i32', { 'V_PK_MOV_B32 op_sel:[1,0]': halves('1', '0'), 'V_PK_MOV_B32 op_sel:[0,1]': halves('0', '1') });

const flushed = (value: string, least = 2 ** -126): string =>
  `(select (fcmp.olt (@fabs ${value}) ${least}) (@copysign 0 ${value}) ${value})`;
const unfused = (a: string, b: string, c: string, least?: number): string =>
  flushed(`(fadd ${flushed(`(fmul ${flushed(a, least)} ${flushed(b, least)})`, least)} ${flushed(c, least)})`, least);
const clamped = (value: string): string => `(@minimumnum (@maximumnum ${value} 0) 1)`;
const FLOAT_TESTS =
  'LT olt,EQ oeq,LE ole,GT ogt,LG one,GE oge,O ord,U uno,NGE ult,NLG ueq,NGT ule,NLE ugt,NEQ une,NLT uge';

for (const [type, fractionBits] of Object.entries({ f16: 10, f32: 23, f64: 52, v2f16: 10, v2f32: 23 })) {
  const n = Number(type.slice(-2));
  const named = (
    references: Record<string, string>,
    prefix = type.startsWith('v') ? 'V_PK' : '?',
  ): Record<string, string> =>
    Object.fromEntries(
      Object.entries(references).map(([key, text]) => [
        key.replace(/^\S+/, (names) => names.replace(/\w+/g, `${prefix}_$&_F${n}`)),
        text,
      ]),
    );
  const [min, max] = ['@minimumnum', '@maximumnum'];
  define(
    `${type} ${type}`,
    named({
      ADD: '(fadd a b)',
      SUB: '(fsub a b)',
      SUBREV: '(fsub b a)',
      MUL: '(fmul a b)',
      'MIN,MIN_NUM': `(${min} a b)`,
      'MAX,MAX_NUM': `(${max} a b)`,
      MINIMUM: '(@minimum a b)',
      MAXIMUM: '(@maximum a b)',
    }),
  );
  const least = n === 16 ? 2 ** -14 : undefined;
  const largest = `(${max} a (${max} b c))`;
  define(
    `${type} ${type} ${type}`,
    named({
      'FMA,FMAC': '(@fma a b c)',
      'MAD,MAC': unfused('a', 'b', 'c', least),
      'MIN3,MIN3_NUM': `(${min} a (${min} b c))`,
      'MAX3,MAX3_NUM': largest,
      MINIMUM3: '(@minimum a (@minimum b c))',
      MAXIMUM3: '(@maximum a (@maximum b c))',
      MINMAX: `(${max} (${min} a b) c)`,
      MAXMIN: `(${min} (${max} a b) c)`,
      MINIMUMMAXIMUM: '(@maximum (@minimum a b) c)',
      MAXIMUMMINIMUM: '(@minimum (@maximum a b) c)',
      MED3: `(select (or (fcmp.uno a b) (fcmp.uno c c)) (${min} a (${min} b c)) (${min} (${max} a b) (${min} (${max} a c) (${max} b c))))`,
    }),
  );
  if (type.startsWith('v')) {
    define(
      `${type} ${type}`,
      named({
        'ADD op_sel:[0,1] op_sel_hi:[0,0] neg_lo:[1,0] neg_hi:[0,1]':
          '(fadd (shuffle.0.2 (fneg a) a) (shuffle.1.2 b (fneg b)))',
        'MUL neg_lo:[0,1] neg_hi:[0,1] clamp': clamped('(fmul a (fneg b))'),
      }),
    );
    continue;
  }
  const k = { 16: '0x4200', 32: '0x40400000', 64: '0x4008000000000000' }[n];
  define(
    `${type} ${type}`,
    named({
      [`FMAMK $a, ${k}, $b`]: '(@fma a 3 b)',
      [`FMAAK $a, $b, ${k}`]: '(@fma a b 3)',
      [`MADMK $a, ${k}, $b`]: unfused('a', `3:${type}`, 'b', least),
      [`MADAK $a, $b, ${k}`]: unfused('a', 'b', `3:${type}`, least),
      ...Object.fromEntries(
        FLOAT_TESTS.split(',').map((pair) => [`CMP_${pair.split(' ')[0]}`, `; (fcmp.${pair.split(' ')[1]} a b)`]),
      ),
    }),
  );
  define(`${type} ${type}`, named({ 'ADD -$a, |$b| clamp': clamped('(fsub (@fabs b) a)') }, 'V'));

  const wide = n === 64 ? 'a' : `(fpext.f64 ${n === 32 ? flushed('a') : 'a'})`;
  const rounded = (value: string): string =>
    n === 64 ? value : n === 32 ? flushed(`(fptrunc.f32 ${value})`) : `(fptrunc.f16 ${value})`;
  const turns = `(fmul ${2 * Math.PI} (frem ${n === 64 ? 'a' : '(fpext.f64 a)'} 1))`;
  const isOrdinary = '(@is.fpclass>i1 a 408:i32)';
  const exponent = `(select ${isOrdinary} (exponent a) 0)`;
  define(
    type,
    named({
      TRUNC: '(@trunc a)',
      FLOOR: '(@floor a)',
      CEIL: '(@ceil a)',
      RNDNE: '(@roundeven a)',
      FRACT: `(@minimum (fsub a (@floor a)) ${1 - 2 ** -(fractionBits + 1)})`,
      FREXP_MANT: `(@ldexp a (sub 0 ${exponent}))`,
      FREXP_EXP_I32: exponent,
      FREXP_EXP_I16: `(trunc.i16 ${exponent})`,
      'RCP,RCP_IFLAG,S_RCP': rounded(`(fdiv 1 ${wide})`),
      'RSQ,S_RSQ': rounded(`(fdiv 1 (@sqrt ${wide}))`),
      'SQRT,S_SQRT': rounded(`(@sqrt ${wide})`),
      'EXP,S_EXP': rounded(`(@exp2 ${wide})`),
      'LOG,S_LOG': rounded(`(@log2 ${wide})`),
      SIN: `(fptrunc.${type} (@sin ${turns}))`,
      COS: `(fptrunc.${type} (@cos ${turns}))`,
    }),
  );
  const classes = Array.from({ length: 10 }, (_, bit) => `(shl (zext.i32 (@is.fpclass>i1 a ${1 << bit}:i32)) ${bit})`);
  define(`${type} i32`, { [`V_CMP_CLASS_F${n}`]: `; (icmp.ne (and b ${total(classes)}) 0)` });
  define(`${type} i${Math.min(n, 32)}`, { [`V_LDEXP_F${n}`]: `(@ldexp a ${n === 16 ? '(sext.i32 b)' : 'b'})` });
  for (const m of [16, 32, 64]) {
    define(type, {
      [`?_CVT_I${m}_F${n}`]: `(@fptosi.sat>i${m} a)`,
      [`?_CVT_U${m}_F${n}`]: `(@fptoui.sat>i${m} a)`,
      [`?_CVT_F${m}_F${n}`]: `(${m < n ? 'fptrunc' : 'fpext'}.f${m} a)`,
    });
    define(`i${m}`, { [`?_CVT_F${n}_I${m}`]: `(sitofp.${type} a)`, [`?_CVT_F${n}_U${m}`]: `(uitofp.${type} a)` });
  }
}

const hasZero = '(or (fcmp.oeq a 0) (fcmp.oeq b 0))';
const both = (convert: (value: string) => string): string => `(vector ${convert('a')} ${convert('b')})`;
const nearestBf16 = (value: string): string => {
  const [upper, lower] = [16, 0].map((offset) => field(`(bitcast.i32 ${value})`, offset, 16));
  const roundsUp = `(icmp.ugt (or ${lower} (and ${upper} 1)) 0x8000)`;
  return `(select (fcmp.uno ${value} ${value}) 0x7fc0 (add ${upper} (zext.i16 ${roundsUp})))`;
};
const towardZero = (value: string): string => {
  const nearest = `(fptrunc.f16 ${value})`;
  const isBeyond = `(fcmp.ogt (@fabs (fpext.f32 ${nearest})) (@fabs ${value}))`;
  return `(bitcast.f16 (sub (bitcast.i16 ${nearest}) (zext.i16 ${isBeyond})))`;
};
const fraction = (value: string, scale: number): string => `(@roundeven (fmul (fpext.f64 ${value}) ${scale}))`;
const half = (name: string, index: number): string => `(fpext.f32 (extract.${index} ${name}))`;
const brain = (name: string, index: number): string =>
  `(bitcast.f32 (shl (zext.i32 (extract.${index} (bitcast.v2i16 ${name}))) 16))`;
const dotOf = (lane: typeof half): string =>
  `(@fma ${lane('a', 1)} ${lane('b', 1)} (@fma ${lane('a', 0)} ${lane('b', 0)} c))`;

define(
  'i32',
  Object.fromEntries([0, 1, 2, 3].map((byte) => [`V_CVT_F32_UBYTE${byte}`, `(uitofp.f32 ${field('a', 8 * byte, 8)})`])),
);
define('f32', { V_CVT_FLR_I32_F32: '(@fptosi.sat>i32 (@floor a))' });
define('v2f16', { S_CVT_HI_F32_F16: half('a', 1) });
define('v2f16', { 'V_CMP_CLASS_F16_sdwa $a, 60 src0_sel:WORD_1': '; (@is.fpclass>i1 (extract.1 a) 60:i32)' });
define('f16 f16', { V_PACK_B32_F16: '(vector a b)' });
define('f32 f32', {
  V_MUL_LEGACY_F32: `(select ${hasZero} 0 (fmul a b))`,
  'V_CVT_PKRTZ_F16_F32,S_CVT_PK_RTZ_F16_F32': both(towardZero),
  V_CVT_PK_F16_F32: both((value) => `(fptrunc.f16 ${value})`),
  V_CVT_PK_BF16_F32: both(nearestBf16),
  V_CVT_PKNORM_U16_F32: both((value) => `(@fptoui.sat>i16 ${fraction(value, 65535)})`),
  V_CVT_PKNORM_I16_F32: both((value) => `(@smax (@fptosi.sat>i16 ${fraction(value, 32767)}) -32767)`),
});
define('f32 f32 f32', {
  'V_FMA_LEGACY_F32,V_FMAC_LEGACY_F32': `(select ${hasZero} (fadd 0 c) (@fma a b c))`,
  'V_MAD_LEGACY_F32,V_MAC_LEGACY_F32': `(select ${hasZero} (fadd 0 ${flushed('c')}) ${unfused('a', 'b', 'c')})`,
});
define('f32 i32 i32', {
  V_CVT_PK_U8_F32: `(or (and c ${not('(shl 255 (shl (and b 3) 3))')}) (shl (zext.i32 (@fptoui.sat>i8 (@roundeven a))) (shl (and b 3) 3)))`,
});
define('v2f16 v2f16 f32', { 'V_DOT2_F32_F16,V_DOT2C_F32_F16': dotOf(half), V_DOT2_F32_BF16: dotOf(brain) });
for (const [name, compute] of Object.entries({
  FMA: (...sources: string[]) => `(@fma ${sources.join(' ')})`,
  MAD: unfused,
})) {
  const sum = compute(half('a', 1), '(fneg b)', half('c', 0));
  // Infinity times zero, or times a denormal, tells the kinds of multiply-add apart.
  for (const factor of [0, 1]) {
    const edge = compute('a', `${factor * 2 ** -149}:f32`, 'b');
    const kept = (index: number): string => `(extract.${index} (bitcast.v2f16 b))`;
    define('f32 f32', {
      [`V_${name}_MIX_F32 $a, ${factor}, $b`]: edge,
      [`V_${name}_MIXLO_F16 $a, ${factor}, $b`]: `(vector (fptrunc.f16 ${edge}) ${kept(1)})`,
      [`V_${name}_MIXHI_F16 $a, ${factor}, $b`]: `(vector ${kept(0)} (fptrunc.f16 ${edge}))`,
    });
  }
  const sources = '$a, -$b, $c op_sel:[1,0,0] op_sel_hi:[1,0,1]';
  define('v2f16 f32 v2f16', {
    [`V_${name}_MIX_F32 ${sources}`]: sum,
    [`V_${name}_MIXLO_F16 ${sources}`]: `(vector (fptrunc.f16 ${sum}) (extract.1 c))`,
    [`V_${name}_MIXHI_F16 ${sources} clamp`]: `(vector (extract.0 c) ${clamped(`(fptrunc.f16 ${sum})`)})`,
  });
}
