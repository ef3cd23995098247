/** Takes the operations off a source that its instruction's modifiers can do for nothing. */
import { encode } from '../isa/encode.js';
import type { Slot } from '../isa/form.js';
import { PLAIN, PLAIN_SOURCE, type SourceModifiers } from '../isa/modifiers.js';
import { fabs, fneg } from '../semantics/float.js';
import { type Expression, isA } from '../semantics/operation.js';
import { type Opcode, perOpcode } from '../target/opcodes.js';

/** What each of an opcode's three sources can have. */
const abilitiesOf = perOpcode((opcode) =>
  [0, 1, 2].map((index) => {
    const takes = (modifier: Partial<SourceModifiers>): boolean => {
      const sources = [0, 1, 2].map((each) => (each === index ? { ...PLAIN_SOURCE, ...modifier } : PLAIN_SOURCE));
      return encode(opcode, { ...PLAIN, sources }) !== undefined;
    };
    return { negate: takes({ negate: true }), absolute: takes({ absolute: true }) };
  }),
);

export function peel(
  source: Expression,
  { index, isFloat }: Slot,
  opcode: Opcode,
): { rest: Expression; peeled: SourceModifiers } {
  const can = source.kind === 'node' ? abilitiesOf(opcode)[index] : undefined;
  let [rest, peeled] = [source, PLAIN_SOURCE];
  while (isFloat && ((can?.negate && isA(rest, fneg)) || (can?.absolute && isA(rest, fabs)))) {
    if (rest.operation.family === fabs) peeled = { ...peeled, absolute: true };
    else if (!peeled.absolute) peeled = { ...peeled, negate: !peeled.negate };
    rest = rest.args[0] as Expression;
  }
  return { rest, peeled };
}
