/** The forms in which `report` prints. */

import { printable } from '../support/errors.js';
import { toCsv } from './report/csv.js';
import { HOT_HEADER, type HotView, hotCells } from './report/hot-code.js';
import { toHtml } from './report/html.js';
import { toMarkdown } from './report/markdown.js';
import type { SavedRun } from './report/report.js';
import { overviewOf, sectionsOf, shorten } from './report/sections.js';
import type { Summary } from './report/summary.js';
import { formatTable } from './table.js';

const oneLine = (text: string): string => printable(text).replace(/[\n\t]/g, ' ');

function hotLoop({ title, sides }: HotView): string[] {
  return sides.map(({ caption, lines }, side) => {
    const rows = lines.map((line) => hotCells(line).map((cell) => oneLine(String(cell))));
    const table = rows.length > 0 ? formatTable([HOT_HEADER, ...rows]) : '';
    return `${side === 0 ? `${oneLine(title)}\n` : ''}${caption}\n${table}`;
  });
}

function toTable(report: SavedRun, summary: Summary, hot?: HotView): string {
  const sections = sectionsOf(report, summary).map((section) => {
    const { rows, rest } = shorten(section);
    const cells = rows.map((row) => row.map((cell) => oneLine(String(cell))));
    return `${section.title}\n${formatTable([section.header, ...cells])}${rest}`;
  });
  return [`${overviewOf(report, summary, oneLine).join('\n')}\n`, ...sections, ...(hot ? hotLoop(hot) : [])].join('\n');
}

function toJson({ modules, ...head }: SavedRun, summary: Summary): string {
  return `${JSON.stringify({ ...head, summary, modules }, null, 2)}\n`;
}

type Form = (report: SavedRun, summary: Summary, hot?: HotView) => string;

export const FORMS: Record<'table' | 'markdown' | 'json' | 'csv' | 'html', Form> = {
  table: toTable,
  markdown: toMarkdown,
  json: toJson,
  csv: toCsv,
  html: toHtml,
};
