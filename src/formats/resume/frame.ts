/** The private frame, which llc lays out long after it has stopped. */
import type { TextEdit } from '../mir-text/documents.js';
import { type StackObject, usesBaseRegisters } from './base-registers.js';
import type { Repair, Subject } from './subject.js';

/** A stack argument does not raise the frame's alignment in a direct compile, but does when it is read from MIR. */
export function keepFrameAlignment(subject: Subject): Repair | undefined {
  const objects = subject.list('fixedStack');
  const most = objects.length && subject.section('frameInfo').number('maxAlignment');
  const edits = objects
    .filter((object) => most > 0 && object.number('alignment') > most)
    .map((object) => object.set('alignment', most, 'id', subject.module.lineBreak));
  if (edits.length === 0) return undefined;
  const message = `Lowered the stack arguments' alignment to the frame's ${most}, so that the frame keeps its size.`;
  return { code: 'stack-arguments-repaired', message, edits };
}

/**
 * Where llc has addressed one stack object from another, it keeps them all in one block, at their `local-offset`. MIR
 * does not say so, and a resumed llc places them one by one. That gives the same distances if the first is as aligned
 * as the block.
 */
export function keepLocalBlock(subject: Subject): Repair | undefined {
  const entries = subject.list('stack').filter((entry) => entry.get('local-offset') !== undefined);
  const [first] = entries;
  if (!first) return undefined;
  const objects = new Map<string, StackObject>();
  let [end, blockAlignment, isInOrder] = [0, 1, true];
  for (const entry of entries) {
    const [offset, size, alignment] = [
      entry.number('local-offset'),
      entry.number('size') || 0,
      entry.number('alignment') || 1,
    ];
    isInOrder &&= offset === Math.ceil(end / alignment) * alignment;
    objects.set(entry.get('id') ?? '', { offset, size });
    [end, blockAlignment] = [offset + size, Math.max(blockAlignment, alignment)];
  }
  if (isInOrder && first.number('alignment') === blockAlignment) return undefined;
  const { module, header } = subject;
  if (!usesBaseRegisters(subject.section('body').text, objects, module.targetOf(header), header.release(module.ir)))
    return undefined;
  if (!isInOrder)
    subject.refuse('its stack objects are addressed from one another, and would be laid out in another order');
  return {
    code: 'local-block-repaired',
    message: `Aligned the first stack object to ${blockAlignment}, so that llc keeps the distances between the objects.`,
    edits: [first.set('alignment', blockAlignment, 'id', module.lineBreak)],
  };
}

const ALLOCA = /^([ \t]*)%("[^"]*"|[\w.$-]+)( = alloca .*)/gm;
const LIFETIME_OPERAND = /(?<=@llvm\.lifetime\.\w+\.p5\([^%\n]{0,80}%)\d+(?=\))/g;

/**
 * MIR finds an object's alloca by its name, and stack colouring crashes on an object without one. Objects are numbered
 * as the allocas are ordered. A cast takes over each alloca's number, so that the MIR's other references stay right.
 */
export function nameAllocas(subject: Subject): Repair | undefined {
  const { irFunction, module } = subject;
  const objects = subject.list('stack');
  if (!irFunction || objects.length < 2 || !subject.section('body').text.includes('LIFETIME_START')) return undefined;
  const { definition } = subject;
  const allocas = [...definition.matchAll(ALLOCA)];
  const named = new Set<string>();
  const edits: TextEdit[] = [];
  const replace = ({ index, 0: old }: RegExpExecArray, text: string) =>
    edits.push({ start: irFunction.offset + index, end: irFunction.offset + index + old.length, text });
  for (const object of objects) {
    const alloca = allocas[object.number('id')];
    const [, indent, number = '', rest] = alloca ?? [];
    if (!alloca || object.get('name') || !/^\d+$/.test(number)) continue;
    const name = `gcnopt.alloca.${number}`;
    const cast = `%${number} = bitcast ptr addrspace(5) %${name} to ptr addrspace(5)`;
    replace(alloca, `${indent}%${name}${rest}${module.lineBreak}${indent}${cast}`);
    edits.push(object.set('name', name, 'id', module.lineBreak));
    named.add(number);
  }
  if (named.size === 0) return undefined;
  for (const operand of definition.matchAll(LIFETIME_OPERAND))
    if (named.has(operand[0])) replace(operand, `gcnopt.alloca.${operand[0]}`);
  return { code: 'allocas-named', message: `Named ${named.size} allocas, which llc's stack colouring needs.`, edits };
}
