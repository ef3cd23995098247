/** The first one is shown when the page opens. */
export const EXAMPLES = [
  { file: 'brightest.mir', target: 'gfx1100', title: 'A whole kernel (MIR from llc)' },
  { file: 'nibbles.mir', target: 'gfx942', title: "A quantized loop's bytes as whole words (MIR)" },
  { file: 'class-tests.json', target: 'gfx1030', title: 'Class tests merged (DAG)' },
  { file: 'global-offset.json', target: 'gfx900', title: 'A constant into the offset field (DAG)' },
  { file: 'max3.mir', target: 'gfx1030', title: 'Minimums and maximums of three (MIR)' },
  { file: 'uniform-select.mir', target: 'gfx900', title: 'A uniform select on the scalar unit (MIR)' },
  { file: 'immediates.mir', target: 'gfx1030', title: 'Constants folded into their users (MIR)' },
] as const;
