/** Runs LLVM's programs, without a shell. */
import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { buffer, text } from 'node:stream/consumers';

/** A fault of an input, a flag or one of LLVM's programs. The message is for the user. */
export class CompileError extends Error {}

export interface RunOptions {
  readonly input?: Uint8Array | string | undefined;
  readonly cwd?: string | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface Output {
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** llc only warns of this, and goes on to crash or to write code for no real GPU. */
export const UNKNOWN_CPU = /'[^'\n]*' is not a recognized processor/;

const LONGEST_CAUSE = 300;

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

export async function runProgram(program: string, args: readonly string[], options: RunOptions = {}): Promise<Output> {
  const name = basename(program);
  // Without symbols a crash report takes milliseconds, not seconds.
  const env = { ...process.env, LLVM_DISABLE_SYMBOLIZATION: '1' };
  const child = spawn(program, args, { cwd: options.cwd, env, argv0: name });
  const timer =
    options.timeoutMs === undefined ? undefined : setTimeout(() => child.kill('SIGKILL'), options.timeoutMs);
  const ended = new Promise<number | string | null>((resolve, reject) => {
    child.on('close', (status, signal) => resolve(status ?? signal));
    child.on('error', ({ code }: NodeJS.ErrnoException) =>
      reject(new CompileError(`cannot run ${program}: ${code === 'ENOENT' ? 'there is no such program' : code}`)),
    );
  }).finally(() => clearTimeout(timer));
  // A program that fails early closes the pipe; its exit status tells why.
  child.stdin.on('error', () => {}).end(options.input);
  const [status, stdout, stderr] = await Promise.all([ended, buffer(child.stdout), text(child.stderr)]);
  if (status === 0) return { stdout, stderr };
  if (child.killed) throw new CompileError(`${name}: no result after ${Math.round((options.timeoutMs ?? 0) / 1000)} s`);
  const cause = causeIn(stderr) ?? `ended with ${status}`;
  throw new CompileError(`${name}: ${cause.replace(/^(\S+: )?error: (?:\S+: (?=<stdin>))?/, '')}`);
}
