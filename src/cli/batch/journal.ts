/** What earlier runs have written to an output folder, so that a later one can leave it alone. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Entry {
  /** Stands for the input, the options and the optimizer's version. */
  readonly key: string;
  /** Of the output. One that has been cut short or replaced since is made again. */
  readonly bytes: number;
}

const lineOf = (path: string, entry: Entry): string => `${JSON.stringify({ path, ...entry })}\n`;

export class Journal {
  /** Where outputs are written before they are moved into place. */
  readonly scratch: string;
  readonly entries = new Map<string, Entry>();
  private readonly file: string;

  constructor(outDir: string) {
    this.file = join(outDir, '.gcnopt-journal');
    this.scratch = join(outDir, '.gcnopt-partial');
    this.removeScratch();
    mkdirSync(this.scratch);
    if (existsSync(this.file)) this.load();
  }

  add(path: string, entry: Entry): void {
    appendFileSync(this.file, lineOf(path, entry));
  }

  removeScratch(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  private load(): void {
    for (const line of readFileSync(this.file, 'utf8').split('\n')) {
      try {
        const { path, key, bytes } = JSON.parse(line);
        this.entries.set(path, { key, bytes });
      } catch {
        // A run that was killed leaves half a line; its file is made again.
      }
    }
    const compact = join(this.scratch, 'journal');
    writeFileSync(compact, [...this.entries].map(([path, entry]) => lineOf(path, entry)).join(''));
    renameSync(compact, this.file);
  }
}
