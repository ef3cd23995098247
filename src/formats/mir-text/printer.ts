/** Prints instructions and block headers as llc does. */

import { DEAD, DEF, flagNames, IMPLICIT, KILLED, REGISTER_FLAGS } from '../../core/ir/flags.js';
import type { Block, Instruction, Operand, VirtualOperand } from '../../core/ir/graph.js';

export const LIVENESS_FLAGS = KILLED | DEAD;

/** The flags as MIR spells them. Left of the `=`, being a definition goes without saying. */
export function registerFlagNames(flags: number, isLeftOfEquals: boolean): string[] {
  const isImplicitDef = (flags & (IMPLICIT | DEF)) === (IMPLICIT | DEF);
  const unsaid = isImplicitDef ? IMPLICIT | DEF : isLeftOfEquals ? DEF : 0;
  const names = REGISTER_FLAGS.filter((_, index) => flags & ~unsaid & (1 << index));
  return isImplicitDef ? ['implicit-def', ...names] : names;
}

const flagPrefixes = new Map<number, string>();

function flagPrefix(flags: number, isLeftOfEquals: boolean): string {
  if (flags === (isLeftOfEquals ? DEF : 0)) return '';
  const key = 2 * flags + Number(isLeftOfEquals);
  return (
    flagPrefixes.get(key) ??
    (flagPrefixes.set(key, `${registerFlagNames(flags, isLeftOfEquals).join(' ')} `).get(key) as string)
  );
}

function printVirtual(operand: VirtualOperand, isLeftOfEquals: boolean): string {
  const { value, subregister } = operand;
  const isDef = (operand.flags & DEF) !== 0;
  const flags = value.hasStaleFlags ? operand.flags & ~LIVENESS_FLAGS : operand.flags;
  const suffix = operand.suffix || (isDef || !value.definition ? value.type : '');
  let text = `${flagPrefix(flags, isLeftOfEquals)}%${value.id}`;
  if (subregister) text += `.${subregister.name}`;
  if (value.className && (isDef || operand.showsClass || !value.definition)) text += `:${value.className}`;
  return suffix ? `${text}(${suffix})` : text;
}

function printOperand(operand: Operand, isLeftOfEquals: boolean): string {
  switch (operand.kind) {
    case 'virtual':
      return printVirtual(operand, isLeftOfEquals);
    case 'physical':
      return `${flagPrefix(operand.flags, isLeftOfEquals)}$${operand.name}${operand.suffix && `(${operand.suffix})`}`;
    case 'immediate':
      return operand.comment ? `${operand.value} ${operand.comment}` : String(operand.value);
    case 'symbol':
      return operand.text;
  }
}

/** Lays out an instruction from its printed parts. `head` is its flags and opcode. */
export function joinInstruction(defs: string, head: string, sources: string, memory: string): string {
  return `${defs && `${defs} = `}${head}${sources && ` ${sources}`}${memory && ` :: ${memory}`}`;
}

const MOST_FLAG_SETS = 1024;
const flagSets = new Map<number, string>();

function printFlags(flags: number): string {
  if (flagSets.size > MOST_FLAG_SETS) flagSets.clear();
  return flagSets.get(flags) ?? (flagSets.set(flags, `${flagNames(flags).join(' ')} `).get(flags) as string);
}

/** One line, without indentation, bundle braces or comment. */
export function printInstruction({ opcode, operands, defCount, flags, annotations, memory }: Instruction): string {
  const list = (start: number, end: number): string => {
    let text = '';
    for (let index = start; index < end; index++)
      text += (index > start ? ', ' : '') + printOperand(operands[index] as Operand, index < defCount);
    return text;
  };
  const sources = list(defCount, operands.length);
  const annotated = sources && annotations ? `${sources}, ${annotations}` : sources || annotations;
  return joinInstruction(list(0, defCount), flags ? printFlags(flags) + opcode.name : opcode.name, annotated, memory);
}

type BlockHeader = Pick<Block, 'number' | 'name' | 'attributes' | 'listedSuccessors' | 'liveIns' | 'comments'>;

/** The label, then the lines that are indented under it. */
export function printBlockHeader({
  number,
  name,
  attributes,
  listedSuccessors,
  liveIns,
  comments,
}: BlockHeader): string[] {
  const successors = listedSuccessors?.map(
    ({ number, probability }) => `%bb.${number}${probability && `(${probability})`}`,
  );
  return [
    `bb.${number}${name && `.${name}`}${attributes && ` (${attributes})`}:`,
    ...comments.map((comment) => `  ${comment}`),
    ...(successors ? [`  successors: ${successors.join(', ')}`.trimEnd()] : []),
    ...(liveIns.length ? [`  liveins: ${liveIns.join(', ')}`] : []),
  ];
}
