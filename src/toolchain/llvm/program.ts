/** Runs programs, and tells a fault that lasts from one that may pass. Only the first may decide what code is made. */
import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Failure } from '../../support/errors.js';
import { fromBytes, spawnable } from './bytes.js';

/** A program and its arguments. */
export type Command = readonly [string, ...string[]];

/** An exit status, or the signal that ended the program. */
export type Ending = number | NodeJS.Signals;

/** A lasting fault of an input, a flag or one of LLVM's programs. */
export class CompileError extends Failure {
  /** Of a program that ran and failed. */
  declare readonly status?: number;
  declare readonly stderr?: string;
}

/** A program was killed, hung, or lacked memory or disk space. It fails the command. */
export class PassingFault extends Failure {}

/** This process was asked to end. It does so by the same signal, once it has cleaned up. */
export class Stopped extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(`stopped by ${signal}`);
  }
}

export interface ProgramOptions {
  readonly input?: Uint8Array | string | undefined;
  readonly cwd?: string | undefined;
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly timeoutMs?: number | undefined;
  /** By default, the output is collected. */
  readonly stdio?: StdioOptions;
}

export interface Output {
  readonly stdout: Buffer;
  readonly stderr: string;
}

export interface Ended extends Output {
  readonly ending: Ending;
}

export function locate(program: string): string | undefined {
  const folders = program.includes('/') ? [''] : (process.env.PATH ?? '').split(delimiter);
  const isFile = (path: string): boolean => {
    try {
      return statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return folders.map((folder) => resolve(folder, program)).find(isFile);
}

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const running = new Set<ChildProcess>();
let stopped: Stopped | undefined;

function passOn(signal: NodeJS.Signals): void {
  stopped = new Stopped(signal);
  for (const child of running) child.kill(signal);
}

/** While no program runs, a signal ends this process at once, even in the middle of a computation. */
async function endingOf(child: ChildProcess): Promise<Ending> {
  if (running.size === 0) for (const signal of STOP_SIGNALS) process.on(signal, passOn);
  running.add(child);
  try {
    const [status, signal] = await once(child, 'exit');
    if (stopped) throw stopped;
    return status ?? signal;
  } finally {
    running.delete(child);
    if (running.size === 0) for (const signal of STOP_SIGNALS) process.off(signal, passOn);
  }
}

/** Runs a program once, without a shell, however it ends. */
export async function execute(command: Command, options: ProgramOptions = {}): Promise<Ended> {
  const { input, cwd, timeoutMs = 0, stdio } = options;
  if (stopped) throw stopped;
  // Without symbols a crash report takes milliseconds, not seconds.
  const env = { ...process.env, ...(!stdio && { LLVM_DISABLE_SYMBOLIZATION: '1' }), ...options.env };
  const [program = '', ...args] = spawnable(command, env);
  try {
    const child = spawn(program, args, { cwd, env, stdio, timeout: Math.ceil(timeoutMs), killSignal: 'SIGKILL' });
    // A program that fails early closes the pipe; its exit status tells why.
    child.stdin?.on('error', () => {}).end(input);
    const all = (stream: ChildProcess['stdout']) => (stream ? buffer(stream) : Buffer.alloc(0));
    const [ending, stdout, stderr] = await Promise.all([endingOf(child), all(child.stdout), all(child.stderr)]);
    if (child.killed) throw new PassingFault(`${basename(command[0])}: no result in time, so it was ended`);
    return { ending, stdout, stderr: fromBytes(stderr) };
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const Kind = ['ENOENT', 'ENOTDIR', 'EACCES'].includes(code ?? '') ? CompileError : PassingFault;
    throw new Kind(`cannot run ${command[0]}: ${code === 'ENOENT' ? 'there is no such program' : code}`);
  }
}

/** llc only warns of this, and goes on to crash or to write code for no real GPU. */
export const UNKNOWN_CPU = /'[^'\n]*' is not a recognized processor/;

const LONGEST_CAUSE = 300;
const OWN_SIGNALS: readonly Ending[] = ['SIGSEGV', 'SIGABRT', 'SIGILL', 'SIGTRAP', 'SIGFPE'];
const SHORTAGE =
  /out of memory|Cannot allocate memory|memory exhausted|No space left|quota exceeded|Too many open files|\bKilled\b|IO failure/;

/** LLVM buries the cause of a failure among dumps of the function and of its own stack. */
function causeIn(stderr: string): string | undefined {
  const crashedPass = [...stderr.matchAll(/Running pass '([^']*)'/g)].at(-1)?.[1];
  const cause =
    UNKNOWN_CPU.exec(stderr)?.[0] ??
    /Bad machine code: [^*\n]*/.exec(stderr)?.[0] ??
    /^.*\berror\b.*/im.exec(stderr)?.[0] ??
    (crashedPass ? `crashed in the pass '${crashedPass}'` : /\S.*/.exec(stderr)?.[0]);
  return cause?.trim().slice(0, LONGEST_CAUSE);
}

/** Of a program that has failed. */
export function errorOf(program: string, { ending, stderr }: Ended): CompileError | PassingFault {
  const name = basename(program);
  // A shell reports a signal as a status above 128.
  const wasKilled = typeof ending === 'string' ? !OWN_SIGNALS.includes(ending) : [130, 137, 143].includes(ending);
  const cause = (!wasKilled && causeIn(stderr.replaceAll(program, name))) || `ended with ${ending}`;
  const message = `${name}: ${cause.replace(/^(\S+: )?error: (?:\S+: (?=<stdin>))?/, '')}`;
  if (wasKilled || SHORTAGE.test(stderr)) return new PassingFault(message);
  return Object.assign(new CompileError(message), { status: typeof ending === 'number' ? ending : undefined, stderr });
}

/** For a program that may run twice. Its failure is believed only when it comes again. */
export async function runProgram(
  program: string,
  args: readonly string[],
  options: ProgramOptions = {},
): Promise<Output> {
  const errors: Failure[] = [];
  while (errors.length < 2) {
    const ended = await execute([program, ...args], options);
    if (ended.ending === 0) return ended;
    errors.push(errorOf(program, ended));
  }
  throw errors.find((error) => error instanceof PassingFault) ?? errors[1];
}

/** For a `catch`: gives a lasting fault as a value, and throws any other. */
export function lasting(error: unknown): CompileError {
  if (error instanceof CompileError) return error;
  throw error;
}
