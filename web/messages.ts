/** The status line, errors, diagnostics and remarks. Each one that has a place links to its line. */

import type { OptimizeResult, Remark } from '../src/optimizer/contract.js';
import { InputError, type Place } from '../src/support/errors.js';
import { Refusal } from './api.js';
import { action, byId, counted, html } from './dom.js';
import type { Editor } from './editor.js';

const MOST_DIAGNOSTICS = 50;
const MOST_REMARKS = 300;

function listUpTo<Item>(most: number, items: readonly Item[], show: (item: Item) => HTMLElement): HTMLElement[] {
  const rest = items.length > most ? [html('li', {}, `And ${items.length - most} more.`)] : [];
  return [...items.slice(0, most).map(show), ...rest];
}

export class Messages {
  private remarks: readonly Remark[] | undefined;

  constructor(private readonly editor: Editor) {}

  /** Replaces every other message. */
  status(text: string): void {
    byId('status').textContent = text;
    byId('problem').replaceChildren();
    byId('diagnostics').replaceChildren();
    this.editor.clearFault();
  }

  result({ format, stats: { before, after, passes, functions }, diagnostics, remarks }: OptimizeResult): void {
    const rewrites = passes.reduce((sum, pass) => sum + pass.rewrites, 0);
    const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
    const work = `${counted(rewrites, 'rewrite')} in ${counted(functions, 'function')}`;
    this.status(`${before.instructions} → ${after.instructions} MIR instructions: ${work}.`);
    if (warnings.length > 0)
      byId('status').append(' ', html('span', { class: 'warning' }, `${counted(warnings.length, 'warning')}.`));
    if (format === 'dag') byId('status').append(' Without isel the result stays a DAG, and no later pass runs.');
    byId('diagnostics').append(
      ...listUpTo(MOST_DIAGNOSTICS, diagnostics, ({ severity, message, ...place }) =>
        html('li', { class: severity }, ...this.link(place), `${severity}: ${message}`),
      ),
    );
    this.remarks = remarks;
  }

  showRemarks(name: string): void {
    const remarks = this.remarks?.filter((remark) => remark.function === name) ?? [];
    const missed = remarks.filter(({ kind }) => kind === 'missed');
    const applied = remarks.filter(({ kind }) => kind === 'passed');
    byId('remark-section').hidden = !this.remarks;
    byId('remark-title').textContent = `Remarks on ${name}: ${missed.length} missed, ${applied.length} applied`;
    byId('remark-list').replaceChildren(
      ...listUpTo(MOST_REMARKS, [...missed, ...applied], ({ kind, rule, pass, message, ...place }) => {
        const badge = html('span', { class: 'badge', 'data-kind': kind }, kind === 'passed' ? 'applied' : kind);
        return html('li', {}, badge, ...this.link(place), `${rule} (${pass}): ${message}`);
      }),
    );
  }

  problem(error: unknown): void {
    this.status('');
    // An input error is about a file that could not be read, so its place is not in the editor.
    const line = error instanceof InputError && error.place.line ? `Line ${error.place.line} of the file: ` : '';
    const place = error instanceof Refusal ? (error.problem as Place) : {};
    byId('problem').append(...this.link(place), line, error instanceof Error ? error.message : String(error));
    const found = this.editor.locate(place);
    if (found) this.editor.mark(found.offset);
  }

  private link(place: { [Key in keyof Place]: Place[Key] | undefined }): (Node | string)[] {
    const found = this.editor.locate(place as Place);
    if (!found) return [];
    const go = (): void => {
      this.editor.mark(found.offset);
      this.editor.focus();
    };
    return [action(`Line ${found.line}`, go), ': '];
  }
}
