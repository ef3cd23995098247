/** A diff in one column, for a narrow screen. The rule follows each changed line, where it takes no width. */
import { Decoration, EditorView } from '@codemirror/view';
import { hunksOf } from '../src/cli/diff/lines.js';
import type { Comparison, Listing } from '../src/cli/diff/steps.js';
import { cursorLine, goToLineAfter, listingView } from './code-view.js';
import type { Diff } from './diff-view.js';
import { counted } from './dom.js';

const CONTEXT_LINES = 2;
const SIGNS = { same: ' ', removed: '−', added: '+', skipped: '…' };

interface Row {
  readonly kind: keyof typeof SIGNS;
  readonly text: string;
  readonly rule?: string | undefined;
}

const theme = EditorView.theme({
  '&': { maxHeight: '70vh' },
  '.cm-line': { display: 'flow-root', paddingLeft: '4ch', textIndent: '-3.5ch' },
  '.removed': { background: 'var(--removed)' },
  '.added': { background: 'var(--added)' },
  '.skipped': { background: 'var(--shade)', color: 'var(--faint)' },
  '[data-rule]::after': { color: 'var(--rule)', content: 'attr(data-rule)', float: 'right', paddingLeft: '5ch' },
});

const rowsIn = ({ lines, rules }: Listing, kind: Row['kind'], start: number, end: number): Row[] =>
  lines.slice(start, end).map((text, index) => ({ kind, text: text.trim(), rule: rules.get(start + index) }));

function rowsOf({ before, after }: Comparison): Row[] {
  const hunks = hunksOf(before.lines, after.lines);
  const unchanged = (index: number): Row[] => {
    const [previous, next] = [hunks[index - 1], hunks[index]];
    const rows = rowsIn(after, 'same', previous?.after.end ?? 0, next?.after.start ?? after.lines.length);
    const skipped = rows.length - CONTEXT_LINES * (Number(!!previous) + Number(!!next));
    if (hunks.length > 0 && skipped > 1)
      rows.splice(previous ? CONTEXT_LINES : 0, skipped, { kind: 'skipped', text: counted(skipped, 'unchanged line') });
    return rows;
  };
  return unchanged(0).concat(
    hunks.flatMap((hunk, index) => [
      ...rowsIn(before, 'removed', hunk.before.start, hunk.before.end),
      ...rowsIn(after, 'added', hunk.after.start, hunk.after.end),
      ...unchanged(index + 1),
    ]),
  );
}

const isChanged = (row: Row | undefined): boolean => row?.kind === 'removed' || row?.kind === 'added';

export class UnifiedDiff implements Diff {
  private readonly rows: Row[];
  private readonly view: EditorView;

  constructor(parent: HTMLElement, comparison: Comparison, onRule: (rule: string | undefined) => void) {
    const rows = rowsOf(comparison);
    this.rows = rows;
    const marks = EditorView.decorations.compute([], ({ doc }) =>
      Decoration.set(
        rows.map(({ kind, rule }, index) =>
          Decoration.line({ class: kind, attributes: rule ? { 'data-rule': rule } : {} }).range(
            doc.line(index + 1).from,
          ),
        ),
      ),
    );
    this.view = new EditorView({
      parent,
      doc: rows.map(({ kind, text }) => `${SIGNS[kind]} ${text}`).join('\n'),
      extensions: [
        listingView('Changes'),
        theme,
        marks,
        EditorView.updateListener.of(
          ({ selectionSet, view }) => selectionSet && onRule(rows[cursorLine(view) - 1]?.rule),
        ),
      ],
    });
  }

  goToChange(direction: 'next' | 'previous'): void {
    const starts = this.rows.flatMap((row, index) =>
      isChanged(row) && !isChanged(this.rows[index - 1]) ? index + 1 : [],
    );
    goToLineAfter(this.view, starts, direction);
  }

  goToRule(rule: string): void {
    const lines = this.rows.flatMap((row, index) => (row.rule === rule ? index + 1 : []));
    goToLineAfter(this.view, lines, 'next');
  }

  destroy(): void {
    this.view.destroy();
  }
}
