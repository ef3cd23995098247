/** A module as parts that can be optimized in any order, and on any thread, with the same result. */
import type { FunctionDocument, TextEdit } from '../formats/mir-text/documents.js';
import { MirModule } from '../formats/mir-text/module.js';
import { repairForResume } from '../formats/resume/repair.js';
import { Source } from '../formats/source.js';
import { addStatistics, emptyStatistics } from '../opt/passes/statistics.js';
import { Pipeline } from './pipeline.js';
import type { Settings } from './settings.js';

/** What the answer says about the code, as plain data. */
export type Findings = Pick<Pipeline, 'statistics' | 'diagnostics' | 'verification' | 'remarks' | 'trace'>;

export interface Optimized<Code> {
  readonly code: Code;
  readonly findings: Findings;
}

/** In characters. Threads end within a part's time of each other. */
const PART_SIZE = 1 << 17;

interface Part {
  readonly start: number;
  end: number;
  readonly documents: FunctionDocument[];
  readonly repairs: TextEdit[];
}

/** A part other than the first as plain data, for a thread that does not have the module's text. */
export interface Excerpt {
  readonly text: string;
  readonly firstLine: number | undefined;
  readonly repairs: TextEdit[];
}

export type Surroundings = Pick<MirModule, 'ir' | 'lineBreak'> & { readonly settings: Settings };

function optimizePart(module: MirModule, settings: Settings, part: Part): Optimized<string> {
  const pipeline = new Pipeline(settings, (offset) => module.source.placeOf(offset));
  const edits = part.documents.flatMap((document) =>
    module.editsFor(pipeline.optimize(() => module.read(document), document.start)),
  );
  const { statistics, diagnostics, verification, remarks, trace } = pipeline;
  const code = module.write([...part.repairs, ...edits], part).join('');
  return { code, findings: { statistics, diagnostics, verification, remarks, trace } };
}

/** As `ModuleParts.optimize`, except that an error's place may be wrong. */
export function optimizeExcerpt({ settings, ...whole }: Surroundings, excerpt: Excerpt): Optimized<string> {
  const { text, firstLine, repairs } = excerpt;
  const module = new MirModule(new Source(text, undefined, firstLine), settings, whole);
  return optimizePart(module, settings, { start: 0, end: text.length, documents: module.documents.functions, repairs });
}

export class ModuleParts {
  private readonly parts: Part[];
  private readonly repairNotes: Findings['diagnostics'];

  constructor(
    private readonly module: MirModule,
    readonly settings: Settings,
  ) {
    const end = module.source.text.length;
    const parts: Part[] = [{ start: 0, end, documents: [], repairs: [] }];
    // A limit on rewrites makes each function depend on those before it.
    const size = Number.isFinite(settings.maxRewrites) ? Number.POSITIVE_INFINITY : PART_SIZE;
    for (const document of module.documents.functions) {
      const last = parts.at(-1) as Part;
      if (document.start - last.start < size) last.documents.push(document);
      else {
        last.end = document.start;
        parts.push({ start: document.start, end, documents: [document], repairs: [] });
      }
    }
    this.parts = parts;
    const repairs = settings.resume ? repairForResume(module) : { edits: [], diagnostics: [] };
    for (const edit of repairs.edits) parts.findLast(({ start }) => start <= edit.start)?.repairs.push(edit);
    this.repairNotes = repairs.diagnostics;
  }

  get count(): number {
    return this.parts.length;
  }

  /** The parts' texts, one after the other, are the whole module. */
  optimize(index: number): Optimized<string> {
    return optimizePart(this.module, this.settings, this.parts[index] as Part);
  }

  get surroundings(): Surroundings {
    return { ir: this.module.ir, lineBreak: this.module.lineBreak, settings: this.settings };
  }

  excerpt(index: number): Excerpt {
    const { source } = this.module;
    const { start, end, repairs } = this.parts[index] as Part;
    return {
      text: source.text.slice(start, end),
      firstLine: source.placeOf(start).line,
      repairs: repairs.map((edit) => ({ ...edit, start: edit.start - start, end: edit.end - start })),
    };
  }

  /** Takes the findings of all parts, in their order. */
  join(parts: readonly Findings[]): Findings {
    const statistics = emptyStatistics(this.settings.passes);
    for (const part of parts) addStatistics(statistics, part.statistics);
    return {
      statistics,
      diagnostics: [...this.repairNotes, ...parts.flatMap((part) => part.diagnostics)],
      verification: parts.flatMap((part) => part.verification),
      remarks: parts.flatMap((part) => part.remarks),
      trace: parts.flatMap((part) => part.trace),
    };
  }
}
