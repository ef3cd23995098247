/**
 * npm run bench:census -- --before DIR --after DIR [--ratio N]
 * Lists the forms that the second folder's listings have at least N times as often as the first's. These are the ones
 * that LLVM seldom makes, so look for reports against each.
 */
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { instructionsOf } from '../dist/formats/assembly/figures.js';
import { readStatement } from '../dist/formats/assembly/statement.js';
import { listTree } from '../dist/support/tree.js';

const text = { type: 'string', default: '' } as const;
const { before, after, ratio } = parseArgs({
  options: { before: text, after: text, ratio: { ...text, default: '10' } },
}).values;

/** The opcode, the opcode with each of its modifiers and kinds of source, and the two opcodes of a pair. */
function formsOf(line: string): string[] {
  if (line.includes('::'))
    return [
      line
        .split('::')
        .map((half) => readStatement(half).mnemonic)
        .join(' :: '),
    ];
  const { mnemonic, operands, modifiers } = readStatement(line);
  if (/^s_(wait|delay|nop|clause|c?branch)/.test(mnemonic)) return [];
  const sources = mnemonic.startsWith('v_') ? operands.slice(1).join(' ') : '';
  const kinds = { neg: /-\|?[vs]/, abs: /\|/, sext: /sext/, literal: /0x/, sgpr: /\bs[\d[]/ };
  const named = [...modifiers].map(([name, value]) => {
    if (/sel/.test(name)) return `${name}:${value}`;
    return value.startsWith('-') ? `${name}:negative` : name;
  });
  const traits = [...named, ...Object.entries(kinds).flatMap(([name, sign]) => (sign.test(sources) ? name : []))];
  return [mnemonic, ...traits.map((trait) => `${mnemonic} ${trait}`)];
}

function countsIn(folder: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { path } of listTree(folder, ['.s']).files)
    for (const form of instructionsOf(readFileSync(`${folder}/${path}`, 'utf8')).flatMap(formsOf))
      counts.set(form, (counts.get(form) ?? 0) + 1);
  return counts;
}

const theirs = countsIn(before);
for (const [form, count] of [...countsIn(after)].sort())
  if (count >= Number(ratio) * (theirs.get(form) ?? 0)) console.log(`${form}\t${theirs.get(form) ?? 0}\t${count}`);
