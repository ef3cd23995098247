/** How the commands tell of faults: in the `file:line:column: severity: message` form that editors link. */
import { constants } from 'node:os';
import { type Diagnostic, Failure, InputError, type Place, printable } from '../support/errors.js';
import { Stopped } from '../toolchain/llvm/program.js';

/** For messages that repeat the command line, as that about a misspelt `--server=URL` does. */
export const withoutPasswords = (text: string): string => text.replace(/(?<=:\/\/)\S*@/g, '');

function locate(file: string, { line, column, pointer }: Place): string | undefined {
  if (line !== undefined) return `${file}:${line}:${column ?? 1}`;
  return pointer?.startsWith('/code') ? `${file}#${pointer.slice('/code'.length)}` : undefined;
}

export function describeDiagnostic(file: string, diagnostic: Diagnostic): string {
  const subject = diagnostic.function === undefined ? '' : `in ${diagnostic.function}: `;
  return printable(
    `${locate(file, diagnostic) ?? 'gcnopt'}: ${diagnostic.severity}: ${subject}${diagnostic.message} [${diagnostic.code}]`,
  );
}

export const failureIn = (file: string, { place, message, code }: InputError): Failure =>
  new Failure(`${message} [${code}]`, locate(file, place));

/** `otherwise` stands in front of a fault that has no place of its own. */
export const describeFailure = (error: Error, otherwise = 'gcnopt'): string =>
  printable(`${(error instanceof Failure && error.where) || otherwise}: error: ${error.message}`);

/** Runs work on a file's content, so that a fault in it names the file. */
export async function aboutFile<Result>(file: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? failureIn(file, error) : error;
  }
}

/** Its message is for the user. Any other exception is a fault of gcnopt. */
export const isMendable = (error: unknown): error is Error =>
  error instanceof Failure || (error instanceof Error && 'syscall' in error);

/** Node ignores some signals, SIGPIPE for one; the status is then the one that a shell would give. */
export function endBy(signal: NodeJS.Signals): void {
  process.exitCode = 128 + constants.signals[signal];
  process.kill(process.pid, signal);
}

export function reportFailure(error: unknown): void {
  if (error instanceof Stopped) return void endBy(error.signal);
  console.error(isMendable(error) ? describeFailure(error) : error);
  process.exitCode = 1;
}

/** A fault that every file would have. Only a server can tell which passes, rules and targets it knows. */
export const isAboutOptions = (error: unknown): error is InputError =>
  error instanceof InputError &&
  (['unknown-pass', 'unknown-rule'].includes(error.code) ||
    (error.code === 'unknown-target' && error.place.pointer === '/target'));
