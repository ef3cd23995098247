import { setFlagsFromString } from 'node:v8';

/** These settings hold for the whole process, so the command makes them and the library does not. */
export function tuneEngine(): void {
  // V8 begins to allocate in the old generation wherever it has seen objects survive. Once one large function has
  // done that, dead old objects keep the IR of every later function alive through collections.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // For the threads, which collect after a large request.
  setFlagsFromString('--expose-gc');
}
