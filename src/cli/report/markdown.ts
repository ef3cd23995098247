/** A report as a pull-request comment: the totals in view, the rest folded away. */
import { HOT_HEADER, type HotView, hotCells } from './hot-code.js';
import { formatPercent } from './metrics.js';
import type { SavedRun } from './report.js';
import { type Cell, isNumericColumn, overviewOf, type Section, sectionsOf, shorten } from './sections.js';
import { leadingMetric, type Summary } from './summary.js';

/** Only a code span keeps a forge from turning a name into a link, a mention or an emoji. */
function literal(text: string): string {
  const line = text.replace(/\p{Cc}/gu, ' ');
  if (/^[a-z\d ,.%+-]*$/i.test(line) && !/www\./i.test(line)) return line;
  const longestRun = (line.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** Backslashes before a bar are doubled, or the last of them would undo the bar's escape. */
const cell = (value: Cell): string => literal(String(value)).replace(/(\\*)\|/g, '$1$1\\|');

function table(section: Pick<Section, 'header' | 'rows'>): string {
  const alignments = section.header.map((_, column) => (isNumericColumn(section, column) ? '--:' : ':--'));
  const lines = [section.header, alignments, ...section.rows.map((row) => row.map(cell))];
  return lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

function shortTable(section: Section): string {
  const { rows, rest } = shorten(section);
  return `${table({ ...section, rows })}${rest && `\n${rest}`}`;
}

function hotLoop({ title, sides }: HotView): string {
  const tables = sides.map(({ caption, lines }) => {
    const code = lines.length > 0 ? table({ header: HOT_HEADER, rows: lines.map(hotCells) }) : '';
    return `${caption}\n\n${code}\n`;
  });
  return `<details><summary>Hottest loop</summary>\n\n${literal(title)}\n\n${tables.join('')}</details>\n`;
}

export function toMarkdown(report: SavedRun, summary: Summary, hot?: HotView): string {
  const changes = summary.totals
    .filter(({ metric }) => metric === 'instructions' || metric === leadingMetric(summary))
    .map(({ metric, percent, helped, hurt }) => `${formatPercent(percent)} ${metric}, ${helped} helped, ${hurt} hurt`);
  const headline = changes.reverse().join('; ') || 'no module measured';
  const overview = overviewOf(report, summary, literal).map((line) => `- ${line}\n`);
  const sections = sectionsOf(report, summary).map((section) =>
    section.id === 'totals' || section.id === 'spreads'
      ? shortTable(section)
      : `<details><summary>${section.title} (${section.rows.length})</summary>\n\n${shortTable(section)}\n</details>\n`,
  );
  return [`### gcnopt: ${headline}\n`, overview.join(''), ...sections, ...(hot ? [hotLoop(hot)] : [])].join('\n');
}
