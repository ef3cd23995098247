/** A tree of inputs and the folder that mirrors it: which files to take, which are done, and what may be written. */
import { mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { FileError, Outputs } from '../../support/outputs.js';
import { listTree, type Tree } from '../../support/tree.js';
import { digestOf, Journal } from './journal.js';

export interface Input {
  readonly path: string;
  readonly bytes: Buffer;
  readonly digest: string;
  readonly key: string;
}

/** The path of a file within a folder, if its own folder lies there. A link counts where it stands. */
function pathWithin(folder: string, file: string): string | undefined {
  const real = join(realpathSync.native(dirname(file)), basename(file));
  return real.startsWith(join(folder, sep)) ? relative(folder, real) : undefined;
}

export class Mirror {
  readonly tree: Tree;
  private readonly journal: Journal;
  private readonly outputs: Outputs;
  /** If the input folder lies within the output folder, its path there. */
  private readonly inputsBelow: string | undefined;

  /** `settings` is all that shapes an output, beside its input. */
  constructor(
    private readonly inDir: string,
    private readonly outDir: string,
    extensions: readonly string[],
    private readonly settings: unknown,
  ) {
    mkdirSync(outDir, { recursive: true });
    const [realIn, realOut] = [realpathSync.native(inDir), realpathSync.native(outDir)];
    if (realIn === realOut) throw new FileError('--out is the input folder, and the inputs would be overwritten.');
    this.journal = new Journal(outDir);
    this.inputsBelow = pathWithin(realOut, realIn)?.concat(sep);
    const whole = listTree(inDir, extensions);
    // Where the walk leads into the output folder, only the journal tells an earlier output from an input.
    const isOutput = (path: string): boolean => {
      const place = pathWithin(realOut, join(inDir, path)) ?? '';
      return this.journal.entries.has(place) && !this.liesAmongInputs(place);
    };
    this.tree = { ...whole, files: whole.files.filter(({ path }) => !isOutput(path)) };
    const inputs = this.tree.files.map(({ path }) => join(inDir, path));
    // With a fixed name, the next run takes over the file that a killed run was writing.
    const temporaryName = (file: string): string => `.gcnopt-${digestOf(basename(file))}`;
    this.outputs = new Outputs(inputs, temporaryName);
    this.journal.compact(this.outputs);
  }

  /** Throws if the file's output has no safe place. */
  take(path: string): Input {
    const output = join(this.outDir, path);
    this.outputs.claim(output);
    if (this.liesAmongInputs(path)) throw new FileError(`the output ${output} would lie among the inputs`);
    const bytes = readFileSync(join(this.inDir, path));
    const digest = digestOf(bytes);
    return { path, bytes, digest, key: digestOf(JSON.stringify([this.settings, digest])) };
  }

  isUpToDate({ path, key }: Input): boolean {
    return this.journal.entries.get(path)?.key === key && this.journal.isIntact(path);
  }

  write({ path, key, digest }: Input, output: Uint8Array): void {
    this.journal.add(path, { key, input: digest, output: digestOf(output), bytes: output.length });
    this.outputs.write(join(this.outDir, path), output);
  }

  /**
   * After a failure, the output of other content must not pass for this input's, nor one that llc would resume
   * wrongly. Any other stays: the fault then lies in the command or with the server.
   */
  removeIfStale({ path, digest }: Input, cannotResume: boolean): void {
    const isStale = cannotResume || (this.journal.entries.get(path)?.input ?? digest) !== digest;
    if (isStale && this.journal.isIntact(path)) rmSync(join(this.outDir, path));
  }

  private liesAmongInputs(output: string): boolean {
    return this.inputsBelow !== undefined && output.startsWith(this.inputsBelow);
  }
}
