/** Physical registers whose reads and writes the passes follow, as bits of `reads` and `writes`. */
export const SCC = 1;
export const VCC = 2;
export const EXEC = 4;
export const MODE = 8;
export const OTHER_REGISTER = 16;

export const REGISTER_BITS = new Map([
  ['scc', SCC],
  ['vcc', VCC],
  ['vcc_lo', VCC],
  ['vcc_hi', VCC],
  ['exec', EXEC],
  ['exec_lo', EXEC],
  ['exec_hi', EXEC],
  ['mode', MODE],
  ['noreg', 0],
  // What is written to it is dropped.
  ['sgpr_null', 0],
  ['sgpr_null64', 0],
]);

/** VGPRs are the units below this, by their numbers. */
export const VGPR_UNITS = 1024;
const FIRST_SPECIAL_UNIT = 2 * VGPR_UNITS;
const MOST_KEPT_NAMES = 16_384;
const unitsByName = new Map<string, readonly number[]>();

function findUnits(name: string): number[] {
  const parts = [...name.matchAll(/([sv])gpr(\d{1,3})/g)];
  if (parts.length > 0) return parts.map(([, file, number]) => Number(number) + (file === 's' ? VGPR_UNITS : 0));
  const bit = REGISTER_BITS.get(name) ?? OTHER_REGISTER;
  return bit ? [FIRST_SPECIAL_UNIT + bit] : [];
}

/** The 32-bit registers that a name covers or lies in. Each bit above is one more unit. */
export function unitsOf(name: string): readonly number[] {
  if (unitsByName.size > MOST_KEPT_NAMES) unitsByName.clear();
  return unitsByName.get(name) ?? (unitsByName.set(name, findUnits(name)).get(name) as number[]);
}

export const vgprNamed = (unit: number): string => `vgpr${unit}`;

export const isHalfRegister = (name: string): boolean => name.endsWith('_lo16') || name.endsWith('_hi16');
