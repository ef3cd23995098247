/** How the commands tell of faults: in the `file:line:column: severity: message` form that editors link. */
import { type Diagnostic, InputError, type Place } from '../support/errors.js';
import { FileError } from '../support/outputs.js';

/** A fault that the user can mend, shown without a stack. */
export class Failure extends Error {}

/** Names and code are the user's text: they must not move the cursor or colour the terminal. */
export const printable = (text: string): string => text.replace(/(?![\n\t])\p{Cc}/gu, '\uFFFD');

/** For messages that repeat the command line, as that about a misspelt `--server=URL` does. */
export const withoutPasswords = (text: string): string => text.replace(/(?<=:\/\/)\S*@/g, '');

function locate(file: string, { line, column, pointer }: Place): string {
  if (line !== undefined) return `${file}:${line}:${column ?? 1}`;
  return pointer?.startsWith('/code') ? `${file}#${pointer.slice('/code'.length)}` : 'gcnopt';
}

export function describeDiagnostic(file: string, diagnostic: Diagnostic): string {
  const subject = diagnostic.function === undefined ? '' : `in ${diagnostic.function}: `;
  return printable(
    `${locate(file, diagnostic)}: ${diagnostic.severity}: ${subject}${diagnostic.message} [${diagnostic.code}]`,
  );
}

export const describeInputError = (file: string, { place, message, code }: InputError): string =>
  `${locate(file, place)}: error: ${message} [${code}]`;

/** Runs work on a file's content, so that a fault in it names the file. */
export async function aboutFile<Result>(file: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? new Failure(describeInputError(file, error)) : error;
  }
}

export const isAboutFiles = (error: unknown): error is Error =>
  error instanceof FileError || (error instanceof Error && 'syscall' in error);

export function reportFailure(error: unknown): void {
  if (error instanceof Failure) console.error(printable(error.message));
  else console.error(isAboutFiles(error) ? printable(`gcnopt: error: ${error.message}`) : error);
  process.exitCode = 1;
}

/** A fault that every file would have. Only a server can tell which passes, rules and targets it knows. */
export const isAboutOptions = (error: unknown): error is InputError =>
  error instanceof InputError &&
  (['unknown-pass', 'unknown-rule'].includes(error.code) ||
    (error.code === 'unknown-target' && error.place.pointer === '/target'));
