/** The choices that make up a request. They are held apart from the controls, which wait for the service's catalog. */
import { textFormatOf } from '../src/formats/names.js';
import type { Format } from '../src/optimizer/contract.js';
import type { Catalog } from './api.js';
import { action, byId, html } from './dom.js';
import type { Work } from './work.js';

export type Query = Record<string, string>;

/** JSON is not parsed here: the service tells better what is wrong with broken JSON. */
export const formatOf = (code: string): Format => textFormatOf(code) ?? (/"nodes"\s*:/.test(code) ? 'dag' : 'mir');

/** Each has a checkbox with its name for an id. The value is the one that differs from the service's default. */
const SWITCHES = {
  relaxFloats: 'true',
  verify: 'true',
  remarks: 'true',
  resume: 'false',
  beforeMachineCse: 'true',
} as const;
const SWITCH_NAMES = Object.keys(SWITCHES) as (keyof typeof SWITCHES)[];

type List = 'skip' | 'disable';

export class RequestForm {
  private chosen: Work = {};
  private catalog: Catalog = { llvm: '', targets: [], passes: [], rules: [] };
  private readonly target = byId<HTMLSelectElement>('target');
  private readonly features = byId<HTMLInputElement>('features');

  /** `onTyping` hears of a choice that is not finished yet. */
  constructor(
    private readonly onChange: () => void,
    onTyping: () => void,
  ) {
    this.target.addEventListener('change', () => this.choose({ target: this.target.value, exampleTarget: '' }));
    this.features.addEventListener('change', onChange);
    this.features.addEventListener('input', () => {
      this.chosen.features = this.features.value;
      onTyping();
    });
    for (const name of SWITCH_NAMES)
      byId(name).addEventListener('change', () => this.choose({ [name]: this.isSet(name) ? '' : SWITCHES[name] }));
    const filter = byId<HTMLInputElement>('rule-filter');
    filter.addEventListener('input', () => {
      const words = filter.value.trim().toLowerCase();
      for (const row of byId('rule-switches').querySelectorAll('label'))
        row.hidden = !row.textContent?.toLowerCase().includes(words);
    });
  }

  get settings(): Work {
    return this.chosen;
  }

  /** Changes these settings, and leaves the others. */
  set(changes: Work): void {
    this.chosen = { ...this.chosen, ...changes };
    this.render();
  }

  choose(changes: Work): void {
    this.set(changes);
    this.onChange();
  }

  switchOff(rule: string): void {
    if (!this.listed('disable').includes(rule)) this.toggle('disable', rule);
    byId('rule-summary').focus({ preventScroll: true });
  }

  offer(catalog: Catalog): void {
    this.catalog = catalog;
    const box = (list: List, name: string): HTMLElement => {
      const input = html('input', { type: 'checkbox', name: list, value: name });
      input.addEventListener('change', () => this.toggle(list, name));
      return input;
    };
    const { targets, passes, rules } = catalog;
    this.target.append(
      ...targets.map(({ name, aliases: [alias] }) => new Option(alias ? `${name} (${alias})` : name, name)),
    );
    byId('passes').replaceChildren(
      ...passes.map(({ name, summary }) => html('label', { title: summary }, box('skip', name), ` ${name}`)),
    );
    byId('rule-switches').replaceChildren(
      ...rules
        .filter(({ pass }) => pass !== 'isel')
        .map(({ name, pass, why }) =>
          html('label', {}, box('disable', name), ` ${name} `, html('span', { class: 'faint' }, `(${pass}) ${why}`)),
        ),
    );
    this.render();
  }

  queryFor(code: string): Query {
    const format = formatOf(code);
    const [skipped, disabled] = [this.listed('skip'), this.listed('disable')];
    const all = this.catalog.passes
      .map(({ name }) => name)
      .filter((name) => name !== 'relax-floats' || this.isSet('relaxFloats'));
    // The service selects every DAG that it is to give as MIR, whatever the list of passes says.
    const staysDag = format.startsWith('dag') && skipped.includes('isel');
    const passes = (staysDag ? all.slice(0, all.indexOf('isel')) : all).filter((name) => !skipped.includes(name));
    const features = this.chosen.features?.trim();
    return {
      format,
      emit: staysDag ? 'dag' : 'mir-text',
      ...(this.target.value && { target: this.target.value }),
      ...(features && { features }),
      ...(skipped.length > 0 && { passes: passes.join(',') }),
      ...(disabled.length > 0 && { disable: disabled.join(',') }),
      ...Object.fromEntries(SWITCH_NAMES.filter((name) => this.isSet(name)).map((name) => [name, SWITCHES[name]])),
    };
  }

  private isSet(name: keyof typeof SWITCHES): boolean {
    return this.chosen[name] === SWITCHES[name];
  }

  /** A link from another release may name what this one lacks. */
  private listed(list: List): string[] {
    const names = this.chosen[list]?.split(',') ?? [];
    const known = list === 'skip' ? this.catalog.passes : this.catalog.rules;
    return known.map(({ name }): string => name).filter((name) => names.includes(name));
  }

  private toggle(list: List, name: string): void {
    const names = new Set(this.listed(list));
    if (!names.delete(name)) names.add(name);
    this.choose({ [list]: [...names].join(',') });
  }

  private render(): void {
    this.target.value = this.chosen.exampleTarget || this.chosen.target || '';
    this.features.value = this.chosen.features ?? '';
    for (const name of SWITCH_NAMES)
      byId<HTMLInputElement>(name).checked = this.isSet(name) === (SWITCHES[name] === 'true');
    for (const list of ['skip', 'disable'] as const) {
      const names = this.listed(list);
      for (const box of document.querySelectorAll<HTMLInputElement>(`input[name=${list}]`))
        box.checked = !names.includes(box.value);
    }
    const switchOn = (name: string): HTMLElement => {
      const button = action(name, () => {
        this.toggle('disable', name);
        byId('rule-summary').focus();
      });
      button.title = 'Switch it on again';
      return button;
    };
    const off = this.listed('disable');
    byId('rules-off').replaceChildren(...(off.length > 0 ? ['Switched off:', ...off.map(switchOn)] : []));
    // With the wrong code, either gives a wrong result, so they stay in sight.
    if (this.isSet('resume') || this.isSet('beforeMachineCse')) byId<HTMLDetailsElement>('options').open = true;
  }
}
