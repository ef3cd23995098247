/** From the bytes of one file to those of its output. For a local run, this is what the pool's threads do. */

import { decodeText } from '../../formats/source.js';
import type { Format, OptimizeOptions, OptimizeRequest, OptimizeResult } from '../../optimizer/contract.js';
import { outputText, requestFor } from '../../optimizer/file-request.js';
import { InputError } from '../../support/errors.js';

export interface FileTask {
  readonly bytes: Uint8Array;
  readonly format: Format | undefined;
  readonly options: OptimizeOptions;
}

/** A fault is plain data, because an error loses its fields between threads. */
export type FileOutcome =
  | ({ readonly output: Uint8Array } & Pick<OptimizeResult, 'stats' | 'diagnostics'>)
  | { readonly fault: Pick<InputError, 'code' | 'message' | 'place'> };

export async function optimizeFile(
  { bytes, format, options }: FileTask,
  optimize: (request: OptimizeRequest) => OptimizeResult | Promise<OptimizeResult>,
): Promise<FileOutcome> {
  try {
    const { code, stats, diagnostics } = await optimize(await requestFor(decodeText(bytes), format, options));
    return { output: Buffer.from(outputText(code)), stats, diagnostics };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { fault: { code: error.code, message: error.message, place: error.place } };
  }
}
