import { setFlagsFromString } from 'node:v8';

/**
 * V8 begins to allocate in the old generation wherever it has seen objects survive. Once one large function has done
 * that, dead old objects keep the IR of every later function alive through collections, which costs a tenth of the
 * time. The setting holds for the whole process, so the command makes it and the library does not.
 */
export function tuneEngine(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
