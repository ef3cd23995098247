/** Runs the passes over the functions of one request, and gathers what the answer says about them. */

import { compareAllocated } from '../check/mir/allocated.js';
import { type Comparison, compare, USUAL_EFFORT } from '../check/mir/compare.js';
import { requireSoundIr } from '../check/mir/ir-verifier.js';
import { Analysis } from '../core/analysis/analysis.js';
import type { MachineFunction } from '../core/ir/function.js';
import type { Instruction } from '../core/ir/graph.js';
import { Costs } from '../core/isa/cost.js';
import { forgetMatches } from '../opt/match/matcher.js';
import type { Rewrite } from '../opt/match/rule.js';
import { PASSES, type Pass, type PassName } from '../opt/passes/catalog.js';
import { separateFaultyPairs } from '../opt/passes/dual-issue/separate.js';
import { Unselectable } from '../opt/passes/isel.js';
import { avoidLlcFaults } from '../opt/passes/llc-faults.js';
import {
  addStatistics,
  emptyStatistics,
  measure,
  type PassStatistics,
  type Statistics,
} from '../opt/passes/statistics.js';
import { Editor, type Observer } from '../opt/rewrite/editor.js';
import { runStep } from '../opt/rewrite/step.js';
import type { Diagnostic, Place } from '../support/errors.js';
import type { FunctionTrace, Remark, Verification } from './contract.js';
import { tookLiberty } from './fewer-rules.js';
import type { Settings } from './settings.js';
import { Tracer } from './trace.js';

/** What the passes did to one function. It joins the answer only if the function is kept. */
interface Work {
  readonly statistics: Statistics;
  readonly remarks: Remark[];
  readonly tracer: Tracer | undefined;
  rewrites: number;
}

interface Input {
  readonly fn: MachineFunction;
  /** A function that is not optimizable is only counted. */
  readonly isOptimizable: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

const UNTOUCHED: Comparison = { verdict: 'equal', trials: 0, rewritten: 0, executed: 0 };

/** A function that no pass touched needs no run. */
const compareWith = (read: () => Input, optimized: MachineFunction, { statistics }: Work): Comparison =>
  statistics.passes.some(({ rewrites }) => rewrites > 0)
    ? (optimized.traits.allocation ? compareAllocated : compare)(read().fn, optimized)
    : UNTOUCHED;

export class Pipeline {
  readonly verification: Verification[] = [];
  readonly diagnostics: Diagnostic[] = [];
  readonly statistics: Statistics;
  readonly remarks: Remark[] = [];
  readonly trace: FunctionTrace[] = [];
  private rewrites = 0;

  constructor(
    private readonly settings: Settings,
    private readonly placeOf: (offset: number) => Place,
  ) {
    this.statistics = emptyStatistics(settings.passes);
  }

  /**
   * Reads a function, optimizes it and returns it. If the passes fail or change its meaning, it is read afresh
   * and only selected, where it needs that. `origin` is where diagnostics about the whole function point.
   */
  optimize<Read extends Input>(read: () => Read, origin: number): Read {
    let input = read();
    for (const diagnostic of input.diagnostics) this.diagnostics.push(diagnostic);
    const report = (severity: Diagnostic['severity'], code: string, message: string): void => {
      this.diagnostics.push({ severity, code, message, function: input.fn.name, ...this.placeOf(origin) });
    };
    let work: Work | undefined;
    try {
      work = this.run(input, () => true);
    } catch (error) {
      if (error instanceof Unselectable) throw error;
      report(
        'warning',
        'internal-error',
        `The optimizer failed on this function and left it as it was. Please report: ${String(error)}`,
      );
    }
    if (work && this.settings.verify) {
      const exactInput = tookLiberty(work.statistics) ? read() : input;
      const exactWork = exactInput === input ? work : this.run(exactInput, (pass) => pass !== 'relax-floats');
      const { verdict, reason, ...counts } = compareWith(read, exactInput.fn, exactWork);
      const close = exactInput !== input && compare(read().fn, input.fn, { ...USUAL_EFFORT, tolerant: true });
      this.verification.push({ function: input.fn.name, verdict, ...(reason && { reason }), ...counts });
      if (verdict === 'inconclusive')
        report('note', 'verify-inconclusive', `The interpreter could not check this function: ${reason}.`);
      if (verdict === 'different') {
        const message = `The optimized function computed something else, so it comes back unoptimized: ${reason}. Please report this.`;
        report('warning', 'verify-different', message);
        work = undefined;
      } else if (close && close.verdict === 'different') {
        report(
          'note',
          'verify-exact',
          `The function's floats stay exact, since they would exceed the tolerance: ${close.reason}.`,
        );
        [input, work] = [exactInput, exactWork];
      }
    }
    if (!work) {
      input = read();
      work = this.run(input, (pass) => pass === 'isel');
    }
    this.keep(work);
    forgetMatches();
    return input;
  }

  private keep({ statistics, remarks, tracer, rewrites }: Work): void {
    addStatistics(this.statistics, statistics);
    for (const remark of remarks) this.remarks.push(remark);
    if (tracer) this.trace.push(tracer.trace);
    this.rewrites += rewrites;
  }

  private run({ fn, isOptimizable }: Input, isWanted: (pass: PassName) => boolean): Work {
    const statistics = emptyStatistics(this.settings.passes);
    const work: Work = {
      statistics,
      remarks: [],
      tracer: this.settings.trace ? new Tracer(fn) : undefined,
      rewrites: 0,
    };
    statistics.functions++;
    const analysis = isOptimizable ? new Analysis(fn) : undefined;
    const costs = analysis?.costs ?? new Costs(fn.target);
    let count = measure(fn, statistics.before, costs, analysis);
    const last = statistics.passes.findLast(({ name }) => PASSES[name].steps.length > 0);
    for (const pass of statistics.passes) {
      pass.instructionsBefore += count;
      const started = performance.now();
      const { steps, afterAllocation }: Pass = PASSES[pass.name];
      const observer = this.observerFor(fn, pass, work);
      if (analysis) {
        const editor = new Editor(analysis, this.settings.observe?.(observer, analysis) ?? observer);
        if (isWanted(pass.name)) for (const step of steps) runStep(step, editor);
        if (pass === last) runStep(avoidLlcFaults, editor);
        if (this.settings.verify && pass.rewrites > 0) requireSoundIr(analysis, pass.name);
        count += editor.growth;
      } else {
        if (isWanted(pass.name)) afterAllocation?.run(fn, observer);
        if (pass === statistics.passes.at(-1)) separateFaultyPairs(fn);
      }
      pass.timeMs += performance.now() - started;
      work.tracer?.endPass(pass.name);
      pass.instructionsAfter += count;
    }
    if (fn.isChanged) measure(fn, statistics.after, costs, analysis);
    else statistics.after = statistics.before;
    return work;
  }

  private observerFor(fn: MachineFunction, pass: PassStatistics, work: Work): Observer {
    const { disabled, maxRewrites, remarks } = this.settings;
    const { tracer } = work;
    const remark = (kind: Remark['kind'], { name }: Rewrite, { origin }: Instruction, message: string): void => {
      const added = {
        kind,
        pass: pass.name,
        rule: name,
        function: fn.name,
        message,
        ...(origin >= 0 && this.placeOf(origin)),
      };
      const last = work.remarks.at(-1);
      // A pattern may match one instruction in several orders of its sources.
      const isRepeat =
        last?.kind === 'missed' && last.rule === name && last.line === added.line && last.pointer === added.pointer;
      work.remarks[work.remarks.length - Number(isRepeat)] = added;
    };
    return {
      allows: ({ name }) =>
        pass.name === 'isel' || (!disabled.has(name) && this.rewrites + work.rewrites < maxRewrites),
      touched: tracer && (({ name }, instruction) => tracer.note(name, instruction)),
      applied: (rewrite, at) => {
        pass.rewrites++;
        pass.rules[rewrite.name] = (pass.rules[rewrite.name] ?? 0) + 1;
        if (pass.name !== 'isel') work.rewrites++;
        if (remarks) remark('passed', rewrite, at, rewrite.why);
      },
      missed: remarks ? (rewrite, at, reason) => remark('missed', rewrite, at, reason) : undefined,
    };
  }
}
