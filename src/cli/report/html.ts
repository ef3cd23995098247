/** A report as one HTML file that loads nothing: the spread of gains, the rules by count and a sortable table. */
import { createHash } from 'node:crypto';
import { HOT_HEADER, type HotView, hotCells } from './hot-code.js';
import { SCRIPT, STYLE } from './html-assets.js';
import { formatPercent, lossOf, METRIC_LABELS, type Metric, percentChange, timeFirst } from './metrics.js';
import type { SavedRun } from './report.js';
import { changesOf, nameOf, type Row, rowsOf } from './rows.js';
import { type Cell, isNumericColumn, OUTCOME_LABELS, overviewOf, type Section, sectionsOf } from './sections.js';
import { leadingMetric, type Summary } from './summary.js';

const escaped = (text: Cell): string => String(text).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

const toneOf = (loss: number): string => (loss < 0 ? 'gain' : loss > 0 ? 'loss' : 'same');

function tableOf(header: readonly string[], rows: readonly string[], isNumeric: (column: number) => boolean): string {
  const heads = header.map(
    (title, column) => `<th scope="col"${isNumeric(column) ? ' class="number"' : ''}><button>${title}</button></th>`,
  );
  const body = rows.map((row) => `<tr>${row}</tr>\n`).join('');
  return `<div class="scroll"><table><thead><tr>${heads.join('')}</tr></thead><tbody>\n${body}</tbody></table></div>`;
}

const sectionOf = (id: string, title: string, content: string): string =>
  `<section id="${id}"><h2>${title}</h2>${content}</section>`;

function plainSection(section: Section): string {
  const numeric = section.header.map((_, column) => isNumericColumn(section, column));
  const cell = (value: Cell, column: number): string =>
    `<td${numeric[column] ? ' class="number"' : ''}>${escaped(value)}</td>`;
  const rows = section.rows.map((row) => row.map(cell).join(''));
  return sectionOf(
    section.id,
    section.title,
    tableOf(section.header, rows, (column) => numeric[column] ?? false),
  );
}

function bars(rows: readonly { label: string; value: number; tone: string; note?: string }[]): string {
  const most = rows.reduce((greatest, { value }) => Math.max(greatest, value), 1);
  const lines = rows.map(({ label, value, tone, note = '' }) => {
    const bar = `<rect class="${tone}" height="100%" width="${((100 * value) / most).toFixed(2)}%"/>`;
    return `<span>${escaped(label)}</span><svg aria-hidden="true">${bar}</svg><span>${value}${note}</span>\n`;
  });
  return `<div class="bars">${lines.join('')}</div>`;
}

/** The upper ends of the bins of the spread, in percent. */
const BIN_ENDS = [1, 2, 4, 6, 8, 10, 15, 20, 30, Number.POSITIVE_INFINITY];

function spread(report: SavedRun, metric: Metric): string {
  const percents = changesOf(rowsOf(report), metric).map(({ percent }) => percent);
  const side = (sign: number, word: string) => {
    const bins = BIN_ENDS.map((end, index) => {
      const start = BIN_ENDS[index - 1] ?? 0;
      const { length } = percents.filter((percent) => sign * percent > start && sign * percent <= end);
      const range = Number.isFinite(end) ? `${start} to ${end}%` : `over ${start}%`;
      return { label: `${range} ${word}`, value: length, tone: toneOf(sign) };
    });
    return bins.slice(0, bins.findLastIndex(({ value }) => value > 0) + 1);
  };
  const same = { label: 'no change', value: percents.filter((percent) => percent === 0).length, tone: toneOf(0) };
  const rows = [...side(-1, 'fewer').reverse(), same, ...side(1, 'more')];
  return sectionOf('spread', `Kernels by change in ${metric}`, bars(rows));
}

function rulesChart({ rules }: Summary): string {
  const rows = rules.map(({ rule, rewrites, modules, rewritesBefore }) => {
    const earlier = rewritesBefore === undefined ? '' : `, before ${rewritesBefore}`;
    return {
      label: rule,
      value: rewrites,
      tone: 'rule',
      note: ` in ${modules} module${modules === 1 ? '' : 's'}${earlier}`,
    };
  });
  return sectionOf('rules', 'Rewrites by rule', rows.length > 0 ? bars(rows) : '<p>No rule fired.</p>');
}

function kernelsTable(report: SavedRun, { totals }: Summary): string {
  const metrics = timeFirst(totals).map(({ metric }) => metric);
  const row = ({ outcome, reason = '', before, after, verification, ...names }: Row): string => {
    const figures = metrics.map((metric) => {
      const [from, to] = [before?.[metric], after?.[metric]];
      if (from === undefined || to === undefined) return '<td></td>';
      const percent = percentChange(from, to);
      const text = from === to ? from : `${from} → ${to}<small>${formatPercent(percent)}</small>`;
      return `<td class="number ${toneOf(lossOf(metric, percent))}" data-key="${percent}">${text}</td>`;
    });
    const verdict = verification ? `<small>${verification.verdict}</small>` : '';
    return `<td>${escaped(nameOf(names))}</td>${figures.join('')}<td title="${escaped(reason)}">${OUTCOME_LABELS[outcome]}${verdict}</td>`;
  };
  const header = ['Kernel', ...metrics.map((metric) => METRIC_LABELS[metric]), 'Outcome'];
  const table = tableOf(header, rowsOf(report).map(row), (column) => column > 0 && column <= metrics.length);
  return sectionOf('modules', 'Kernels', `<p>A column's heading sorts by its change.</p>${table}`);
}

function hotLoop({ title, sides }: HotView): string {
  const columns = sides.map(({ caption, lines }) => {
    const heads = HOT_HEADER.map((head) => `<th scope="col">${head}</th>`).join('');
    const rows = lines.map((line) => {
      const cells = hotCells(line).map((cell) => `<td>${escaped(cell)}</td>`);
      return `<tr${line.stall ? ' class="stall"' : ''}>${cells.join('')}</tr>\n`;
    });
    const table = `<table class="code"><thead><tr>${heads}</tr></thead><tbody>\n${rows.join('')}</tbody></table>`;
    return `<div class="scroll"><p>${escaped(caption)}</p>${lines.length > 0 ? table : ''}</div>`;
  });
  return sectionOf('hot', escaped(title), `<div class="pair">${columns.join('')}</div>`);
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function toHtml(report: SavedRun, summary: Summary, hot?: HotView): string {
  const sections = sectionsOf(report, summary);
  const tables = (...ids: Section['id'][]): string[] => sections.filter(({ id }) => ids.includes(id)).map(plainSection);
  const policy = `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}; base-uri 'none'`;
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="content-security-policy" content="${policy}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<title>gcnopt report</title><style>${STYLE}</style></head><body><h1>gcnopt report</h1>`,
    `<p>${overviewOf(report, summary, escaped).join('<br>')}</p>`,
    ...tables('totals', 'spreads'),
    ...(hot ? [hotLoop(hot)] : []),
    `<div class="pair">${spread(report, leadingMetric(summary))}${rulesChart(summary)}</div>`,
    ...tables('worst', 'best', 'outcomes', 'fallbacks', 'verdicts'),
    kernelsTable(report, summary),
    `<script>${SCRIPT}</script></body></html>\n`,
  ].join('\n');
}
