/** A job of clang or lld that makes device code, cut in two before its code generator, and that generator's flags for llc. */
import { join } from 'node:path';
import { LLC_NAMES } from '../llvm/back-end.js';
import type { Command } from '../llvm/program.js';
import { isBitcodeFile, joinedValuesOf, levelOf, outputOf, valuesOf } from './jobs.js';

export interface CodeGenerator {
  readonly writeBitcode: Command;
  readonly bitcode: string;
  /** The compiler's own code for that bitcode. */
  readonly writeListing: Command;
  readonly listing: string;
  readonly target: string | undefined;
  readonly features: string;
  readonly llcFlags: readonly string[];
  readonly filetype: 'asm' | 'obj';
  /** Where llc's code goes, and the command that then finishes the job. */
  readonly output: string;
  readonly link?: Command;
  /** Finishes the job with the compiler's own code. */
  readonly alone: Command;
}

function without(job: Command, flagsWithValues: readonly string[]): Command {
  const [program, ...args] = job;
  return [
    program,
    ...args.filter((arg, index) => ![arg, args[index - 1]].some((each = '') => flagsWithValues.includes(each))),
  ];
}

export function generatorOfClang(job: Command, scratch: string): CodeGenerator {
  const [bitcode, listing] = [join(scratch, 'unit.bc'), join(scratch, 'unit.s')];
  const writing = ([program, ...args]: Command, action: readonly string[], output: string): Command => [
    program,
    ...args
      .flatMap((arg) => (arg === '-emit-obj' || arg === '-S' ? action : arg))
      .filter((arg) => arg !== '-fno-verbose-asm'),
    ...['-o', output],
  ];
  const [program, ...args] = without(job, ['-mlink-builtin-bitcode', '-mlink-bitcode-file', '-dependency-file', '-o']);
  const backEnd: Command = [
    program,
    ...args.slice(0, args.lastIndexOf('-x')),
    '-disable-llvm-passes',
    '-x',
    'ir',
    bitcode,
  ];
  const output = outputOf(job) ?? '-';
  return {
    writeBitcode: writing(without(job, ['-o']), ['-emit-llvm-bc', '-emit-llvm-uselists'], bitcode),
    writeListing: writing(backEnd, ['-S'], listing),
    bitcode,
    listing,
    target: valuesOf(job, '-target-cpu').at(-1),
    features: valuesOf(job, '-target-feature').join(','),
    llcFlags: [
      `-O${levelOf(job)}`,
      ...valuesOf(job, '-mrelocation-model').map((model) => `-relocation-model=${model}`),
      ...new Set(job.flatMap((arg) => LLC_NAMES.get(arg) ?? [])),
      ...valuesOf(job, '-mllvm'),
    ],
    filetype: job.includes('-S') ? 'asm' : 'obj',
    output,
    alone: [...backEnd, '-o', output],
  };
}

export function generatorOfLld(job: Command, scratch: string): CodeGenerator {
  const [bitcode, output] = [join(scratch, 'unit.bc'), join(scratch, 'unit.o')];
  const options = joinedValuesOf(job, '-plugin-opt=');
  const levels = [...options.filter((option) => /^O\d$/.test(option)), ...joinedValuesOf(job, '--lto-CG')];
  const whole: Command = [...without(job, ['-o']), '--lto-partitions=1'];
  // An archive of device code holds bitcode too, which is all in the one module by now.
  const [program, ...rest] = job.filter((arg) => !isBitcodeFile(arg) && !arg.endsWith('.a')) as [string, ...string[]];
  return {
    writeBitcode: [...whole, '--lto-emit-llvm', '-o', bitcode],
    writeListing: [...whole, '--lto-emit-asm', '-o', join(scratch, 'unit')],
    bitcode,
    listing: join(scratch, 'unit.lto.s'),
    target: joinedValuesOf(job, '-plugin-opt=mcpu=').at(-1),
    features: joinedValuesOf(job, '-plugin-opt=-mattr=').join(','),
    llcFlags: [
      `-${levels.at(-1) ?? 'O2'}`,
      ...['-relocation-model=pic', '-function-sections', '-data-sections'],
      ...options.filter((option) => option.startsWith('-') && !option.startsWith('-mattr=')),
      ...[...valuesOf(job, '-mllvm'), ...joinedValuesOf(job, '-mllvm=')],
    ],
    filetype: 'obj',
    output,
    link: [program, ...rest, output],
    alone: job,
  };
}
