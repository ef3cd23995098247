/** A request's code, in the one of two shapes that all four formats come down to. */

import { type LocatedDag, locateInRequest } from '../formats/dag/graph.js';
import { readDagText } from '../formats/dag-text/reader.js';
import { mirJsonToSource } from '../formats/mir-json/to-text.js';
import { MirModule, type ReadOptions } from '../formats/mir-text/module.js';
import { Source } from '../formats/source.js';
import type { Diagnostic } from '../support/errors.js';
import type { OptimizeRequest } from './contract.js';

export function readInput(
  { format, code }: OptimizeRequest,
  options: ReadOptions,
): MirModule | (LocatedDag & { diagnostics: Diagnostic[] }) {
  switch (format) {
    case 'mir-text':
      return new MirModule(new Source(code), options);
    case 'mir':
      return new MirModule(mirJsonToSource(code), options);
    case 'dag':
      return { ...locateInRequest(code), diagnostics: [] };
    case 'dag-text':
      return readDagText(new Source(code));
  }
}
