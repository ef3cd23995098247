import { setFlagsFromString } from 'node:v8';

/** A function's IR mostly dies in a young generation of this size. Twice as much saves under a tenth of the time. */
const YOUNG_HEAP_MIB = 48;
/** More than a thread can allocate between two looks at its heap, even when it parses the largest body of JSON. */
const HEADROOM_MIB = 16_384;

/** V8 may abort the process when a thread reaches these, so they lie far above the bound that the pool keeps. */
export const threadLimits = (heapBytes: number) => ({
  maxOldGenerationSizeMb: heapBytes / 2 ** 20 + HEADROOM_MIB,
  maxYoungGenerationSizeMb: YOUNG_HEAP_MIB,
});

/** These hold for the whole process, so the command sets them and the library does not. */
export function tuneV8(): void {
  // V8 begins to allocate in the old generation wherever it has seen objects survive. Once one large function has
  // done that, dead old objects keep the IR of every later function alive through collections.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Every thread compiles the optimizer for itself. With less inlining, a new thread is warm sooner.
  setFlagsFromString('--max-inlined-bytecode-size=120');
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
  // Between requests no IR is alive. V8 would then forget its classes' layouts, and with them the compiled passes.
  setFlagsFromString('--retain-maps-for-n-gc=1000000');
  setFlagsFromString('--no-memory-reducer');
  // By default a heap grows to four times what is alive in it before V8 collects again.
  setFlagsFromString('--heap-growing-percent=50');
}
