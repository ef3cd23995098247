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
