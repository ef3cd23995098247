/** MIR JSON as text. JSON is always read this way, so there is one reader, and its errors map back to pointers. */
import { joinInstruction, printBlockHeader } from '../mir-text/printer.js';
import { Source } from '../source.js';
import { memoryToText } from './memory-operands.js';
import { operandToText } from './operands.js';
import { printProperty } from './properties.js';
import type { BlockJson, FunctionJson, InstructionJson, MirJson } from './schema.js';

class TextBuilder {
  readonly lines: string[] = [];
  readonly pointers: string[] = [];

  add(pointer: string, indent: string, lines: readonly string[]): void {
    for (const line of lines) {
      this.lines.push(indent + line);
      this.pointers.push(pointer);
    }
  }

  comments(pointer: string, prefix: string, comments: readonly string[] = []): void {
    this.add(
      pointer,
      prefix,
      comments.map((comment) => comment.trimEnd()),
    );
  }

  instruction(pointer: string, indent: string, instruction: InstructionJson): void {
    const {
      opcode,
      flags = [],
      defs = [],
      operands = [],
      annotations = {},
      memory = [],
      bundle = [],
      comment,
    } = instruction;
    const sources = [...operands.map(operandToText), ...Object.entries(annotations).map((pair) => pair.join(' '))];
    const code = joinInstruction(
      defs.map(operandToText).join(', '),
      [...flags, opcode].join(' '),
      sources.join(', '),
      memory.map(memoryToText).join(', '),
    );
    this.comments(pointer, `${indent};`, instruction.commentsBefore);
    this.add(pointer, indent, [`${code}${bundle.length ? ' {' : ''}${comment ? ` ;${comment.trimEnd()}` : ''}`]);
    for (const [index, inner] of bundle.entries()) this.instruction(`${pointer}/bundle/${index}`, `${indent}  `, inner);
    if (bundle.length) this.add(pointer, indent, ['}']);
  }

  block(pointer: string, block: BlockJson): void {
    const header = printBlockHeader({
      number: block.id,
      name: block.name ?? '',
      attributes: block.attributes?.join(', ') ?? '',
      listedSuccessors: block.successors?.map(({ block, probability = '' }) => ({ number: block, probability })),
      liveIns: block.liveIns ?? [],
      comments: (block.comments ?? []).map((comment) => `;${comment.trimEnd()}`),
    });
    this.add(pointer, '  ', header);
    for (const [index, instruction] of block.instructions.entries())
      this.instruction(`${pointer}/instructions/${index}`, '    ', instruction);
    this.comments(pointer, '    ;', block.commentsAfter);
  }

  function(pointer: string, { name, comments, properties = {}, bodyComments, blocks }: FunctionJson): void {
    this.comments(pointer, '#', comments);
    this.add(pointer, '', ['---', ...printProperty('name', name)]);
    for (const [key, value] of Object.entries(properties))
      this.add(`${pointer}/properties/${key}`, '', printProperty(key, value));
    this.add(pointer, '', ['body: |']);
    this.comments(pointer, '  ;', bodyComments);
    for (const [index, block] of blocks.entries()) this.block(`${pointer}/blocks/${index}`, block);
    this.add(pointer, '', ['...']);
  }
}

export function mirJsonToSource({ comments, ir, functions, commentsAfter }: MirJson): Source {
  const builder = new TextBuilder();
  builder.comments('/code', '#', comments);
  if (ir !== undefined) {
    builder.add('/code/ir', '', ['--- |']);
    // YAML takes a block's indentation from its first line that is not blank.
    builder.add(
      '/code/ir',
      '  ',
      ir
        .replace(/^(\s*\n)?[ \t]*/, (_, blank = '') => blank.replace(/[^\n]/g, ''))
        .replace(/\n$/, '')
        .split(/\r\n|\r|\n/),
    );
    builder.add('/code/ir', '', ['...']);
  }
  for (const [index, each] of functions.entries()) builder.function(`/code/functions/${index}`, each);
  builder.comments('/code', '#', commentsAfter);
  return new Source(`${builder.lines.join('\n')}\n`, builder.pointers);
}
