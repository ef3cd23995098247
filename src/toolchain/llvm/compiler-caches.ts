/** ccache and sccache find an object by the command line, and know nothing of gcnopt's variables. */
import { readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';

export const isCompilerCache = (program: string): boolean => /^s?ccache$/.test(basename(program));

/** The cache that runs this process, if one does. */
export function cacheAround(pid: number): string | undefined {
  try {
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    const program = readlinkSync(`/proc/${parent}/exe`);
    return isCompilerCache(program) ? basename(program) : cacheAround(parent);
  } catch {
    // The chain has left this user's processes.
    return undefined;
  }
}
