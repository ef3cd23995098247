/** How the commands tell of faults: in the `file:line:column: severity: message` form that editors link. */
import { type Diagnostic, InputError, type Place } from '../errors.js';

/** A fault that the user can mend, shown without a stack. */
export class Failure extends Error {}

/** Names and code are the user's text: they must not move the cursor or colour the terminal. */
export const printable = (text: string): string => text.replace(/(?![\n\t])\p{Cc}/gu, '\uFFFD');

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

/** Runs work on a file's content, so that a fault in it names the file. */
export async function aboutFile<Result>(file: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError
      ? new Failure(`${locate(file, error.place)}: error: ${error.message} [${error.code}]`)
      : error;
  }
}

export function reportFailure(error: unknown): void {
  const isSystemError = error instanceof Error && 'syscall' in error;
  if (error instanceof Failure) console.error(printable(error.message));
  else console.error(isSystemError ? printable(`gcnopt: error: ${error.message}`) : error);
  process.exitCode = 1;
}
