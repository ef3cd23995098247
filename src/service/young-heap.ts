/**
 * The size of a thread's young generation, of which V8 fills a third at a time. A function's IR then mostly dies young,
 * without being copied by the collector.
 */
export const YOUNG_HEAP_MIB = 96;
