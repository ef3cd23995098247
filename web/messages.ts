/** The status line, errors and diagnostics. Each one that has a place links to its line. */

import type { OptimizeResult } from '../src/optimizer/contract.js';
import { InputError, type Place } from '../src/support/errors.js';
import { Refusal } from './api.js';
import { action, byId, counted, html } from './dom.js';
import type { Editor } from './editor.js';

const MOST_DIAGNOSTICS = 50;

export function linkToLine(editor: Editor, place: { [Key in keyof Place]: Place[Key] | undefined }): (Node | string)[] {
  const found = editor.locate(place as Place);
  if (!found) return [];
  const go = (): void => {
    editor.mark(found.offset);
    editor.focus();
  };
  return [action(`Line ${found.line}`, go), ': '];
}

export class Messages {
  constructor(private readonly editor: Editor) {}

  /** Replaces every other message. */
  status(text: string): void {
    byId('status').textContent = text;
    byId('problem').replaceChildren();
    byId('diagnostics').replaceChildren();
    this.editor.clearFault();
  }

  result({ format, stats: { before, after, passes, functions }, diagnostics }: OptimizeResult): void {
    const rewrites = passes.reduce((sum, pass) => sum + pass.rewrites, 0);
    const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
    const work = `${counted(rewrites, 'rewrite')} in ${counted(functions, 'function')}`;
    this.status(`${before.instructions} → ${after.instructions} MIR instructions: ${work}.`);
    if (warnings.length > 0)
      byId('status').append(' ', html('span', { class: 'warning' }, `${counted(warnings.length, 'warning')}.`));
    if (format === 'dag') byId('status').append(' Without isel the result stays a DAG, and no later pass runs.');
    for (const { severity, message, ...place } of diagnostics.slice(0, MOST_DIAGNOSTICS))
      byId('diagnostics').append(
        html('li', { class: severity }, ...linkToLine(this.editor, place), `${severity}: ${message}`),
      );
    if (diagnostics.length > MOST_DIAGNOSTICS)
      byId('diagnostics').append(html('li', {}, `And ${diagnostics.length - MOST_DIAGNOSTICS} more.`));
  }

  problem(error: unknown): void {
    this.status('');
    // An input error is about a file that could not be read, so its place is not in the editor.
    const line = error instanceof InputError && error.place.line ? `Line ${error.place.line} of the file: ` : '';
    const place = error instanceof Refusal ? (error.problem as Place) : {};
    byId('problem').append(
      ...linkToLine(this.editor, place),
      line,
      error instanceof Error ? error.message : String(error),
    );
    const found = this.editor.locate(place);
    if (found) this.editor.mark(found.offset);
  }
}
