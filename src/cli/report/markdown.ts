/** A report as a pull-request comment: the totals in view, the rest folded away. */
import { formatPercent } from './metrics.js';
import type { SavedRun } from './report.js';
import { type Cell, isNumericColumn, overviewOf, type Section, sectionsOf, shorten } from './sections.js';
import type { Summary } from './summary.js';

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

function table(section: Section): string {
  const { rows, rest } = shorten(section);
  const alignments = section.header.map((_, column) => (isNumericColumn(section, column) ? '--:' : ':--'));
  const lines = [section.header, alignments, ...rows.map((row) => row.map(cell))];
  return `${lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('')}${rest && `\n${rest}`}`;
}

export function toMarkdown(report: SavedRun, summary: Summary): string {
  const [instructions] = summary.totals;
  const headline = instructions
    ? `${formatPercent(instructions.percent)} instructions, ${instructions.helped} helped, ${instructions.hurt} hurt`
    : 'no module measured';
  const overview = overviewOf(report, summary, literal).map((line) => `- ${line}\n`);
  const sections = sectionsOf(report, summary).map((section) =>
    section.id === 'totals' || section.id === 'spreads'
      ? table(section)
      : `<details><summary>${section.title} (${section.rows.length})</summary>\n\n${table(section)}\n</details>\n`,
  );
  return [`### gcnopt: ${headline}\n`, overview.join(''), ...sections].join('\n');
}
