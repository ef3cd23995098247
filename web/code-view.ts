/** What the editor and the diffs share. */
import { standardKeymap } from '@codemirror/commands';
import { EditorState, type Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap, MatchDecorator, ViewPlugin, type ViewUpdate } from '@codemirror/view';

const TOKENS = new MatchDecorator({
  regexp: /(?<faint>(?<=^|\s)[;#] .*| :: .*)|(?<register>[%$][\w.-]+)|(?<opcode>\b[A-Z][A-Z\d]*_\w+|\b(?:COPY|PHI)\b)/g,
  decoration: ({ groups = {} }) => Decoration.mark({ class: Object.keys(groups).find((name) => groups[name]) ?? '' }),
});

const colours = ViewPlugin.define(
  (view) => ({
    decorations: TOKENS.createDeco(view),
    update(update: ViewUpdate) {
      this.decorations = TOKENS.updateDeco(update, this.decorations);
    },
  }),
  { decorations: ({ decorations }) => decorations },
);

const theme = EditorView.theme({
  '&': { fontSize: '12px' },
  '&.cm-focused': { outline: '2px solid var(--accent)', outlineOffset: '-2px' },
  '.cm-scroller': { fontFamily: 'var(--code)' },
  '.cm-content': { caretColor: 'var(--ink)' },
  '.cm-gutters': { background: 'var(--shade)', borderColor: 'var(--line)', color: 'var(--faint)' },
  '.cm-placeholder, .faint': { color: 'var(--faint)' },
  '.register': { color: 'var(--accent)' },
  '.opcode': { fontWeight: '600' },
});

export const codeView = (label: string): Extension => [
  EditorView.cspNonce.of(document.querySelector<HTMLElement>('[nonce]')?.nonce ?? ''),
  EditorView.contentAttributes.of({ 'aria-label': label }),
  colours,
  theme,
];

/** For code that is only read. */
export const listingView = (label: string): Extension => [
  codeView(label),
  EditorView.lineWrapping,
  EditorState.readOnly.of(true),
  keymap.of(standardKeymap),
];

export const cursorLine = ({ state }: EditorView): number => state.doc.lineAt(state.selection.main.head).number;

/** Goes to the nearest of some ascending lines in that direction, and round from the last to the first. */
export function goToLineAfter(view: EditorView, lines: readonly number[], direction: 'next' | 'previous'): void {
  const here = cursorLine(view);
  const line =
    direction === 'next'
      ? (lines.find((each) => each > here) ?? lines[0])
      : (lines.findLast((each) => each < here) ?? lines.at(-1));
  if (line) goTo(view, view.state.doc.line(line).from);
}

/** Puts the cursor at `offset` and brings it into the middle of the view. */
export function goTo(view: EditorView, offset: number): void {
  view.dispatch({ selection: { anchor: offset }, effects: EditorView.scrollIntoView(offset, { y: 'center' }) });
}
