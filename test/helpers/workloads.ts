/** MIR of any size, for the service's tests and its load benchmark. */
import { readFileSync } from 'node:fs';

/** A kernel as llc wrote it. It names its CPU. */
export const EXAMPLE = readFileSync(new URL('../../examples/brightest.mir', import.meta.url), 'utf8');

/** A function of three instructions a step, in which every step can be rewritten. It names no CPU. */
export function chain(name: string, steps = 1): string {
  const lines = ['%0:sreg_32 = S_MOV_B32 7', '%1:vgpr_32 = COPY $vgpr0', '%2:vgpr_32 = COPY $vgpr1'];
  for (let value = 3; value <= 3 * steps; value += 3)
    lines.push(
      `%${value}:vgpr_32 = V_MUL_LO_U32_e64 %${value - 1}, %0, implicit $exec`,
      `%${value + 1}:vgpr_32 = V_MAX_I32_e64 %${value}, %1, implicit $exec`,
      `%${value + 2}:vgpr_32 = V_MAX_I32_e64 %${value + 1}, %${value - 1}, implicit $exec`,
    );
  lines.push(`S_ENDPGM 0, implicit %${3 * steps + 2}`);
  const body = lines.map((line) => `    ${line}\n`).join('');
  return `---\nname: ${name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1\n${body}...\n`;
}

/** A module of functions of 300 instructions, of about this many bytes. */
export function moduleOf(bytes: number): string {
  const functions = Math.ceil(bytes / chain('f', 100).length);
  return Array.from({ length: functions }, (_, index) => chain(`f${index}`, 100)).join('');
}

/** A request that keeps a thread busy for much longer than any test waits. */
export const endless = () => ({
  target: 'gfx900',
  format: 'mir-text',
  code: moduleOf(24e6),
  passes: Array(64).fill('peephole'),
});

export const toNdjson = (items: readonly object[]): string => items.map((item) => `${JSON.stringify(item)}\n`).join('');
