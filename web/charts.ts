/** The statistics as bar charts. Each row also gives its figures as text. */
import type { OptimizeResult } from '../src/optimizer/contract.js';
import { byId, html } from './dom.js';

interface Row {
  readonly label: string;
  /** One value, or those before and after. */
  readonly values: readonly number[];
}

function draw(id: string, rows: readonly Row[]): void {
  const most = Math.max(1, ...rows.flatMap(({ values }) => values));
  const bar = (value: number): HTMLElement => {
    const element = html('div', { class: 'bar' });
    element.style.width = `${(100 * value) / most}%`;
    return element;
  };
  const cells = rows.flatMap(({ label, values }) => [
    html('span', {}, label),
    html('div', {}, ...values.map(bar)),
    html('span', {}, values.join(' → ')),
  ]);
  byId(id).replaceChildren(...(cells.length > 0 ? cells : ['None.']));
}

export function showCharts({ before, after, passes }: OptimizeResult['stats']): void {
  const afterByUnit = new Map(Object.entries(after.byUnit));
  const units = Object.entries(before.byUnit)
    .map(([label, count]) => ({ label, values: [count, afterByUnit.get(label) ?? 0] }))
    .filter(({ values }) => values.some((count) => count > 0));
  draw('unit-chart', units);
  draw(
    'rule-chart',
    passes.flatMap(({ name, rules }) =>
      Object.entries(rules).map(([rule, count]) => ({ label: `${name}: ${rule}`, values: [count] })),
    ),
  );
}
