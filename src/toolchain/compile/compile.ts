/** One module through llc with the optimizer in it. Each function keeps the better code. */

import { failure, type Judged, keptPlain } from '../fallback/fallback.js';
import { prepareInput } from '../llvm/llc-flags.js';
import type { Output } from '../llvm/program.js';
import { type Attempt, Compilation, type CompileOptions } from './compilation.js';
import { stopAndResume } from './stop-and-resume.js';
import { withPlugin } from './with-plugin.js';

export type { CompileOptions, Optimizer } from './compilation.js';

export interface Compiled extends Judged, Pick<Compilation, 'exchanges'> {
  readonly kept?: { readonly isOurs: boolean; readonly output: Uint8Array } | undefined;
  /** What llc printed to standard error. */
  readonly warnings: string;
}

/** A module that llc alone cannot compile. */
export interface Refused {
  readonly outcome: 'error';
  readonly reason: string;
}

/** Throws a `CompileError` or an `InputError` only where llc alone cannot compile the IR or bitcode in `bytes`. */
export async function compileModule(bytes: Buffer, options: CompileOptions): Promise<Compiled> {
  const { llc, llcFlags, optimize, fallback, filetype, plugin } = options;
  const module = await prepareInput(llc, bytes, { target: optimize.target, features: optimize.features, llcFlags });
  const compilation = new Compilation(module, options);
  const { exchanges } = compilation;
  const plainOutput = (): Promise<Output> =>
    filetype === 'asm' ? compilation.plain() : compilation.llc(['-filetype=obj']);

  const finish = async ({ compiled, output = plainOutput }: Attempt): Promise<Compiled> => {
    if (!compiled.kept) return { ...compiled, kept: undefined, warnings: '', exchanges };
    const { stdout, stderr } = await output();
    return { ...compiled, kept: { ...compiled.kept, output: stdout }, warnings: stderr, exchanges };
  };
  try {
    return await finish(await (plugin ? withPlugin(compilation, plugin) : stopAndResume(compilation)));
  } catch (error) {
    // llc may die with our code in it, and its object writer refuses some code that its printer lets through.
    const plain = keptPlain(module.cpu, (await compilation.plain()).stdout.toString(), failure(error));
    return finish({ compiled: fallback ? plain : { ...plain, kept: undefined } });
  }
}
