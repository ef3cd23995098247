/** One module of IR through a back end with the optimizer in it. Each function keeps the better code. */

import { failure, keptPlain } from '../fallback/fallback.js';
import { type IrOptions, openIr } from '../llvm/ir-module.js';
import { lasting } from '../llvm/program.js';
import { type Generated, type ModuleRecord, withoutRewrites } from '../module-record.js';
import type { ResumeOptions } from '../resume/stop-and-resume.js';

export interface CompileOptions extends IrOptions, ResumeOptions {
  /** Otherwise llc is stopped and resumed. */
  readonly usesPlugin: boolean;
}

export interface Compiled extends ModuleRecord {
  readonly kept?: { readonly isOurs: boolean; readonly output: Uint8Array } | undefined;
  /** What llc printed to standard error. */
  readonly warnings: string;
}

/** A module that llc alone cannot compile, or whose compile was cut off. */
export interface Refused {
  readonly outcome: 'error';
  readonly reason: string;
}

/** Throws a `CompileError` or an `InputError` only where llc alone cannot compile the IR or bitcode in `bytes`. */
export async function compileModule(bytes: Buffer, options: CompileOptions): Promise<Compiled> {
  const { filetype, settings } = options;
  const module = await openIr(bytes, options);
  const plainOutput = () => (filetype === 'asm' ? module.plain() : module.run(['-filetype=obj']));
  const finish = async ({ record, output = plainOutput }: Generated): Promise<Compiled> => {
    if (!record.kept) return { ...record, kept: undefined, warnings: '' };
    const { stdout, stderr } = await output();
    return { ...record, kept: { ...record.kept, output: stdout }, warnings: stderr };
  };
  const way = options.usesPlugin
    ? (await import('./with-plugin.js')).withPlugin
    : (await import('../resume/stop-and-resume.js')).stopAndResume;
  try {
    return await finish(await way(module, options));
  } catch (error) {
    const fault = failure(lasting(error));
    const plain = withoutRewrites(keptPlain(module.cpu, String((await module.plain()).stdout), fault));
    return finish({ record: settings.fallback === false ? { ...plain, kept: undefined } : plain });
  }
}
