/** Compares the optimizer's answer with what the plugin sent, so that the plugin touches only what has changed. */

import type { Remark } from '../../optimizer/contract.js';
import { quote } from '../../support/errors.js';
import { type BlockEdit, LINE_KINDS, type PlacedRemark } from './messages.js';

interface Block {
  readonly number: number;
  header: string;
  readonly lines: { readonly text: string; readonly isBundled: boolean }[];
}

const BODY = '\nbody: |\n';
const MARK = /,? (?:pcsections !0, )?debug-location !(\d+)(?= ::|(?: \{)?$)/;

const originOf = (line: string): number => Number(MARK.exec(line)?.[1] ?? -1);
const nameOf = (code: string): string | undefined => /^name:.*/m.exec(code)?.[0];

const bodyOf = (code: string): string => code.slice(code.indexOf(BODY) + BODY.length);

/** In wave32 LLVM prints `$vcc_lo` for an implicit operand, and reads `$vcc`. Either may come back. */
const spelling = (text: string): string =>
  text.replace(/\$vcc_lo(?<= implicit(?:-def)?(?: \w+){0,3} \$vcc_lo)/g, () => '$vcc');

function blocksOf(code: string): Block[] {
  const blocks: Block[] = [];
  let isBundled = false;
  for (const line of bodyOf(code).split('\n')) {
    const text = line.trim();
    const [block, label] = [blocks.at(-1), /^bb\.(\d{1,9})\b/.exec(text)];
    if (isBundled && (label || text === '...')) throw new Error('the answer leaves a bundle open');
    if (text === '...') return blocks;
    if (!text || text.startsWith(';')) continue;
    if (label) blocks.push({ number: Number(label[1]), header: '', lines: [] });
    else if (!block) throw new Error(`the answer has ${quote(text)} in place of a block`);
    else if (/^(successors|liveins):/.test(text)) block.header += `${text}\n`;
    else if (text === '}') isBundled = false;
    else {
      block.lines.push({ text: text.replace(/ \{$/, ''), isBundled });
      isBundled ||= text.endsWith(' {');
    }
  }
  throw new Error("the answer's code is cut short");
}

/** Undefined if nothing has changed. */
export function editsBetween(sent: string, answer: string): BlockEdit[] | undefined {
  if (nameOf(answer) !== nameOf(sent) || !answer.includes(BODY)) throw new Error('the answer is not for this function');
  if (spelling(bodyOf(answer)) === spelling(bodyOf(sent))) return undefined;
  const [before, after] = [blocksOf(sent), blocksOf(answer)];
  if (new Set(after.map(({ number }) => number)).size < after.length) throw new Error('the answer has a block twice');
  const headers = new Map(before.map(({ number, header }) => [number, header]));
  const unplaced: (string | undefined)[] = before.flatMap(({ lines }) => lines.map(({ text }) => spelling(text)));
  return after.map(({ number, header, lines }) => {
    const edit: BlockEdit = { number, added: '', origins: [], kinds: [] };
    if (header !== headers.get(number)) edit.header = header;
    for (const { text, isBundled } of lines) {
      const origin = originOf(text);
      const isKept = unplaced[origin] === spelling(text);
      if (isKept) unplaced[origin] = undefined;
      else edit.added += `${text.replace(MARK, '')}\n`;
      edit.origins.push(origin);
      edit.kinds.push((isKept ? 0 : LINE_KINDS.added) | (isBundled ? LINE_KINDS.bundled : 0));
    }
    return edit;
  });
}

export function placeRemarks(sent: string, remarks: readonly Remark[]): PlacedRemark[] {
  const lines = sent.split('\n');
  return remarks.map(({ kind, rule, message, line = 0 }) => ({
    kind,
    rule: String(rule),
    message: `${rule} ${kind === 'passed' ? 'applied' : 'missed'}: ${message}`,
    origin: originOf(lines[line - 1] ?? ''),
  }));
}
