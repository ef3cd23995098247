/** A step for each pass, the step's diff, and the rules behind it. */
import { type Comparison, stepsOf, wholeOf } from '../src/cli/diff/steps.js';
import type { FunctionTrace, OptimizeResult } from '../src/optimizer/contract.js';
import type { RuleEntry } from './api.js';
import { type Diff, SplitDiff } from './diff-view.js';
import { action, byId, html } from './dom.js';
import { UnifiedDiff } from './unified-diff.js';
import type { Work } from './work.js';

const ALL_PASSES = 'all passes';
/** Two listings need this much room beside the steps. */
const WIDE = matchMedia('(min-width: 1100px)');

interface Listener {
  /** The user has chosen a function or a step. */
  onChoice(choice: Work): void;
  onFunction(name: string): void;
  onSwitchOff(rule: string): void;
}

const signed = (growth: number): string => (growth > 0 ? `+${growth}` : growth < 0 ? `−${-growth}` : '±0');

function describeRule({ why, proof, from, to, when = [] }: RuleEntry): (Node | string)[] {
  const badge = html('span', { class: 'badge proof', 'data-kind': proof }, proof);
  const guards = when.length > 0 ? `, when ${when.join(' and ')}` : '';
  return [' ', badge, why, ...(from ? [html('code', {}, `${from} → ${to}${guards}`)] : [])];
}

export class PipelineView {
  private readonly functions = byId<HTMLSelectElement>('function');
  private readonly ruleList = byId('rules');
  private diff: Diff | undefined;
  private rules: readonly RuleEntry[] = [];
  /** It outlasts a function or a setting with which that pass changes nothing. */
  private wantedStep = '';

  constructor(private readonly listener: Listener) {
    byId('next-change').addEventListener('click', () => this.diff?.goToChange('next'));
    byId('previous-change').addEventListener('click', () => this.diff?.goToChange('previous'));
  }

  show({ trace = [], stats }: OptimizeResult, rules: readonly RuleEntry[], wanted: Work): void {
    this.rules = rules;
    this.wantedStep = wanted.step ?? '';
    this.functions.replaceChildren();
    for (const { function: name, steps } of trace)
      this.functions.add(new Option(steps.length > 0 ? name : `${name} (unchanged)`, name));
    const first = trace.find((each) => each.function === wanted.function) ?? trace.find(({ steps }) => steps[0]);
    this.functions.selectedIndex = first ? trace.indexOf(first) : 0;
    byId('step-scope').textContent = `Instructions${stats.functions > 1 ? ` in all ${stats.functions} functions` : ''}`;
    const showChosen = (): void =>
      this.showFunction(trace[this.functions.selectedIndex] ?? { function: '', before: '', steps: [] }, stats);
    this.functions.onchange = () => {
      this.listener.onChoice({ function: this.functions.value });
      showChosen();
    };
    showChosen();
  }

  private showFunction(trace: FunctionTrace, { before, after, passes }: OptimizeResult['stats']): void {
    const whole = wholeOf(trace);
    const waiting = stepsOf(trace);
    const steps = passes.map(({ name, rewrites, instructionsBefore, instructionsAfter }) => ({
      name,
      comparison: waiting[0]?.pass === name ? waiting.shift() : undefined,
      growth:
        rewrites > 0 || instructionsAfter !== instructionsBefore ? signed(instructionsAfter - instructionsBefore) : '',
    }));
    const all = { name: ALL_PASSES, comparison: whole, growth: signed(after.instructions - before.instructions) };
    const shown = steps.find(({ name, comparison }) => comparison && name === this.wantedStep) ?? all;
    const choices = [all, ...steps].map((step) => {
      const { name, comparison, growth } = step;
      const radio = html('input', { type: 'radio', name: 'step' });
      radio.disabled = !comparison;
      radio.checked = step === shown;
      radio.addEventListener('change', () => {
        this.wantedStep = name;
        this.listener.onChoice({ step: name });
        this.showStep(name, comparison ?? whole);
      });
      const attributes = { title: comparison ? '' : 'It changed nothing in this function.' };
      return html(
        'label',
        attributes,
        radio,
        html('span', {}, name),
        growth && html('span', { class: 'growth' }, growth),
      );
    });
    byId('steps').replaceChildren(...choices);
    this.showStep(shown.name, shown.comparison ?? whole);
    this.listener.onFunction(trace.function);
  }

  private showStep(name: string, comparison: Comparison): void {
    const names = new Set([...comparison.after.rules.values(), ...comparison.before.rules.values()]);
    this.ruleList.replaceChildren(...[...names].sort().map((rule) => this.ruleItem(rule)));
    const draw = (): void => {
      byId('before-title').textContent = `Before ${name}`;
      byId('after-title').textContent = `${WIDE.matches ? 'After' : 'Changes by'} ${name}`;
      this.diff?.destroy();
      this.diff = new (WIDE.matches ? SplitDiff : UnifiedDiff)(byId('diff'), comparison, (rule) =>
        this.highlight(rule),
      );
    };
    WIDE.onchange = draw;
    draw();
  }

  private ruleItem(rule: string): HTMLElement {
    const entry = this.rules.find((each) => each.name === rule);
    const link = action(rule, () => this.diff?.goToRule(rule));
    link.title = 'Go to its next line';
    const off = action('Switch off', () => this.listener.onSwitchOff(rule));
    off.ariaLabel = `Switch off ${rule}`;
    off.classList.add('off');
    off.hidden = !entry || entry.pass === 'isel';
    return html('li', { 'data-rule': rule }, off, link, ...(entry ? describeRule(entry) : []));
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
