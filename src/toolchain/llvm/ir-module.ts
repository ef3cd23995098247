/** A module of IR, with the flags that every run of the back end on it shares. */

import { cpuOfTriple, isAmdGpuTriple, parseTargetId } from '../../core/target/target.js';
import { decodeText } from '../../formats/source.js';
import { quote } from '../../support/errors.js';
import { argumentsFor, type BackEnd, disassemble } from './back-end.js';
import {
  CompileError,
  type Ended,
  execute,
  type Output,
  type ProgramOptions,
  runProgram,
  UNKNOWN_CPU,
} from './program.js';
import { STAGES, type StageName } from './stages.js';

export interface IrOptions {
  readonly llc: BackEnd;
  readonly stage: StageName;
  readonly target?: string | undefined;
  readonly features?: string | undefined;
  /** The user's own flags for llc. */
  readonly llcFlags: readonly string[];
}

export class IrModule {
  private plainListing: Promise<Output> | undefined;

  constructor(
    readonly llc: BackEnd,
    /** Bitcode, or IR as the UTF-8 that llc reads. */
    private readonly input: Uint8Array | string,
    readonly cpu: string,
    readonly features: string,
    private readonly flags: readonly string[],
  ) {}

  private checked<Result extends Output>(output: Result): Result {
    const unknownCpu = UNKNOWN_CPU.exec(output.stderr)?.[0];
    if (unknownCpu) throw new CompileError(`llc ${this.llc.version}: ${unknownCpu}`);
    return output;
  }

  async run(flags: readonly string[], options: ProgramOptions = {}): Promise<Output> {
    const args = argumentsFor(this.llc, [...this.flags, ...flags]);
    return this.checked(await runProgram(this.llc.program, args, { input: this.input, ...options }));
  }

  /** As `run`, but once, and however it ends. */
  async execute(flags: readonly string[], env: NodeJS.ProcessEnv): Promise<Ended> {
    const args = argumentsFor(this.llc, [...this.flags, ...flags]);
    return this.checked(await execute([this.llc.program, ...args], { input: this.input, env }));
  }

  /** The back end's own listing. */
  plain(): Promise<Output> {
    this.plainListing ??= this.run([]);
    return this.plainListing;
  }
}

const RESERVED_FLAGS: readonly [RegExp, string][] = [
  [/^mcpu$/, 'use --target, so that the optimizer knows the CPU too'],
  [/^mattr$/, 'use --features, so that the optimizer knows them too'],
  [/^(o|filetype)$/, 'use --output and --filetype'],
  [/^((start|stop)-(before|after)|run-pass|passes|x)$/, 'gcnopt chooses where llc starts and stops'],
  [/^asm-verbose$/, "gcnopt reads its figures from the assembly's comments"],
];

const nameOf = (flag: string): string => /^--?([^=]*)/.exec(flag)?.[1] ?? '';

export function requirePassable(llcFlags: readonly string[]): void {
  for (const flag of llcFlags) {
    const advice = RESERVED_FLAGS.find(([name]) => name.test(nameOf(flag)))?.[1];
    if (advice) throw new CompileError(`${quote(flag)} cannot be passed to llc: ${advice}`);
  }
}

/** Plain bitcode, and bitcode in its wrapper. */
const isBitcode = (bytes: Buffer): boolean => ['4243c0de', 'dec0170b'].includes(bytes.toString('hex', 0, 4));

function textOf(bytes: Buffer): string {
  const text = decodeText(bytes).replace(/^\uFEFF/, '');
  if (text.includes('\0'))
    throw new CompileError(
      'this is neither LLVM IR nor bitcode: it is binary data, or UTF-16 without a byte order mark',
    );
  if (/^(--- \||name: )/m.test(text)) throw new CompileError('this is MIR, not LLVM IR: gcnopt opt takes it');
  return text;
}

/** Left to itself, llc compiles IR that names no triple for the host, and clang any IR. */
function tripleOf(ir: string): string {
  const triple = /^[ \t]*target triple\s*=\s*"([^"]+)"/m.exec(ir)?.[1];
  if (triple && isAmdGpuTriple(triple)) return triple;
  if (triple) throw new CompileError(`this module is for ${quote(triple)}, not for an amdgcn triple`);
  const isShader = /^[ \t]*define [^@\n]*\bamdgpu_(?:[pvghlec]s|cs_chain\w*|gfx\w*)\b/m.test(ir);
  return `amdgcn-amd-${isShader ? 'amdpal' : 'amdhsa'}`;
}

/** Declarations make no code, so neither they count nor a group of attributes that nothing else uses. */
function cpusNamedIn(ir: string): string[] {
  const code = ir.replace(/("[^"\n]*")|;.*|^[ \t]*declare\b.*/gm, '$1');
  const used = new Set(code.match(/#\d+\b(?!\s*=)/g));
  const inUse = code.replace(/\battributes\s+(#\d+)\s*=.*/g, (group, id) => (used.has(id) ? group : ''));
  return [...new Set(Array.from(inUse.matchAll(/"target-cpu"\s*=\s*"([^"]+)"/g), ([, cpu = '']) => cpu))];
}

export async function openIr(bytes: Buffer, options: IrOptions): Promise<IrModule> {
  const { llc, stage } = options;
  const input = isBitcode(bytes) ? bytes : textOf(bytes);
  const ir = typeof input === 'string' ? input : await disassemble(llc, input);
  const given = options.llcFlags.map(nameOf);
  const triple = given.includes('mtriple') ? undefined : tripleOf(ir);
  const named = cpusNamedIn(ir);
  const target = options.target ?? named[0] ?? cpuOfTriple(triple ?? '');
  if (!target) throw new CompileError('the module names no CPU: give one with --target');
  const id = parseTargetId(target);
  // llc obeys a function's own CPU, and labels the output with that of -mcpu.
  const other = named.find((cpu) => parseTargetId(cpu).cpu !== id.cpu);
  if (other)
    throw new CompileError(
      `a function's "target-cpu" is ${quote(other)}, so its code cannot go into an output for ${id.cpu}: make the IR for that CPU`,
    );
  const features = [id.features, options.features].filter(Boolean).join(',');
  const flags = [
    ...STAGES[stage].flags,
    ...(given.some((name) => /^O\d?$/.test(name)) ? [] : ['-O3']),
    ...(triple ? [`-mtriple=${triple}`] : []),
    // A resumed llc that is not told the CPU labels its output gfx700.
    `-mcpu=${id.cpu}`,
    ...(features ? [`-mattr=${features}`] : []),
    ...options.llcFlags,
  ];
  return new IrModule(llc, input, id.cpu, features, flags);
}
