/** The status line, errors and diagnostics. Each one that has a place links to its line. */
import { InputError, type Place } from '../src/errors.js';
import type { OptimizeResult } from '../src/optimizer/contract.js';
import { Refusal } from './api.js';
import { action, byId, counted, html } from './dom.js';
import type { Editor } from './editor.js';

const MOST_DIAGNOSTICS = 50;

export class Messages {
  constructor(private readonly editor: Editor) {}

  /** Replaces every other message. */
  status(text: string): void {
    byId('status').textContent = text;
    byId('problem').replaceChildren();
    byId('diagnostics').replaceChildren();
    this.editor.clearFault();
  }

  result({ stats: { before, after, passes, functions }, diagnostics }: OptimizeResult): void {
    const rewrites = passes.reduce((sum, pass) => sum + pass.rewrites, 0);
    const work = `${counted(rewrites, 'rewrite')} in ${counted(functions, 'function')}`;
    this.status(`${before.instructions} → ${after.instructions} MIR instructions: ${work}.`);
    const items = diagnostics
      .slice(0, MOST_DIAGNOSTICS)
      .map(({ severity, message, ...place }) =>
        html('li', { class: severity }, ...this.link(place), `${severity}: ${message}`),
      );
    const omitted = diagnostics.length - items.length;
    byId('diagnostics').append(...items, ...(omitted > 0 ? [html('li', {}, `And ${omitted} more.`)] : []));
  }

  problem(error: unknown): void {
    this.status('');
    // An input error is about a file that could not be read, so its place is not in the editor.
    const line = error instanceof InputError && error.place.line ? `Line ${error.place.line} of the file: ` : '';
    const place = error instanceof Refusal ? error.place : {};
    byId('problem').append(...this.link(place), line, error instanceof Error ? error.message : String(error));
    const found = this.editor.locate(place);
    if (found) this.editor.mark(found.offset);
  }

  private link(place: Place): (Node | string)[] {
    const found = this.editor.locate(place);
    if (!found) return [];
    const go = (): void => {
      this.editor.mark(found.offset);
      this.editor.focus();
    };
    return [action(`Line ${found.line}`, go), ': '];
  }
}
