/** Two listings side by side, with the rule beside each changed line. Only the lines in view are drawn. */
import { Change, diff, goToNextChunk, goToPreviousChunk, MergeView } from '@codemirror/merge';
import type { EditorStateConfig, Extension } from '@codemirror/state';
import { Decoration, EditorView, GutterMarker, gutter, highlightActiveLineGutter, lineNumbers } from '@codemirror/view';
import { hunksOf, linesOf } from '../src/cli/diff/lines.js';
import type { Comparison, Listing } from '../src/cli/diff/steps.js';
import { cursorLine, goToLineAfter, listingView } from './code-view.js';

class RuleMarker extends GutterMarker {
  constructor(private readonly rule: string) {
    super();
  }

  override eq(other: RuleMarker): boolean {
    return other.rule === this.rule;
  }

  override toDOM(): Node {
    return document.createTextNode(this.rule);
  }
}

const LONGEST_REFINED_HUNK = 2000;

function lineStarts(lines: readonly string[]): number[] {
  let offset = 0;
  return [0, ...lines.map((line) => (offset += line.length + 1))];
}

/** The library compares characters, and gives up on a long function. Lines go first here, as in the CLI. */
function changesByLine(before: string, after: string): Change[] {
  const [olds, news] = [linesOf(before), linesOf(after)];
  const [oldStarts, newStarts] = [lineStarts(olds), lineStarts(news)];
  return hunksOf(olds, news).flatMap((hunk) => {
    const [fromA = 0, toA = 0] = [oldStarts[hunk.before.start], oldStarts[hunk.before.end]];
    const [fromB = 0, toB = 0] = [newStarts[hunk.after.start], newStarts[hunk.after.end]];
    const isLineForLine = hunk.before.end - hunk.before.start === hunk.after.end - hunk.after.start;
    if (!isLineForLine || toA - fromA > LONGEST_REFINED_HUNK) return new Change(fromA, toA, fromB, toB);
    return diff(before.slice(fromA, toA), after.slice(fromB, toB)).map(
      (inner) => new Change(fromA + inner.fromA, fromA + inner.toA, fromB + inner.fromB, fromB + inner.toB),
    );
  });
}

/** For each side, by line from 0: the line that stands beside a changed one. */
function twinsOf({ before, after }: Comparison): [Map<number, string>, Map<number, string>] {
  const [left, right] = [new Map<number, string>(), new Map<number, string>()];
  for (const hunk of hunksOf(before.lines, after.lines))
    for (let [a, b] = [hunk.before.start, hunk.after.start]; a < hunk.before.end && b < hunk.after.end; a++, b++) {
      left.set(a, after.lines[b] ?? '');
      right.set(b, before.lines[a] ?? '');
    }
  return [left, right];
}

/** Each line holds its twin unseen, so both are as high as the one that wraps more often. */
const asHighAs = (twins: ReadonlyMap<number, string>): Extension =>
  EditorView.decorations.compute([], ({ doc }) =>
    Decoration.set(
      [...twins].map(([line, twin]) =>
        Decoration.line({ attributes: { 'data-twin': twin } }).range(doc.line(line + 1).from),
      ),
    ),
  );

/** Both sides get the same gutters, or equal lines would wrap at different places. */
function gutterWidths({ before, after }: Comparison): Extension {
  const rules = [...before.rules.values(), ...after.rules.values()];
  const longest = rules.reduce((most, { length }) => Math.max(most, length), 0);
  const digits = String(Math.max(before.lines.length, after.lines.length) + 1).length;
  return EditorView.theme({
    '.cm-lineNumbers': { width: `${digits + 2}ch` },
    '.rule-gutter': { width: `${longest + 1.5}ch` },
  });
}

const theme = EditorView.theme({
  '&.cm-merge-a .cm-changedLine': { background: 'var(--removed)' },
  '&.cm-merge-b .cm-changedLine': { background: 'var(--added)' },
  '&.cm-editor.cm-merge-a .cm-changedText': { background: 'color-mix(in srgb, var(--loss) 12%, transparent)' },
  '&.cm-editor.cm-merge-b .cm-changedText': { background: 'color-mix(in srgb, var(--gain) 14%, transparent)' },
  '.cm-content .cm-collapsedLines::before, .cm-content .cm-collapsedLines::after': { content: '"…"' },
  '.cm-line': { paddingLeft: '6ch', textIndent: '-6ch' },
  '[data-twin]': { display: 'flow-root' },
  '[data-twin]::before': {
    content: 'attr(data-twin)',
    float: 'left',
    marginRight: '-100%',
    visibility: 'hidden',
    width: '100%',
  },
  '.cm-gutter .cm-activeLineGutter': { background: 'var(--line)' },
  '.cm-content .cm-collapsedLines': { background: 'var(--shade)', color: 'var(--faint)' },
  '.rule-gutter .cm-gutterElement': { color: 'var(--rule)', cursor: 'pointer', padding: '0 4px' },
});

/** A diff is made with a function that hears of the rule behind the line that the cursor has moved to. */
export interface Diff {
  goToChange(direction: 'next' | 'previous'): void;
  /** Goes to the rule's next line, and round to its first. */
  goToRule(rule: string): void;
  destroy(): void;
}

export class SplitDiff implements Diff {
  private readonly merge: MergeView;

  constructor(
    parent: HTMLElement,
    private readonly shown: Comparison,
    private readonly onRule: (rule: string | undefined) => void,
  ) {
    const [left, right] = twinsOf(shown);
    const widths = gutterWidths(shown);
    this.merge = new MergeView({
      parent,
      a: this.side('Code before', shown.before, [widths, asHighAs(left)]),
      b: this.side('Code after', shown.after, [widths, asHighAs(right)]),
      diffConfig: { override: changesByLine },
      collapseUnchanged: { margin: 3, minSize: 6 },
    });
  }

  goToChange(direction: 'next' | 'previous'): void {
    const { a, b } = this.merge;
    // Code that was only erased has its rule on the left, so the right side goes last and wins if it has one.
    for (const view of [a, b]) (direction === 'next' ? goToNextChunk : goToPreviousChunk)(view);
    this.onRule(ruleAtCursor(b, this.shown.after) ?? ruleAtCursor(a, this.shown.before));
  }

  goToRule(rule: string): void {
    const isAdded = [...this.shown.after.rules.values()].includes(rule);
    const [view, { rules }] = isAdded ? [this.merge.b, this.shown.after] : [this.merge.a, this.shown.before];
    const lines = [...rules].flatMap(([line, name]) => (name === rule ? line + 1 : [])).sort((a, b) => a - b);
    goToLineAfter(view, lines, 'next');
  }

  destroy(): void {
    this.merge.destroy();
  }

  private side(label: string, listing: Listing, alignment: Extension): EditorStateConfig {
    const rules = gutter({
      class: 'rule-gutter',
      lineMarker: ({ state }, { from }) => {
        const rule = listing.rules.get(state.doc.lineAt(from).number - 1);
        return rule ? new RuleMarker(rule) : null;
      },
      domEventHandlers: {
        click: (view, { from }) => {
          view.dispatch({ selection: { anchor: from } });
          return true;
        },
      },
    });
    return {
      doc: listing.lines.map((line) => `${line}\n`).join(''),
      extensions: [
        listingView(label),
        lineNumbers(),
        rules,
        theme,
        alignment,
        highlightActiveLineGutter(),
        EditorView.updateListener.of(({ selectionSet, heightChanged, view }) => {
          // The height of a wrapped line is a guess until it is drawn. The library misses some of the corrections,
          // and the sides drift apart; this makes it line them up again.
          if (heightChanged) this.merge?.reconfigure({});
          if (selectionSet) this.onRule(ruleAtCursor(view, listing));
        }),
      ],
    };
  }
}

const ruleAtCursor = (view: EditorView, { rules }: Listing): string | undefined => rules.get(cursorLine(view) - 1);
