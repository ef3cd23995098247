/**
 * Arguments and variables are bytes, and Node replaces those that are no UTF-8. Here each such byte is kept as a lone
 * surrogate, as Python does.
 */
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

const ESCAPE = 0xdc00;
const RAW_BYTE = /[\udc80-\udcff]/gu;

export const fromBytes = (bytes: Buffer): string =>
  isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));

export const toBytes = (text: string): Buffer =>
  Buffer.concat(text.split(/([\udc80-\udcff])/u).map((part, at) => Buffer.from(part, at % 2 ? 'latin1' : 'utf8')));

export const hasRawBytes = (text: string): boolean => text.search(RAW_BYTE) >= 0;

const wordsOf = (file: string): string[] =>
  readFileSync(`/proc/self/${file}`, 'latin1')
    .split('\0')
    .slice(0, -1)
    .map((word) => fromBytes(Buffer.from(word, 'latin1')));

const isSpoilt = (text: string | undefined): boolean => Boolean(text?.includes('\uFFFD'));

/** The last arguments of this process, as they were given. */
export const withOwnBytes = (args: readonly string[]): string[] =>
  args.some(isSpoilt) ? wordsOf('cmdline').slice(-args.length) : [...args];

export const shellWord = (word: string): string =>
  `'${word.replaceAll("'", `'\\''`)}'`.replace(
    RAW_BYTE,
    (byte) => `'"$(printf '\\${(byte.charCodeAt(0) - ESCAPE).toString(8)}')"'`,
  );

/** Node cannot pass such bytes on either. Where a command or its environment has any, a shell makes them. */
export function spawnable(command: readonly string[], env: NodeJS.ProcessEnv): readonly string[] {
  const spoilt = Object.keys(env).filter((name) => /^[a-z_]\w*$/i.test(name) && isSpoilt(env[name]));
  if (spoilt.length === 0 && !command.some(hasRawBytes)) return command;
  const exports = wordsOf('environ')
    .filter((entry) => spoilt.includes(entry.slice(0, entry.indexOf('='))))
    .map((entry) => `export ${shellWord(entry)};`);
  const words = command.map((word, at) => (hasRawBytes(word) ? shellWord(word) : `"\${${at + 1}}"`));
  return ['/bin/sh', '-c', [...exports, 'exec', ...words].join(' '), 'gcnopt', ...command];
}
