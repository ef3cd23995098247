/** Lines up two listings. The CLI and the page both use it, so it must not import anything of Node's. */
import { diffArrays } from 'diff';

/** Lines from `start` up to `end`, counted from 0. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A run of old lines that a run of new lines replaces. One of them may be empty. */
export interface Hunk {
  readonly before: Range;
  readonly after: Range;
}

export const linesOf = (code: string): string[] => (code ? code.replace(/\n$/, '').split('\n') : []);

/** For each old line, the new line that it still is. */
export function matchLines(before: readonly string[], after: readonly string[]): Map<number, number> {
  const matches = new Map<number, number>();
  let [old, current] = [0, 0];
  for (const { added, removed, count } of diffArrays([...before], [...after])) {
    for (let step = 0; step < count && !added && !removed; step++) matches.set(old + step, current + step);
    if (!added) old += count;
    if (!removed) current += count;
  }
  return matches;
}

export function hunksOf(before: readonly string[], after: readonly string[]): Hunk[] {
  const hunks: Hunk[] = [];
  let [old, current] = [0, 0];
  for (const [nextOld, next] of [...matchLines(before, after), [before.length, after.length] as const]) {
    if (nextOld > old || next > current)
      hunks.push({ before: { start: old, end: nextOld }, after: { start: current, end: next } });
    [old, current] = [nextOld + 1, next + 1];
  }
  return hunks;
}
