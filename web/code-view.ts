/** What the editor and the two sides of the diff share: colours and line numbers. */
import type { Extension } from '@codemirror/state';
import { Decoration, EditorView, lineNumbers, MatchDecorator, ViewPlugin, type ViewUpdate } from '@codemirror/view';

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
  lineNumbers(),
  colours,
  theme,
];

/** Puts the cursor at `offset` and brings it into the middle of the view. */
export function goTo(view: EditorView, offset: number): void {
  view.dispatch({ selection: { anchor: offset }, effects: EditorView.scrollIntoView(offset, { y: 'center' }) });
}
