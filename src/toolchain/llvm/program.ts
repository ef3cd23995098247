/** Runs LLVM's programs, without a shell. */
import { type ExecFileException, execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { Failure } from '../../support/errors.js';

/** A fault of an input, a flag or one of LLVM's programs. */
export class CompileError extends Failure {
  /** Of a program that ran and failed. */
  declare readonly status?: number;
  declare readonly stderr?: string;
}

export interface ProgramOptions {
  readonly input?: Uint8Array | string | undefined;
  readonly cwd?: string | undefined;
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  readonly timeoutMs?: number | undefined;
  /** Ends the program as hung. */
  readonly signal?: AbortSignal | undefined;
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

export async function runProgram(
  program: string,
  args: readonly string[],
  options: ProgramOptions = {},
): Promise<Output> {
  const { input, cwd, timeoutMs = 0 } = options;
  // Without symbols a crash report takes milliseconds, not seconds.
  const env = { ...process.env, LLVM_DISABLE_SYMBOLIZATION: '1', ...options.env };
  const limits = {
    signal: options.signal,
    timeout: Math.ceil(timeoutMs),
    killSignal: 'SIGKILL',
    maxBuffer: Infinity,
  } as const;
  try {
    const running = promisify(execFile)(program, args, { cwd, env, encoding: 'buffer', ...limits });
    // A program that fails early closes the pipe; its exit status tells why.
    running.child.stdin?.on('error', () => {}).end(input);
    const { stdout, stderr } = await running;
    return { stdout, stderr: stderr.toString() };
  } catch (error) {
    const { code, signal, killed, stderr = '' } = error as ExecFileException;
    const name = basename(program);
    if (killed || code === 'ABORT_ERR') throw new CompileError(`${name}: no result in time, so it was ended`);
    if (typeof code === 'string')
      throw new CompileError(`cannot run ${program}: ${code === 'ENOENT' ? 'there is no such program' : code}`);
    const cause = causeIn(String(stderr).replaceAll(program, name)) ?? `ended with ${code ?? signal}`;
    const message = `${name}: ${cause.replace(/^(\S+: )?error: (?:\S+: (?=<stdin>))?/, '')}`;
    throw Object.assign(new CompileError(message), { status: code ?? undefined, stderr: String(stderr) });
  }
}
