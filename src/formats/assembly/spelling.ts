/** Each generation renames some instructions. The tables keep one name for each, mostly that of gfx9. */
import { findOpcode, type Opcode } from '../../core/target/opcodes.js';

const SIZES: Record<string, string> = {
  b8: 'byte',
  u8: 'ubyte',
  i8: 'sbyte',
  b16: 'short',
  u16: 'ushort',
  i16: 'sshort',
};

const sizeNamed = (size: string): string =>
  SIZES[size] ?? (size === 'b32' ? 'dword' : `dwordx${Number(size.slice(1)) / 32}`);

function atomicNamed(operation: string, kind: string, bits: string): string {
  const isOrdered = operation === 'min' || operation === 'max';
  if (kind === 'f' && !isOrdered) return `${operation}_f${bits}`;
  return `${isOrdered ? kind.replace('i', 's') : ''}${operation}${bits === '64' ? '_x2' : ''}`;
}

const RENAMES: [RegExp, string | ((whole: string, ...parts: string[]) => string)][] = [
  [
    /(?<=^(?:global|flat|scratch|buffer)_(?:load|store)_)(d16_(?:hi_)?)?([bui]\d+)$/,
    (_, half, size = '') => sizeNamed(size) + (half ? `_${half.slice(0, -1)}` : ''),
  ],
  [/(?<=^s_(?:buffer_)?load_)b\d+$/, sizeNamed],
  [
    /(?<=_atomic_)([a-z]+)(?:_num)?_([buif])(32|64)$/,
    (_, name = '', kind = '', bits = '') => atomicNamed(name, kind, bits),
  ],
  [/d16_(hi_)?format_(\w+)$/, 'format_d16_$1$2'],
  [/^ds_load/, 'ds_read'],
  [/^ds_storexchg/, 'ds_wrxchg'],
  [/^ds_store/, 'ds_write'],
  [/_2addr_stride64/, '2st64'],
  [/_2addr/, '2'],
  [
    /^([sv]_(?:add|sub|subrev))_co_ci_u32/,
    (_, stem = '') => `${stem.replace('add', 'addc').replace('sub', 'subb')}_u32`,
  ],
  [/^(v_(?:addc|subb|subbrev)|s_add|s_sub)_co_/, '$1_'],
  [/^([sv]_(?:add|sub|subrev))_nc_(?=[ui]32|u64|i16)/, '$1_'],
  [/^s_(and|or)_not([01])/, (_, logic, which) => `s_${logic}n${Number(which) + 1}`],
  [/^s_ctz_/, 's_ff1_'],
  [/^s_clz_i32_u/, 's_flbit_i32_b'],
  [/^s_cls_/, 's_flbit_'],
  [/^v_ctz_i32_b32/, 'v_ffbl_b32'],
  [/^v_clz_i32_u32/, 'v_ffbh_u32'],
  [/^v_cls_i32/, 'v_ffbh_i32'],
  [/_num_(?=f\d\d$)/, '_'],
  [/_dx9_zero_/, '_legacy_'],
  [/^v_cvt_pk_(rtz|norm)_/, 'v_cvt_pk$1_'],
  [/^v_cvt_floor_/, 'v_cvt_flr_'],
  [/^v_cvt_nearest_/, 'v_cvt_rpi_'],
  [/^v_dot2acc_/, 'v_dot2c_'],
  [/^v_mad_co_/, 'v_mad_'],
  [/^v_(mad|fma|div_fixup)_legacy_(?=[fui]16)/, 'v_$1_'],
  [/^v_mul_lo_i32/, 'v_mul_lo_u32'],
  [/^(v_s?mfmac?_[fi]\d\d_\d+x\d+x\d+)(?:_\d+b)?_(?=f16$|f32$|f64$|i8$)/, '$1'],
  [/^(v_mfma_f32_(?:32x32x8|16x16x16))_bf16$/, '$1bf16_1k'],
  [/^(v_mfma_f32_\d+x\d+x4)_\d+b_bf16$/, '$1bf16_1k'],
];

/** The mnemonic under the tables' name, without the suffix of its encoding. */
export function stemOf(mnemonic: string): string {
  let stem = mnemonic.replace(/(_e32|_e64)?(_dpp|_sdwa)?$/, '');
  for (const [pattern, name] of RENAMES) stem = stem.replace(pattern, name as string);
  return stem;
}

/** The first opcode that the tables know among a stem's variants. */
export function opcodeAmong(stem: string, suffixes: readonly string[]): Opcode | undefined {
  for (const suffix of suffixes) {
    const opcode = findOpcode(stem.toUpperCase() + suffix);
    if (opcode?.isKnown) return opcode;
  }
  return undefined;
}
