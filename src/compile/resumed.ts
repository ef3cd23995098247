/** The way for an llc that cannot load the plugin: stop it, optimize its MIR, and resume it. */
import { splitDocuments } from '../formats/mir-text/documents.js';
import { Header } from '../formats/mir-text/header.js';
import { Source } from '../formats/source.js';
import type { OptimizeOptions } from '../optimizer/contract.js';
import { putCalleesFirst } from './call-order.js';
import type { Attempt, Compilation } from './compilation.js';
import { markDynamicLds } from './dynamic-lds.js';
import { type Findings, judgeUnit, type LeftAlone, type Unit } from './fallback.js';
import { OUTCOMES } from './judge.js';
import type { Output } from './program.js';
import { resumePoints, STAGES } from './stages.js';

function functionsOf(mir: string): { name: string; start: number; end: number }[] {
  const source = new Source(mir);
  return splitDocuments(source).functions.map((each) => ({ ...each, name: new Header(source, each).name }));
}

/** The optimized module, with the named functions as they are in the other one. */
function withOriginals(optimized: string, original: string, names: ReadonlySet<string>): string {
  const originals = new Map(functionsOf(original).map(({ name, start, end }) => [name, original.slice(start, end)]));
  let [mixed, copied] = ['', 0];
  for (const { name, start, end } of functionsOf(optimized).filter(({ name }) => names.has(name))) {
    mixed += optimized.slice(copied, start) + originals.get(name);
    copied = end;
  }
  return mixed + optimized.slice(copied);
}

class StoppedModule {
  /** By function. Only remarks tell which function a rewrite was in. */
  readonly results = new Map<string, Findings>();
  private stopped: string | undefined;
  private optimized: string | undefined;
  private repaired: string | undefined;

  constructor(
    private readonly compilation: Compilation,
    private readonly plain: string,
  ) {}

  async mir(leftAlone: ReadonlySet<string>): Promise<string> {
    this.optimized ??= await this.optimize();
    if (leftAlone.size === 0) return this.optimized;
    this.repaired ??= (await this.compilation.ask(await this.request({ passes: [] }))).code;
    return withOriginals(this.optimized, this.repaired, leftAlone);
  }

  private async request(options: OptimizeOptions) {
    const {
      module,
      options: { stage },
    } = this.compilation;
    this.stopped ??= markDynamicLds(
      putCalleesFirst((await this.compilation.llc([STAGES[stage].stop])).stdout.toString()),
      this.plain,
    );
    const { cpu: target, features } = module;
    return { ...options, target, features, format: 'mir-text', emit: 'mir-text', code: this.stopped } as const;
  }

  private async optimize(): Promise<string> {
    const { optimize, stage } = this.compilation.options;
    const request = await this.request({
      ...optimize,
      remarks: true,
      beforeMachineCse: stage === 'selected' || undefined,
    });
    const { code, remarks = [], verification = [] } = await this.compilation.optimize(request);
    const passes = new Map<string, { rules: Record<string, number> }[]>();
    for (const { function: name, rule } of remarks.filter(({ kind }) => kind === 'passed')) {
      const list = passes.get(name) ?? [];
      list.push({ rules: { [rule]: 1 } });
      passes.set(name, list);
      this.results.set(name, { stats: { passes: list } });
    }
    for (const each of verification)
      this.results.set(each.function, { stats: { passes: passes.get(each.function) ?? [] }, verification: [each] });
    return code;
  }
}

const bestFirst = ({ compiled: a }: Attempt, { compiled: b }: Attempt): number => {
  const gap = (size: 'weighted' | 'bytes'): number =>
    a.functions.reduce((sum, { after }, at) => sum + after[size] - (b.functions[at]?.after[size] ?? 0), 0);
  return OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) || gap('weighted') || gap('bytes');
};

export async function stopAndResume(compilation: Compilation): Promise<Attempt> {
  const { stage, resume = 'in-place', fallback, filetype } = compilation.options;
  const plain = (await compilation.plain()).stdout.toString();
  const module = new StoppedModule(compilation, plain);
  const attempts: Attempt[] = [];
  for (const point of resumePoints(STAGES[stage], resume)) {
    const resumed = async (leftAlone: ReadonlySet<string>, ...flags: string[]): Promise<Output> =>
      compilation.llc(['-x=mir', point, ...flags], {
        input: await module.mir(leftAlone),
        timeoutMs: compilation.patienceMs,
      });
    let last: Output | undefined;
    const assemble = async (leftAlone: LeftAlone): Promise<string> => {
      if (leftAlone === 'all') return plain;
      await module.mir(leftAlone);
      if (fallback && module.results.size === 0) return plain;
      last = await resumed(leftAlone);
      return last.stdout.toString();
    };
    const unit: Unit = {
      cpu: compilation.module.cpu,
      results: module.results,
      failures: [],
      isInexact: true,
      assemble,
    };
    const { leftAlone, compiled } = await judgeUnit(unit, fallback);
    const output = async () => (filetype === 'asm' && last) || resumed(leftAlone as Set<string>, '-filetype=obj');
    attempts.push({ compiled, ...(leftAlone !== 'all' && { output }) });
  }
  return attempts.sort(bestFirst)[0] as Attempt;
}
