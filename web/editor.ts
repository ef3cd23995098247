/** The input. Tab is left to the browser, so the editor is no trap for the keyboard. */
import { history, historyKeymap, isolateHistory, standardKeymap } from '@codemirror/commands';
import { Annotation, Compartment } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import type { Place } from '../src/support/errors.js';
import { codeView, goTo } from './code-view.js';

const FAULT = Decoration.line({ class: 'fault' });
/** Marks a change that the page made, and not the user. */
const OPENED = Annotation.define<true>();

const PLAIN_FORM = { mark: '', lineBreak: '\n' };

/** The offset of what a pointer into the request names, or of the nearest thing around it that exists. */
function offsetOfPointer(tree: () => Node | undefined, pointer: string): number | undefined {
  const [, field, ...keys] = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  let node = field === 'code' ? tree() : undefined;
  for (const key of keys) {
    const inner = node && findNodeAtLocation(node, [node.type === 'array' ? Number(key) : key]);
    if (!inner) break;
    node = inner;
  }
  return node?.offset;
}

export class Editor {
  private readonly view: EditorView;
  private readonly fault = new Compartment();

  /** The view holds neither a byte order mark nor CRLF. They go back into the text, so that a file keeps its form. */
  private form = PLAIN_FORM;
  /** Both are made once for each state of the text. */
  private cached: { text?: string; tree?: Node | undefined } = {};

  /** `onEdit` is told whether most of the text has gone. */
  constructor(parent: HTMLElement, onEdit: (isReplaced: boolean) => void) {
    this.view = new EditorView({
      parent,
      extensions: [
        codeView('Input code'),
        lineNumbers(),
        placeholder('Paste or drop MIR or a DAG, then press Ctrl+Enter.'),
        history(),
        keymap.of([...standardKeymap, ...historyKeymap]),
        this.fault.of([]),
        EditorView.theme({ '.fault': { background: 'var(--removed)', boxShadow: 'inset 3px 0 var(--loss)' } }),
        EditorView.updateListener.of(({ docChanged, changes, transactions }) => {
          if (!docChanged) return;
          this.cached = {};
          this.clearFault();
          let left = 0;
          changes.iterGaps((_from, _to, length) => {
            left += length;
          });
          if (transactions.some((each) => each.annotation(OPENED))) return;
          if (left === 0) this.form = PLAIN_FORM;
          onEdit(2 * left <= changes.length);
        }),
      ],
    });
  }

  get text(): string {
    const { doc } = this.view.state;
    this.cached.text ??= this.form.mark + doc.sliceString(0, doc.length, this.form.lineBreak);
    return this.cached.text;
  }

  set text(text: string) {
    const insert = text.replace(/^\uFEFF/, '');
    const annotations = [OPENED.of(true), isolateHistory.of('full')];
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert }, annotations });
    this.form = { mark: insert === text ? '' : '\uFEFF', lineBreak: /\r?\n/.exec(text)?.[0] ?? '\n' };
    // Until it is edited, a file with both kinds of line break keeps each. The service takes no CR alone.
    this.cached = { text: text.replace(/\r(?!\n)/g, '\n') };
    // llc's MIR begins with a hundred lines of IR and settings, which are not what a reader came for.
    const start = Math.max(0, this.view.state.doc.toString().search(/^body:/m));
    this.view.dispatch({ effects: EditorView.scrollIntoView(start, { y: 'start', yMargin: start ? 0 : 5 }) });
  }

  /** The line of a place, from 1, and its offset. A place outside the code has none. */
  locate({ line, column = 1, pointer }: Place): { line: number; offset: number } | undefined {
    const { doc } = this.view.state;
    const named = line === undefined ? undefined : doc.line(Math.min(line, doc.lines));
    const tree = (): Node | undefined => (this.cached.tree ??= parseTree(doc.toString()));
    const offset = named ? Math.min(named.from + column - 1, named.to) : offsetOfPointer(tree, pointer ?? '');
    return offset === undefined ? undefined : { line: doc.lineAt(offset).number, offset };
  }

  mark(offset: number): void {
    const at = Math.min(offset, this.view.state.doc.length);
    const marked = Decoration.set(FAULT.range(this.view.state.doc.lineAt(at).from));
    this.view.dispatch({ effects: this.fault.reconfigure(EditorView.decorations.of(marked)) });
    goTo(this.view, at);
  }

  clearFault(): void {
    this.view.dispatch({ effects: this.fault.reconfigure([]) });
  }

  focus(): void {
    this.view.focus();
    this.view.dom.scrollIntoView({ block: 'nearest' });
  }
}
