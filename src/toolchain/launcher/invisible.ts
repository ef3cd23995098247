/** What Node would keep from a command that it starts: the descriptors above 2, and a pipe that was read once. */
import type { StdioOptions } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, type Ended, execute } from '../llvm/program.js';

interface Descriptor {
  readonly number: number;
  readonly target: string;
  /** Whether it is open for reading, for writing or for both. */
  readonly mode: number;
}

function descriptorsOf(pid: number): Descriptor[] {
  const unlessGone = <Item>(read: () => Item[]): Item[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return unlessGone(() => readdirSync(`/proc/${pid}/fd`)).flatMap((name) => {
    const link = `/proc/${pid}/fd/${name}`;
    return unlessGone(() => [{ number: Number(name), target: readlinkSync(link), mode: lstatSync(link).mode }]);
  });
}

/**
 * Node marks the descriptors that it inherits as it does its own. At its start it has only event queues, and pipes with
 * both ends. make's jobserver is such a pipe too, but the parent holds that as well.
 */
function inheritedDescriptors(): StdioOptions {
  const [own, ofParent] = [descriptorsOf(process.pid), descriptorsOf(process.ppid)];
  const isNodes = ({ target, mode }: Descriptor): boolean =>
    target.startsWith('anon_inode:') ||
    (target.startsWith('pipe:') &&
      own.some((other) => other.target === target && other.mode !== mode) &&
      !ofParent.some((other) => other.target === target));
  const inherited = own.filter((each) => !isNodes(each)).map(({ number }) => number);
  return Array.from({ length: Math.max(2, ...inherited) + 1 }, (_, number) =>
    number < 3 || inherited.includes(number) ? number : 'ignore',
  );
}

const stdio = inheritedDescriptors();

/** On the launcher's own descriptors, so that its messages, colours and jobserver are its own. */
export const runInPlace = (command: Command, env: NodeJS.ProcessEnv = {}): Promise<Ended> =>
  execute(command, { env, stdio });

/** The same descriptors, with the output collected. */
export const QUIET_STDIO: StdioOptions = ['pipe', 'pipe', 'pipe', ...(stdio.slice(3) as number[])];

/** Whether a name stands for something that can be read or written only once. */
export function isStream(name: string): boolean {
  try {
    const status = statSync(name);
    return status.isFIFO() || status.isSocket() || /^\/dev\/std/.test(name);
  } catch {
    return name === '-';
  }
}

/** The driver reads a response file once to tell its plan and once to carry it out, so one in a pipe is saved. */
export function withLastingFiles([program, ...args]: Command, scratch: () => string): Command {
  const saved = (arg: string, index: number): string => {
    const [, prefix, name = ''] = /^(@|--config=)(.+)/s.exec(arg) ?? [];
    if (!prefix || !isStream(name)) return arg;
    const copy = join(scratch(), `arguments-${index}`);
    writeFileSync(copy, readFileSync(name === '/dev/stdin' ? 0 : name));
    return prefix + copy;
  };
  return [program, ...args.map(saved)];
}
