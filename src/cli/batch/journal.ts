/** What earlier runs have written to an output folder, so that a later one can leave it alone. */
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Outputs } from '../../support/outputs.js';

/** Version 0.1.0 recorded neither `input` nor `output`. Its outputs are known as a batch's, and are made again. */
export interface Entry {
  /** Stands for the input, the options and the optimizer's build. */
  readonly key: string;
  /** The digests of the two files. */
  readonly input?: string;
  readonly output?: string;
  /** The size of the output. */
  readonly bytes: number;
}

export const digestOf = (content: Uint8Array | string): string =>
  createHash('sha256').update(content).digest('base64url');

const lineOf = (path: string, entry: Entry): string => `${JSON.stringify({ path, ...entry })}\n`;

export class Journal {
  readonly entries = new Map<string, Entry>();
  private readonly file: string;

  constructor(private readonly outDir: string) {
    this.file = join(outDir, '.gcnopt-journal');
    for (const line of existsSync(this.file) ? readFileSync(this.file, 'utf8').split('\n') : []) {
      try {
        const { path, ...entry } = JSON.parse(line);
        this.entries.set(path, entry);
      } catch {
        // A run that was killed leaves half a line; its file is made again.
      }
    }
  }

  /** Drops the lines that later ones replace. It must come before `add`. */
  compact(outputs: Outputs): void {
    outputs.write(this.file, [...this.entries].map(([path, entry]) => lineOf(path, entry)).join(''));
  }

  /** Call it before the output is written, so that a killed run leaves no output that the journal does not know. */
  add(path: string, entry: Entry): void {
    appendFileSync(this.file, lineOf(path, entry));
  }

  /** Whether the output is still the one that the journal had at the start. */
  isIntact(path: string): boolean {
    const [entry, file] = [this.entries.get(path), join(this.outDir, path)];
    if (!entry || statSync(file, { throwIfNoEntry: false })?.size !== entry.bytes) return false;
    return entry.output === undefined || entry.output === digestOf(readFileSync(file));
  }
}
