/** MIR text as JSON. */

import { flagNames } from '../../core/ir/flags.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { COMMENT } from '../../core/target/opcodes.js';
import type { FunctionDocument, Span } from '../mir-text/documents.js';
import type { MirModule } from '../mir-text/module.js';
import { compact, splitList } from './lists.js';
import { memoryToJson } from './memory-operands.js';
import { operandToJson } from './operands.js';
import { readProperty } from './properties.js';
import type { BlockJson, FunctionJson, InstructionJson, MirJson } from './schema.js';

/** Comments are kept without their leading `;` or `#`. */
const commentText = (comment: string): string => comment.slice(1).replaceAll('\r', ' ') || ' ';

function commentLines(text: string, { start, end }: Span, marker: string): string[] {
  const lines = text
    .slice(start, end)
    .split('\n')
    .map((line) => line.trim());
  return lines.filter((line) => line.startsWith(marker)).map(commentText);
}

function instructionToJson(instruction: Instruction, commentsBefore: string[]): InstructionJson {
  const { opcode, defCount, annotations, comment } = instruction;
  const operands = instruction.operands.map((operand, position) => operandToJson(operand, position < defCount));
  const pairs = splitList(annotations).map((each) => [each.split(' ', 1)[0], each.slice(each.indexOf(' ') + 1)]);
  return compact({
    commentsBefore,
    defs: operands.slice(0, defCount),
    flags: flagNames(instruction.flags),
    opcode: opcode.name,
    operands: operands.slice(defCount),
    annotations: annotations ? Object.fromEntries(pairs) : undefined,
    memory: splitList(instruction.memory).map(memoryToJson),
    comment: comment && commentText(comment),
  });
}

function blockToJson(block: Block): BlockJson {
  const instructions: InstructionJson[] = [];
  let comments: string[] = [];
  for (let each = block.first; each; each = each.next) {
    if (each.opcode === COMMENT) {
      if (each.comment) comments.push(commentText(each.comment));
      continue;
    }
    const json = instructionToJson(each, comments);
    comments = [];
    if (each.bundle === 'first') json.bundle = [];
    (each.bundle === 'inner' || each.bundle === 'last' ? instructions.at(-1)?.bundle : instructions)?.push(json);
  }
  const successors = block.listedSuccessors?.map(({ number, probability }) => compact({ block: number, probability }));
  return {
    ...compact({ id: block.number, name: block.name, attributes: splitList(block.attributes) }),
    ...(successors && { successors }),
    ...compact({ liveIns: block.liveIns, comments: block.comments.map(commentText) }),
    instructions,
    ...compact({ commentsAfter: comments }),
  };
}

function functionToJson(module: MirModule, document: FunctionDocument, previousEnd: number): FunctionJson {
  const { source } = module;
  const { fn, body, lines } = module.read(document);
  const keys = [...document.sections].filter(([key]) => key !== 'name' && key !== 'body');
  const around = [
    { start: previousEnd, end: lines.start },
    { start: lines.end, end: document.end },
  ];
  return {
    name: fn.name,
    ...compact({
      comments: around.flatMap((span) => commentLines(source.text, span, '#')),
      properties: keys.length
        ? Object.fromEntries(keys.map(([key, section]) => [key, readProperty(source, section)]))
        : undefined,
      bodyComments: commentLines(source.text, body.preamble, ';'),
    }),
    blocks: fn.blocks.map(blockToJson),
  };
}

function dedent(block: string): string {
  const lines = block.replace(/\r?\n$/, '').split(/\r?\n/);
  const indent = lines.find((line) => line.trim())?.search(/\S/) ?? 0;
  return `${lines.map((line) => line.slice(indent)).join('\n')}\n`;
}

export function moduleToJson(module: MirModule): MirJson {
  const { text } = module.source;
  const { ir, functions } = module.documents;
  const endBefore = (index: number): number => functions[index - 1]?.end ?? ir?.end ?? 0;
  return {
    version: 1,
    ...compact({
      comments: commentLines(text, { start: 0, end: ir?.start ?? 0 }, '#'),
      ir: ir && dedent(text.slice(ir.start, ir.end)),
    }),
    functions: functions.map((document, index) => functionToJson(module, document, endBefore(index))),
    ...compact({ commentsAfter: commentLines(text, { start: endBefore(functions.length), end: text.length }, '#') }),
  };
}
