/** Operands, between the IR or its text and JSON. */

import { type SymbolOperand, symbolName } from '../../core/ir/fixed-operands.js';
import type { Operand } from '../../core/ir/graph.js';
import { registerFlagNames } from '../mir-text/printer.js';
import { compact, jsonInteger, printOffset, readOffset } from './lists.js';
import type { OperandJson } from './schema.js';

type TypedOperand = Exclude<OperandJson, string | number>;
type RegisterJson = Extract<TypedOperand, { kind: 'register' }>;

function symbolToJson(operand: SymbolOperand): TypedOperand {
  const { symbol: kind, text } = operand;
  const [type = '', value = ''] = text.split(/ +/);
  switch (kind) {
    case 'block':
    case 'stack': {
      const [, prefix, number, name] = /^%([\w-]+)\.(\d+)\.?(.*)/.exec(text) ?? [];
      const fixed = prefix === 'fixed-stack' || undefined;
      return compact(
        kind === 'block' ? { kind, block: Number(number), name } : { kind, index: Number(number), fixed, name },
      );
    }
    case 'global':
    case 'external': {
      const [, flags, name = '', sign, offset] =
        /^(?:target-flags\(([^)]*)\) *)?.("[^"]*"|\S+?)(?: +([+-]) *(\d+)|\+ *(\d+))?$/.exec(text) ?? [];
      const structured = compact({
        kind,
        name,
        offset: readOffset(sign, offset),
        targetFlags: flags?.match(/[\w.$-]+/g) ?? [],
      });
      return operandToText(structured) === text ? structured : { kind: 'other', text };
    }
    case 'subregister':
    case 'intrinsic':
      return { kind, name: symbolName(operand) };
    case 'predicate':
      return { kind, type: text.startsWith('int') ? 'int' : 'float', name: symbolName(operand) };
    case 'integer':
      if (value.includes('x')) return { kind: 'other', text };
      return { kind, type, value: /\d/.test(value) ? jsonInteger(value) : value === 'true' };
    case 'float':
      return { kind, type, value };
    case 'registerMask':
      return { kind, name: text };
    case 'shuffleMask':
      return {
        kind,
        elements: (text.match(/undef|\d+/g) ?? []).map((element) => (element === 'undef' ? null : Number(element))),
      };
    case 'metadata':
    case 'other':
      return { kind, text };
  }
}

export function operandToJson(operand: Operand, isLeftOfEquals: boolean): TypedOperand {
  if (operand.kind === 'symbol') return symbolToJson(operand);
  if (operand.kind === 'immediate')
    return compact({ kind: 'immediate', value: jsonInteger(operand.value), comment: operand.comment });
  const tie = /^tied-def +(\d+)$/.exec(operand.suffix)?.[1];
  const isVirtual = operand.kind === 'virtual';
  return compact({
    kind: 'register',
    name: isVirtual ? `%${operand.value.name}` : `$${operand.name}`,
    subregister: isVirtual ? operand.subregister?.name : undefined,
    class: isVirtual && operand.showsClass ? operand.value.className : undefined,
    type: tie ? undefined : operand.suffix,
    tiedTo: tie ? Number(tie) : undefined,
    flags: registerFlagNames(operand.flags, isLeftOfEquals) as NonNullable<RegisterJson['flags']>,
  });
}

const after = (separator: string, text: string | undefined): string => (text ? separator + text : '');

export function operandToText(operand: OperandJson): string {
  if (typeof operand !== 'object') return String(operand);
  switch (operand.kind) {
    case 'register': {
      const suffix = operand.tiedTo === undefined ? operand.type : `tied-def ${operand.tiedTo}`;
      const register = `${operand.name}${after('.', operand.subregister)}${after(':', operand.class)}${suffix ? `(${suffix})` : ''}`;
      return [...(operand.flags ?? []), register].join(' ');
    }
    case 'immediate':
      return `${operand.value}${after(' ', operand.comment)}`;
    case 'block':
      return `%bb.${operand.block}${after('.', operand.name)}`;
    case 'stack':
      return `%${operand.fixed ? 'fixed-' : ''}stack.${operand.index}${after('.', operand.name)}`;
    case 'global':
    case 'external': {
      const flags = operand.targetFlags?.length ? `target-flags(${operand.targetFlags.join(', ')}) ` : '';
      return `${flags}${operand.kind === 'global' ? '@' : '&'}${operand.name}${printOffset(operand.offset)}`;
    }
    case 'subregister':
      return `%subreg.${operand.name}`;
    case 'intrinsic':
      return `intrinsic(@${operand.name})`;
    case 'predicate':
      return `${operand.type}pred(${operand.name})`;
    case 'integer':
    case 'float':
      return `${operand.type} ${operand.value}`;
    case 'registerMask':
      return operand.name;
    case 'shuffleMask':
      return `shufflemask(${operand.elements.map((element) => element ?? 'undef').join(', ')})`;
    case 'metadata':
    case 'other':
      return operand.text;
  }
}
