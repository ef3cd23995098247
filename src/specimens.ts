/**
 * When a full collection finds no instance of a class alive, V8 throws away all code that it has compiled for that
 * class. Between two requests that is true of most of the optimizer's classes, and the next request would take half as
 * long again. So the classes on the hot path offer their instances here, and a thread keeps those of one small run.
 */
const specimens = new Map<unknown, object>();
let isCollecting = false;

/** What the instance refers to is kept as well, and needs no offer of its own. */
export function offerSpecimen(instance: object): void {
  if (isCollecting) specimens.set(instance.constructor, instance);
}

export function keepSpecimensOf<Result>(work: () => Result): Result {
  isCollecting = true;
  try {
    return work();
  } finally {
    isCollecting = false;
  }
}
