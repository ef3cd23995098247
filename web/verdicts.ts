/** What the interpreter found when it ran each function before and after. */
import type { Verification } from '../src/optimizer/contract.js';
import { byId, counted, html } from './dom.js';

const MOST_VERDICTS = 50;
const WORST_FIRST = ['different', 'inconclusive', 'equal'] as const;

function explain({ verdict, reason, trials, rewritten, executed }: Verification): string {
  if (verdict === 'different') return `${reason}. It comes back unoptimized. Please report this.`;
  if (verdict === 'inconclusive') return `${reason}. It comes back optimized, and unchecked.`;
  if (trials === 0) return 'no pass changed it.';
  return `the same results in ${counted(trials, 'trial')}, which ran ${executed} of the ${rewritten} changed instructions.`;
}

function listInputs({ trial, exec, registers, memory }: NonNullable<Verification['inputs']>): HTMLElement {
  const lines = [
    `exec: ${exec}`,
    ...Object.entries(registers).map(([name, words]) => `${name}: ${words.join(' ')}`),
    ...Object.entries(memory).map(([address, word]) => `[${address}]: ${word}`),
  ];
  const listing = html('pre', { class: 'frame' }, lines.join('\n'));
  return html('details', {}, html('summary', {}, `The inputs of trial ${trial}`), listing);
}

export function showVerdicts(verification: readonly Verification[] | undefined): void {
  const groups = WORST_FIRST.map((kind) => (verification ?? []).filter(({ verdict }) => verdict === kind));
  const counts = groups.flatMap((group) => (group[0] ? `${group.length} ${group[0].verdict}` : []));
  const item = (each: Verification): HTMLElement =>
    html(
      'li',
      {},
      html('span', { class: 'badge', 'data-kind': each.verdict }, each.verdict),
      `${each.function}: ${explain(each)}`,
      ...(each.inputs ? [listInputs(each.inputs)] : []),
    );
  byId('verification').hidden = !verification;
  byId('verdict').textContent = `Verified: ${counts.join(', ') || 'no function'}`;
  byId('verdicts').replaceChildren(...groups.flat().slice(0, MOST_VERDICTS).map(item));
}
