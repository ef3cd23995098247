/** Binds the meanings of generic-table.ts to generic instructions, by their types. */

import { symbol } from '../ir/fixed-operands.js';
import type { Instruction, Operand } from '../ir/graph.js';
import { node, type Operation, variable } from '../semantics/operation.js';
import { opcodeNamed } from '../target/opcodes.js';
import { type Form, type Meaning, makeForm, outputsOf, type Slot } from './form.js';
import { type Banks, GENERIC_MEANINGS, type GenericMeaning } from './generic-table.js';

export interface GenericType {
  readonly kind: string;
  readonly bits: number;
}

export interface GenericForm extends Form {
  /** Its predicate or intrinsic operand, or empty. */
  readonly selector: string;
  readonly selectorOperand: Operand | undefined;
  readonly resultTypes: readonly GenericType[];
  readonly sourceTypes: readonly GenericType[];
  readonly banks: Banks;
}

const readTypes = (list: string): GenericType[] =>
  list.split(' ').map((type) => ({ kind: type.charAt(0), bits: Number(type.slice(1)) }));

function bind({ name, signature, meaning, banks }: GenericMeaning): GenericForm {
  const [opcodeName = '', selector = ''] = name.split(' ');
  const [sourceTypes = [], resultTypes = []] = signature.split(' -> ').map(readTypes);
  const firstSource = resultTypes.length + (selector ? 1 : 0);
  const slots = sourceTypes.map(
    ({ kind, bits }, position): Slot => ({
      variable: variable('abcd'.charAt(position), bits, kind === 'k'),
      source: firstSource + position,
      index: -1,
      isFloat: kind === 'f',
    }),
  );
  const results = outputsOf(meaning, slots);
  const hasFloatResult = resultTypes[0]?.kind === 'f';
  const opcode = opcodeNamed(opcodeName);
  const ignoresSignalingNaN = /^G_FM(IN|AX)NUM$/.test(opcodeName);
  return {
    ...makeForm({ opcode, unit: 'generic', slots, results, condition: undefined, hasFloatResult, ignoresSignalingNaN }),
    selector,
    selectorOperand: selector
      ? symbol(selector.startsWith('intrinsic') ? 'intrinsic' : 'predicate', selector)
      : undefined,
    resultTypes,
    sourceTypes,
    banks,
  };
}

let formsByOpcode: Map<string, GenericForm[]> | undefined;

function index(): Map<string, GenericForm[]> {
  if (!formsByOpcode) {
    formsByOpcode = new Map();
    for (const form of GENERIC_MEANINGS.map(bind))
      formsByOpcode.set(form.opcode.name, [...(formsByOpcode.get(form.opcode.name) ?? []), form]);
  }
  return formsByOpcode;
}

export const genericForms = (): GenericForm[] => [...index().values()].flat();

const ownForms = new Map<string, GenericForm>();

/**
 * A DAG's code is selected by us, not by llc, so an operation that has no generic opcode can stand in it as an
 * intrinsic of our own. No such instruction ever reaches an answer.
 */
export function ownForm(operation: Operation): GenericForm {
  const selector = `intrinsic(@gcnopt.${operation.name})`;
  let form = ownForms.get(selector);
  if (!form) {
    const signature = `${operation.sources.map((bits) => `x${bits}`).join(' ')} -> x${operation.bits}`;
    const meaning: Meaning = (...sources) => node(operation, sources);
    form = bind({ name: `G_INTRINSIC ${selector}`, signature, meaning, banks: 'none' });
    ownForms.set(selector, form);
  }
  return form;
}

function hasType(operand: Operand | undefined, { kind, bits }: GenericType): boolean {
  if (kind === 'k' || operand?.kind !== 'virtual') return kind === 'k' && operand?.kind === 'immediate';
  const { value } = operand;
  if (operand.subregister || !value.type) return false;
  if (bits === 1) return value.type === 's1' || (kind === 'b' && value.type === 's32');
  if (value.bits !== bits || value.type === 's1') return false;
  return kind === 'x' || (kind === 'v' ? value.type === '<2 x s16>' : !value.type.startsWith('<'));
}

export function genericForm({ opcode, operands, defCount }: Instruction): GenericForm | undefined {
  const next = operands[defCount];
  const selector = next?.kind === 'symbol' ? next.text : '';
  const own = next && ownForms.get(selector);
  if (own && own.selectorOperand === next) return own;
  return index()
    .get(opcode.name)
    ?.find(
      (form) =>
        form.selector === selector &&
        form.resultTypes.length === defCount &&
        operands.length === defCount + (selector ? 1 : 0) + form.slots.length &&
        form.resultTypes.every((type, position) => hasType(operands[position], type)) &&
        form.sourceTypes.every((type, position) => hasType(operands[form.slots[position]?.source as number], type)),
    );
}
