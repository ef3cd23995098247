/** llc around the optimizer. */
import { run } from './programs.js';

export const STAGES = {
  selected: { flags: [], stop: '-stop-after=finalize-isel', start: '-start-after=finalize-isel' },
  late: { flags: [], stop: '-stop-after=si-shrink-instructions', start: '-start-before=si-shrink-instructions' },
  regbank: { flags: ['-global-isel'], stop: '-stop-after=regbankselect', start: '-start-after=regbankselect' },
  'gisel-late': {
    flags: ['-global-isel'],
    stop: '-stop-after=si-shrink-instructions',
    start: '-start-before=si-shrink-instructions',
  },
};

export function llc(flags, input, program = 'llc-22') {
  const triple = input.includes('target triple') ? [] : ['-mtriple=amdgcn-amd-amdpal'];
  const { status, stdout, stderr } = run(program, [...triple, ...flags, '-o', '-', '-'], { input });
  if (status !== 0)
    throw new Error(
      `${program} ${flags.join(' ')} failed:\n${stderr.match(/.*(error|Bad machine)(.*\n){1,6}/)?.[0] ?? stderr}`,
    );
  return stdout;
}

export const stop = (ir, cpu, stage, extra = [], program = 'llc-22') =>
  llc(['-O3', `-mcpu=${cpu}`, ...STAGES[stage].flags, ...extra, STAGES[stage].stop], ir, program);

export const resume = (mir, cpu, stage, extra = [], program = 'llc-22') =>
  llc(
    ['-O3', `-mcpu=${cpu}`, ...STAGES[stage].flags, ...extra, STAGES[stage].start, '-verify-machineinstrs', '-x=mir'],
    mir,
    program,
  );

/** Throws unless llc's verifier accepts the MIR; returns it as llc prints it. */
export const reprint = (mir, cpu, extra = []) =>
  llc([`-mcpu=${cpu}`, ...extra, '-x=mir', '-run-pass=none', '-verify-machineinstrs'], mir);

export const instructionsOf = (assembly) =>
  (assembly.replace(/\.amdgpu_(pal_)?metadata.*/s, '').match(/^\t[a-z].*/gm) ?? []).map((line) =>
    line.split(';')[0].trim(),
  );
