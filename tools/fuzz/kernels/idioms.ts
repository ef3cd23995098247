/**
 * What generated kernels compute, in the notation of ir.ts. Every result is defined for every input, and shows neither
 * the payload nor the sign of a NaN.
 *
 * `a`, `b` and `c` are values of the idiom's type, or of the type after a colon; `p` and `q` are conditions. `K` and
 * `L` are constants, `S` and `R` shift counts, `N` the width and `M` the width less one. `{x,y}` is either word, and
 * the same position in each such list. After `|` stands what the host computes, where it lacks the operation.
 */
import type { Type } from './ir.js';

export interface Idiom {
  readonly types: readonly Type[];
  readonly text: string;
  /** The CPUs that have it. */
  readonly cpus: RegExp;
}

const group = (types: string, texts: string[], cpus = /./): Idiom[] =>
  texts.map((text) => ({ types: types.split(' '), text, cpus }));

const INTEGERS = 'i8 i16 i32 i64';
const ALL_INTEGERS = `${INTEGERS} v2i16 v4i8 v2i32`;
const FLOATS = 'f16 f32 f64';
const ALL_FLOATS = `${FLOATS} v2f16 v2f32`;
const PREDICATE = 'icmp.{eq,ne,ult,ule,ugt,uge,slt,sle,sgt,sge}';
const FLOAT_PREDICATE = 'fcmp.{oeq,one,olt,ole,ogt,oge,ord,uno,ueq,une,ult,ule,ugt,uge}';

export const CONDITIONS: Idiom[] = [
  ...group(INTEGERS, [
    `(${PREDICATE} a b)`,
    `(${PREDICATE} a K)`,
    '(icmp.{eq,ne} (and a {K,1,L,4}) 0)',
    '(icmp.{eq,ne} (and a (shl 1 (and b M))) 0)',
    '({and,or} (icmp.{sgt,ult} a K) (icmp.{slt,ugt} a L))',
    '({and,or,and,or} (icmp.{ult,ult,sgt,sgt} a c) (icmp.{ult,ult,sgt,sgt} b c))',
    '(or (icmp.eq a K) (icmp.eq a L))',
    '(icmp.ult (add a b) a)',
    '(icmp.{eq,ne} (select p K L) K)',
    '({and,or,xor} p q)',
    '({and,or,xor} p (xor q 1))',
  ]),
  ...group(FLOATS, [
    `(${FLOAT_PREDICATE} a b)`,
    `(${FLOAT_PREDICATE} a K)`,
    `(${FLOAT_PREDICATE} (@fabs a) {b,Infinity,K})`,
    '({or,and} (fcmp.{uno,ord} a a) (fcmp.{oeq,une} (@fabs a) Infinity))',
    '({or,and} (@is.fpclass>i1 a {3,516,96,144,504}:i32) (@is.fpclass>i1 a {60,263,960}:i32))',
  ]),
];

const dot = (count: number, bits: number, widen: string): string => {
  const element = (name: string, index: number): string =>
    `(${widen}.i32 (trunc.i${bits} (lshr ${name} ${index * bits})))`;
  return Array.from({ length: count }, (_, index) => `(mul ${element('a', index)} ${element('b', index)})`).reduce(
    (sum, product) => `(add ${sum} ${product})`,
    'c',
  );
};

const byteOf = (word: string, index: number): string => `(and (lshr ${word} ${8 * index}) 255)`;
const joined = (part: (index: number) => string): string =>
  [0, 1, 2, 3].map(part).reduce((word, each) => `(or ${word} ${each})`);
const bytewise = (byte: (index: number) => string): string =>
  joined((index) => `(shl (and ${byte(index)} 255) ${8 * index})`);
const smallHalf = (index: number): string => `({sitofp,uitofp}.f16 (trunc.i8 (lshr a ${8 * index})))`;
const nibbleHalf = (offset: number): string => `(sitofp.f16 (add (trunc.i16 (and (lshr a ${offset}) 15)) {-8,0,-7}))`;

/** Work on the parts of words, as quantized kernels do it. */
const PARTS_OF_WORDS: Idiom[] = [
  ...group('v4i8', [
    `({sext,zext,sext}.v4i8 (${PREDICATE} a {b,b,K}))`,
    '({sext,zext}.v4i8 (icmp.{ne,ne,eq} (and a {K,4,-128}) 0))',
    '({add,sub,@ssub.sat,@usub.sat,@sadd.sat} (and a {15,63,127,-1}) {8,32,K,(and b 7),(and b 127)})',
    '(@ssub.sat (xor a (sext.v4i8 (icmp.ne (and b 4) 0))) (sext.v4i8 (icmp.ne (and b 4) 0)))',
  ]),
  ...group('i32', [
    bytewise((index) => `({add,sub,@umin,@umax} ${byteOf('a', index)} ${byteOf('b', index)})`),
    bytewise((index) => `(sub 0 (and (lshr a (add {0,4,13} ${index})) 1))`),
    bytewise((index) => `(trunc.i32 (lshr b:i64 (zext.i64 (shl (and ${byteOf('a', index)} 7) 3))))`),
    `(or (and b {252645135,0}) ${joined((index) => `(shl (and (lshr a (add {0,16,5} ${index})) 1) ${8 * index + 4})`)})`,
    `(vector ${smallHalf(0)} ${smallHalf(3)})`,
    `(vector ${nibbleHalf(4)} ${nibbleHalf(20)})`,
    `(mul ${dot(4, 8, 'sext').replace(' c ', ' 0 ')} (ashr c {24,16,4}))`,
  ]),
];

/** The host has no bf16. These integers are exact as an f32, whose upper half is then rounded to the nearest even. */
function asBf16(integer: string): string {
  const word = `(bitcast.i32 (sitofp.f32 ${integer}))`;
  const rounded = `(trunc.i16 (lshr (add (add ${word} 32767) (and (lshr ${word} 16) 1)) 16))`;
  return `(bitcast.i16 (sitofp.bf16 ${integer})) | ${rounded}`;
}

/** Some fit the eight bits of a bf16, and some just do not. */
const TO_BF16 = group(
  'i32',
  [
    '({sext,zext}.i32 (trunc.i8 (lshr a {0,8,24})))',
    '(add (and (lshr a {0,4,12}) {15,255,511,255,511}) {-8,1,-256,3,-254})',
    '(ashr a {24,23,22,16})',
  ].map(asBf16),
);

const sumOfProduct = '(add (mul (zext.i64 a:i32) (zext.i64 b:i32)) c)';

/** Carries through both words of 64 bits, and logic on one of them. */
const WIDE_WORDS = group('i64', [
  '({add,sub,add} (add a b) ({zext,zext,sext}.i64 p))',
  '(add (add a (zext.i64 p)) b)',
  '(lshr ({add,sub} a (or (shl b 32) (zext.i64 p))) {32,7,0})',
  `(add (lshr ${sumOfProduct} {0,32,63}) (zext.i64 (icmp.ult ${sumOfProduct} c)))`,
  `(select (icmp.{ult,uge,ule} ${sumOfProduct} {c,c,c,a}) a {b,${sumOfProduct}})`,
  `(trunc.i32 (xor ${sumOfProduct} (lshr ${sumOfProduct} 32)))`,
  '({or,xor,and} a ({shl,lshr} b 32))',
  '(and a (or b {4294967295,-4294967296}))',
]);

const ASSEMBLY: Idiom[] = [
  ...group('i32', [
    '(asm.v_{and_b32,xor_b32,min_u32,max_i32} a b) | ({and,xor,@umin,@smax} a b)',
    '(asm.v_bfi_b32 a b c) | (or (and a b) (and c (xor a -1)))',
  ]),
  ...group('f32', ['(asm.v_{add,mul}_f32 a b) | ({fadd,fmul} a b)']),
];

/** Floats keep even a uniform start in VGPRs, so llc makes a waterfall loop. The formats are GCN's and RDNA's. */
export const WINDOWS = (
  [
    [0x27000, /gfx9/],
    [0x31027000, /gfx1/],
  ] as const
).flatMap(([format, cpus]) =>
  group('i32', [`(window (fptoui.i32 (fmul (uitofp.f32 (and a 63)) 0.5)) (and b 63) ${format})`], cpus),
);

export const VALUES: Idiom[] = [
  ...PARTS_OF_WORDS,
  ...TO_BF16,
  ...WIDE_WORDS,
  ...ASSEMBLY,
  ...group(ALL_INTEGERS, [
    '({add,sub,mul,and,or,xor} a b)',
    '({add,mul,and,or,xor} a K)',
    '(sub K a)',
    '({shl,lshr,ashr} a (and b M))',
    '({shl,lshr,ashr} a S)',
    '(@{smin,smax,umin,umax} a {b,K,b})',
    '(@{smin,smax,umin,umax} (@{smin,smax,umin,umax} a b) c)',
    '(@{smin,smax,umin,umax} (@{smax,smin,umax,umin} a {K,b,K}) {L,c,L})',
    '(@{uadd,usub,sadd,ssub}.sat a b)',
    '(@abs {a,(sub a b)} 0:i1)',
    '(add (mul a {b,K}) c)',
    '({add,or,xor} ({add,or,xor,and,xor} a b) {c,K})',
    '({add,or} (shl a S) b)',
    '(shl (add a {b,K}) S)',
    '({and,or,xor} a (xor b -1))',
    '(xor ({and,or,xor} a b) -1)',
    '(or (and a c) (and b (xor c -1)))',
    '(xor (and (xor a b) K) b)',
    '(select p a {b,K,0})',
  ]),
  ...group(INTEGERS, [
    '(and (lshr a S) {1,3,15,127,K})',
    '({ashr,lshr} (shl a S) R)',
    '(@{ctpop,bitreverse} a)',
    '(@{ctlz,cttz} a 0:i1)',
    '(@{fshl,fshr} a {b,a,b} {c,S,S,c,S})',
    '(select p K L)',
    '({add,sub} a ({zext,sext,zext}.iN p))',
    '(select p ({add,or,xor,and} a b) a)',
    '({udiv,urem,sdiv,srem} a {3,7,10,16,100})',
    // The flags hold only where the result is used, and the same sum without them is used elsewhere.
    '(select (icmp.ult a 100) (add.nuw.nsw a 16) (xor (add a 16) b))',
    '(select (icmp.uge a b) (sub.nuw a b) (lshr (sub a b) 1))',
    '(select (icmp.eq (and a b) 0) (or.disjoint a b) (add (or a b) c))',
    '(select (icmp.ult a 16) (shl.nuw.nsw a 2) (lshr (shl a 2) 2))',
  ]),
  ...group('i8 i16 i32', [
    '({udiv,urem,sdiv,srem} a (or (lshr b 1) 1))',
    '({zext,sext}.i64 a)',
    '(add ({zext,sext}.i64 ({add,add,shl} a {K,b,S})) b:i64)',
    '(trunc.iN ({lshr,ashr} a:i64 {0,8,16,32,40}))',
    '({sitofp,uitofp}.{f32,f64,f16} a)',
  ]),
  ...group('i8 i16', ['({add,mul,or,sub,xor} ({zext,sext}.i32 a) b:i32)', '(trunc.iN (lshr a:i32 {0,8,16,24}))']),
  ...group('i16 i32 i64', ['(@bswap a)']),
  ...group('i32', [
    '({add,mul,xor,sub,or} (and (lshr a {0,8,16,24}) {255,255,65535}) b)',
    '({add,mul,@smax} (ashr (shl a {0,8,16,24}) {24,24,16}) b)',
    '(or (shl (and a {255,65535}) {8,16,24}) (and (lshr b {0,8,16}) {255,65535,65280}))',
    '(or (and a {4278255360,4294901760,255}) (and b {16711935,65535,4294967040}))',
    '(add (mul (and a {16777215,65535,255}) (and b {16777215,65535,255,4095})) c)',
    '(add (mul (ashr a {8,16}) (ashr b {8,16})) c)',
    '(trunc.i32 (lshr (mul ({zext,sext}.i64 a) ({zext,sext}.i64 b)) 32))',
    '(add (mul ({zext,sext}.i64 a) ({zext,sext}.i64 {b,b,K})) c:i64)',
    '(or (shl (zext.i64 a) 32) (zext.i64 b))',
    '(uitofp.f32 (and (lshr a {0,8,16,24}) 255))',
    '(add (@ctpop a) b)',
    '(bitcast.{v2i16,v4i8} a)',
    '({add,mul,shl,xor} id {K,L,S,a})',
    '(add (sub (@umax a b) (@umin a b)) c)',
    dot(4, 8, '{zext,sext}'),
    dot(2, 16, '{zext,sext}'),
    `(add ${dot(4, 8, '{zext,sext}')} ${dot(4, 8, '{zext,sext}').replaceAll(' a ', ' c ')})`,
    '(@amdgcn.alignbyte a b c) | (@fshr a b (shl c 3))',
  ]),
  ...group('i64', ['({sitofp,uitofp}.{f32,f64,f64} a)', '(bitcast.v2i32 a)']),
  ...group('v2i16 v4i8', ['(bitcast.i32 a)']),
  ...group('v4i8', ['(shuffle.{3.2.1.0,0.4.1.5,1.2.3.4,7.0.0.2} a b)', '(extract.{0,1,2,3} a)']),
  ...group('v2i16 v2i32 v2f16 v2f32', ['(shuffle.{1.0,0.0,1.1,0.2,1.3,1.2} a b)', '(extract.{0,1} a)']),
  ...group('i16 i32 f16 f32', ['(vector a {b,b,K})']),
  ...group('v2i16', ['({add,mul,sub} a (shuffle.{1.0,0.0,1.1,1.0} b b))']),
  ...group(ALL_FLOATS, [
    '({fadd,fsub,fmul} a {b,K})',
    '({fadd,fsub,fmul} ({fneg,@fabs} a) b)',
    '(fneg ({fmul,fadd,@copysign} a {b,b,K}))',
    '(@fma {a,(fneg a),a} {b,K,b,b} {c,c,L,(fneg c),c})',
    '(@{minimumnum,maximumnum,minimum,maximum} a {b,K,b})',
    '(@{minimumnum,maximumnum} (@{minimumnum,maximumnum,maximumnum} a b) c)',
    '(@minimumnum (@maximumnum (fadd a b) {0,-1,0.5}) {1,2})',
    '(select p {a,(fneg a)} {b,K,(@fabs b)})',
  ]),
  ...group(FLOATS, [
    '(@{floor,ceil,trunc,roundeven} a)',
    '(select (fcmp.{olt,ogt,ule,oge} a b) a b)',
    '(@{fptosi,fptoui}.sat>{i32,i16,i64} a)',
    '(@ldexp a (ashr b:i32 27))',
  ]),
  ...group('f32 f64', ['(fdiv a b)', '(@sqrt a)']),
  ...group('f32', [
    '(vector (fdiv a c) (fdiv {b,(fneg b),K} c))',
    '(vector (fptrunc.f16 a) (fptrunc.f16 {b,(fneg b)}))',
  ]),
  ...group('v2f16', ['({fadd,fmul,fsub} (fpext.v2f32 a) {b:v2f32,(fpext.v2f32 b)})']),
  ...group('v2f16 v2f32', ['({fadd,fmul} a (shuffle.{1.0,0.0,1.1} b b))']),
  ...group('f16', [
    '(fpext.f32 a)',
    '(vector (@floor a) ({fadd,fsub,fmul} b c))',
    '({fadd,fmul,fsub} (fpext.f32 a) b:f32)',
    '(@fma (fpext.f32 a) (fpext.f32 {b,(fneg b),(extract.1 b:v2f16)}) {c:f32,(fpext.f32 c)})',
    '(fptrunc.f16 (@fma (fpext.f32 a) b:f32 c:f32))',
  ]),
  ...group('f32', ['({fptrunc.f16,fpext.f64} a)', '(bitcast.i32 (select (fcmp.ord a a) a 0))']),
  ...group('f64', ['(fptrunc.f32 a)']),
];

/** `V` is the wave size. */
const inWave = (lane: string): string => `(or (and id -V) (and ${lane} (sub V 1)))`;
const dpp = (control: string): string => `(@amdgcn.update.dpp b a ${control} 15 15 1:i1)`;
const LANE = '(@amdgcn.mbcnt.hi -1 (@amdgcn.mbcnt.lo -1 0))';

/** `X` is `a` from the neighbouring lane, moved as a word that `toWord` and `fromWord` make and undo. */
const fedByShuffle = (type: Type, toWord: string, fromWord: string, texts: string[]): Idiom[] => {
  const sides = [`(@amdgcn.ds.bpermute (shl (xor ${LANE} 1) 2) ${toWord})`, `(at ${toWord} (xor id 1))`];
  const withMoved = (text: string): string =>
    sides.map((moved) => text.replaceAll('X', fromWord.replace('W', moved))).join(' | ');
  return group(type, texts.map(withMoved));
};

const INTEGER_USERS = [
  '({add,sub,mul,and,or,xor,@smin,@smax,@umin,@umax,@uadd.sat,@usub.sat} X b)',
  '({sub,@usub.sat} b X)',
  '({shl,lshr,ashr} X (and b M))',
  '({shl,lshr,ashr} b (and X M))',
  '(xor (xor X {b,0}) -1)',
  '(select p {X,b} {b,X})',
  `(${PREDICATE} X b)`,
  '({sitofp,uitofp}.{f32,f32,f16} X)',
];
const FLOAT_USERS = [
  '({fadd,fsub,fmul,@minimumnum,@maximumnum} {X,(fneg X),(@fabs X)} b)',
  '(fsub b X)',
  '(@fma {X,b} b {c,X})',
  '(@{floor,ceil,trunc,roundeven} X)',
  '(@{fptosi,fptoui}.sat>{i32,i32,i16} X)',
  `(${FLOAT_PREDICATE} X b)`,
];

/** A shuffle as each source of the instructions that can take DPP. */
const SHUFFLED_SOURCES: Idiom[] = [
  ...fedByShuffle('i32', 'a', 'W', [
    ...INTEGER_USERS,
    '(mul ({lshr,ashr} (shl X 8) 8) ({lshr,ashr} (shl b 8) 8))',
    '(@{ctlz,cttz} X 0:i1)',
    '(@{bitreverse,ctpop} X)',
    '(uitofp.f32 (and (lshr X {0,8,16,24}) 255))',
    '(sub (zext.i64 {X,b}) (zext.i64 {b,X}))',
    '(add (add X b) c)',
  ]),
  ...group('i32', [
    `(add b (@amdgcn.ds.bpermute (shl (xor ${LANE} {1,2,8}) 2) (asm.v_xor_b32 a b))) | (add b (at (xor a b) (xor id {1,2,8})))`,
    `(asm.v_max_i32 b (@amdgcn.ds.bpermute (shl (xor ${LANE} {1,4}) 2) a)) | (@smax b (at a (xor id {1,4})))`,
  ]),
  ...fedByShuffle('i16', '(zext.i32 a)', '(trunc.i16 W)', INTEGER_USERS),
  ...fedByShuffle('f32', '(bitcast.i32 a)', '(bitcast.f32 W)', [
    ...FLOAT_USERS,
    '(fptrunc.f16 X)',
    '(@ldexp X (ashr b:i32 27))',
  ]),
  ...fedByShuffle('f16', '(zext.i32 (bitcast.i16 a))', '(bitcast.f16 (trunc.i16 W))', [
    ...FLOAT_USERS,
    '(fpext.f32 X)',
  ]),
];

/** These give 0 for a lane that is off, so they may stand in a branch. The host's side follows AMD's pseudocode. */
export const SHUFFLES: Idiom[] = [
  ...group('i32', [
    '(@amdgcn.ds.bpermute (shl (or (and id 32) (and b 31)) 2) a) | (at a (or (and id 32) (and b 31)))',
    `(@amdgcn.ds.bpermute (shl (xor ${LANE} {1,2,3,4,7,8,15,16}) 2) a) | (at a (xor id {1,2,3,4,7,8,15,16}))`,
    '(@amdgcn.ds.bpermute (xor (shl id 2) {4,8,16,32,64}) a) | (at a (xor id {1,2,4,8,16}))',
    '(@amdgcn.ds.swizzle a {1055,16415,120,32795}) | (at a {(xor id 1),(xor id 16),(or (and id 56) 3),(xor id 3)})',
    `({add,xor,@umax} c ${dpp('{177,78,320,321,296}')}) | ({add,xor,@umax} c (at a (xor id {1,2,15,7,8})))`,
    `${dpp('{273,276}')} | (select (icmp.uge (and id 15) {1,4}) (at a (and (sub id {1,4}) 63)) 0)`,
    `${dpp('{257,258}')} | (select (icmp.ult (and id 15) {15,14}) (at a (and (add id {1,2}) 63)) 0)`,
    `${dpp('{289,291}')} | (at a (or (and id 48) (and (sub id {1,3}) 15)))`,
    `(add ${LANE} a) | (add (and id (sub V 1)) a)`,
  ]),
  ...SHUFFLED_SOURCES,
];

/** These need every item to take part. */
export const EXCHANGES: Idiom[] = [
  ...group(`${ALL_INTEGERS} ${ALL_FLOATS}`, ['(at a (and {b:i32,(add id 1),(xor id 33)} 63))']),
  ...group('i32', [
    `(@amdgcn.readfirstlane a) | (at a ${inWave('0')})`,
    `(@amdgcn.readlane a S) | (at a ${inWave('S')})`,
    `(trunc.i1 (lshr (@amdgcn.ballot>iV p) {0,5,31})) | (at p ${inWave('{0,5,31}')})`,
    '(@amdgcn.ds.permute (shl (xor id {1,5,30}) 2) a) | (at a (xor id {1,5,30}))',
    '(@amdgcn.update.dpp b a 273 5 14 0:i1) | (select (and (icmp.eq (and id 16) 0) (icmp.uge (and id 15) 4)) (at a (and (sub id 1) 63)) b)',
  ]),
  ...group(
    'i32',
    [
      '(@amdgcn.update.dpp b a 312 15 15 0:i1) | (select (icmp.eq id 0) b (at a (and (sub id 1) 63)))',
      '(@amdgcn.update.dpp b a 322 10 15 0:i1) | (select (icmp.eq (and id 16) 0) b (at a (or (and id 32) 15)))',
      '(@amdgcn.update.dpp b a 323 12 15 0:i1) | (select (icmp.ult id 32) b (at a 31))',
    ],
    /gfx9/,
  ),
  ...group(
    'i32',
    [
      '(@amdgcn.permlane{16,x16} b a 0x89abcdef 0x01234567 0:i1 0:i1) | (at a (xor id {15,31}))',
      `${dpp('{339,357}')} | (at a {(or (and id 48) 3),(xor id 5)})`,
    ],
    /gfx1/,
  ),
  ...group('i32', ['(@amdgcn.permlane64 a) | (at a (xor id (and (sub V 1) 32)))'], /gfx1[12]/),
];
