/** The list of remarks and its filter. A real module has tens of thousands, so rows are made only as they are asked for. */
import type { Remark } from '../src/optimizer/contract.js';
import { byId, html } from './dom.js';
import type { Editor } from './editor.js';
import { linkToLine } from './messages.js';

const ROWS_AT_ONCE = 300;
const KIND_NAMES = { passed: 'applied', missed: 'missed' };

const wordsOf = ({ rule, pass, message }: Remark): string => `${rule} (${pass}): ${message}`;

export class Remarks {
  private readonly filter = byId<HTMLInputElement>('remark-filter');
  private readonly kind = byId<HTMLSelectElement>('remark-kind');
  private readonly everywhere = byId<HTMLInputElement>('remark-everywhere');
  private readonly list = byId('remark-list');
  private readonly more = byId('more-remarks');
  private all: readonly Remark[] = [];
  private matching: readonly Remark[] = [];
  private functionName = '';

  constructor(private readonly editor: Editor) {
    for (const control of [this.filter, this.kind, this.everywhere])
      control.addEventListener('input', () => this.render());
    this.more.addEventListener('click', () => this.addRows());
  }

  /** They are listed once a function is chosen. The few applied ones come first. */
  take(remarks: readonly Remark[] | undefined): void {
    this.all = remarks?.toSorted((a, b) => Number(a.kind === 'missed') - Number(b.kind === 'missed')) ?? [];
    byId('remark-section').hidden = !remarks;
  }

  showFunction(name: string): void {
    this.functionName = name;
    this.render();
  }

  private render(): void {
    const inScope = this.all.filter((remark) => this.everywhere.checked || remark.function === this.functionName);
    const applied = inScope.filter(({ kind }) => kind === 'passed').length;
    const scope = this.everywhere.checked ? 'all functions' : this.functionName;
    byId('remark-title').textContent = `Remarks on ${scope}: ${applied} applied, ${inScope.length - applied} missed`;
    const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    this.matching = inScope
      .filter(({ kind }) => this.kind.value === '' || this.kind.value === kind)
      .filter((remark) => words.every((word) => this.textOf(remark).toLowerCase().includes(word)));
    this.list.replaceChildren();
    this.addRows();
  }

  private textOf(remark: Remark): string {
    return this.everywhere.checked ? `in ${remark.function}: ${wordsOf(remark)}` : wordsOf(remark);
  }

  private addRows(): void {
    const start = this.list.childElementCount;
    for (const remark of this.matching.slice(start, start + ROWS_AT_ONCE)) {
      const badge = html('span', { class: 'badge', 'data-kind': remark.kind }, KIND_NAMES[remark.kind]);
      this.list.append(html('li', {}, badge, ...linkToLine(this.editor, remark), this.textOf(remark)));
    }
    const shown = this.list.childElementCount;
    byId('remark-count').textContent = `${shown} of ${this.matching.length} shown.`;
    this.more.hidden = shown === this.matching.length;
    if (start > 0) this.list.children[start]?.scrollIntoView({ block: 'nearest' });
  }
}
