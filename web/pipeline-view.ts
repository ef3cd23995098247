/** A step for each pass, the step's diff, and the rules behind it. */
import { type Comparison, stepsOf, wholeOf } from '../src/diff/steps.js';
import type { FunctionTrace, OptimizeResult } from '../src/optimizer/contract.js';
import type { RuleEntry } from './api.js';
import { DiffView } from './diff-view.js';
import { action, byId, html } from './dom.js';

const growthOf = ({ before, after }: Comparison): string => {
  const growth = after.lines.length - before.lines.length;
  return growth > 0 ? `+${growth}` : growth < 0 ? `−${-growth}` : '±0';
};

function describeRule({ why, proof, from, to, when = [] }: RuleEntry): (Node | string)[] {
  const badge = html('span', { class: 'proof', 'data-proof': proof }, proof);
  const guards = when.length > 0 ? `, when ${when.join(' and ')}` : '';
  return [badge, why, ...(from ? [html('code', {}, `${from} → ${to}${guards}`)] : [])];
}

export class PipelineView {
  private readonly functions = byId<HTMLSelectElement>('function');
  private readonly ruleList = byId('rules');
  private readonly diff = new DiffView(byId('diff'), (rule) => this.highlight(rule));
  private rules: readonly RuleEntry[] = [];

  constructor() {
    byId('next-change').addEventListener('click', () => this.diff.goToChange('next'));
    byId('previous-change').addEventListener('click', () => this.diff.goToChange('previous'));
  }

  show({ trace = [], stats }: OptimizeResult, rules: readonly RuleEntry[]): void {
    this.rules = rules;
    const passes = stats.passes.map(({ name }) => name);
    this.functions.replaceChildren();
    for (const each of trace) this.functions.add(new Option(each.function + (each.steps.length ? '' : ' (unchanged)')));
    this.functions.selectedIndex = Math.max(
      0,
      trace.findIndex(({ steps }) => steps.length > 0),
    );
    const showChosen = (): void =>
      this.showFunction(trace[this.functions.selectedIndex] ?? { function: '', before: '', steps: [] }, passes);
    this.functions.onchange = showChosen;
    showChosen();
  }

  private showFunction(trace: FunctionTrace, passes: readonly string[]): void {
    const choice = (name: string, comparison: Comparison | undefined): HTMLElement => {
      const radio = html('input', { type: 'radio', name: 'step' });
      radio.disabled = !comparison;
      radio.addEventListener('change', () => comparison && this.showStep(name, comparison));
      const growth = comparison ? growthOf(comparison) : '';
      return html('label', comparison ? {} : { title: 'It changed nothing.' }, radio, html('span', {}, name), growth);
    };
    const waiting = stepsOf(trace);
    const steps = passes.map((pass) => choice(pass, waiting[0]?.pass === pass ? waiting.shift() : undefined));
    byId('steps').replaceChildren(choice('all passes', wholeOf(trace)), ...steps);
    byId('steps').querySelector('input')?.click();
  }

  private showStep(name: string, comparison: Comparison): void {
    byId('before-title').textContent = `Before ${name}`;
    byId('after-title').textContent = `After ${name}`;
    const names = new Set([...comparison.after.rules.values(), ...comparison.before.rules.values()]);
    const items = [...names].sort().map((rule) => {
      const entry = this.rules.find((each) => each.name === rule);
      const link = action(rule, () => this.diff.goToRule(rule));
      link.title = 'Go to its next line';
      return html('li', { 'data-rule': rule }, link, ...(entry ? describeRule(entry) : []));
    });
    this.ruleList.replaceChildren(...items);
    this.diff.show(comparison);
  }

  private highlight(rule: string | undefined): void {
    for (const item of this.ruleList.querySelectorAll('li')) {
      const isCurrent = item.dataset.rule === rule;
      item.setAttribute('aria-current', String(isCurrent));
      // Only the list scrolls: moving the page would take the diff out of view.
      if (isCurrent) this.ruleList.scrollTop = item.offsetTop;
    }
  }
}
