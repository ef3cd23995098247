import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CompileError } from '../llvm/program.js';
import type { Command } from './jobs.js';

/** An exit status, or the signal that ended the program. */
export type Ending = number | NodeJS.Signals;

const PASSED_ON = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export const wasStopped = (ending: Ending): boolean => PASSED_ON.some((signal) => signal === ending);

/** Runs a program on the launcher's own input and output, so that its messages and colours are its own. */
export async function runInPlace([program, ...args]: Command, env: NodeJS.ProcessEnv = {}): Promise<Ending> {
  const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...env } });
  const passOn = (signal: NodeJS.Signals) => child.kill(signal);
  for (const signal of PASSED_ON) process.on(signal, passOn);
  try {
    const [status, signal] = await once(child, 'exit');
    return status ?? signal;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new CompileError(`cannot run ${program}: ${code === 'ENOENT' ? 'there is no such program' : code}`);
  } finally {
    for (const signal of PASSED_ON) process.off(signal, passOn);
  }
}
