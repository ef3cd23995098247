/** No run shows a fault that strikes only now and then, so such a form is a difference in itself. */
import type { Erratum } from '../../core/isa/errata.js';

export interface FaultyPlace {
  readonly erratum: Erratum;
  readonly place: string;
}

/** The first erratum that only the second version has, in words. */
export function addedErratum(before: readonly FaultyPlace[], after: readonly FaultyPlace[]): string | undefined {
  const known = new Set(before.map(({ erratum }) => erratum));
  const { erratum, place } = after.find(({ erratum }) => !erratum.isPrecaution && !known.has(erratum)) ?? {};
  return erratum && `only the second version has the erratum ${erratum.name}, in ${place}`;
}
