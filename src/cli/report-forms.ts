/** The forms in which `report` prints. */

import { printable } from './failure.js';
import { toCsv } from './report/csv.js';
import { toHtml } from './report/html.js';
import { toMarkdown } from './report/markdown.js';
import type { SavedRun } from './report/report.js';
import { overviewOf, sectionsOf, shorten } from './report/sections.js';
import type { Summary } from './report/summary.js';
import { formatTable } from './table.js';

const oneLine = (text: string): string => printable(text).replace(/[\n\t]/g, ' ');

function toTable(report: SavedRun, summary: Summary): string {
  const sections = sectionsOf(report, summary).map((section) => {
    const { rows, rest } = shorten(section);
    const cells = rows.map((row) => row.map((cell) => oneLine(String(cell))));
    return `${section.title}\n${formatTable([section.header, ...cells])}${rest}`;
  });
  return [`${overviewOf(report, summary, oneLine).join('\n')}\n`, ...sections].join('\n');
}

function toJson({ modules, ...head }: SavedRun, summary: Summary): string {
  return `${JSON.stringify({ ...head, summary, modules }, null, 2)}\n`;
}

export const FORMS = { table: toTable, markdown: toMarkdown, json: toJson, csv: toCsv, html: toHtml };
