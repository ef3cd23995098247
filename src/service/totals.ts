import type { PassName } from '../opt/passes/catalog.js';
import { addStatistics, emptyStatistics, type PassStatistics, type Statistics } from '../opt/passes/statistics.js';

/** Sums up many optimizations, which need not have run the same passes. */
export class Totals {
  succeeded = 0;
  failed = 0;
  private readonly sum = emptyStatistics([]);
  private readonly passes = new Map<PassName, PassStatistics>();

  get stats(): Statistics {
    return { ...this.sum, passes: [...this.passes.values()] };
  }

  /** A failure has no statistics. */
  add(stats: Statistics | undefined): void {
    if (!stats) {
      this.failed++;
      return;
    }
    this.succeeded++;
    this.sum.passes = emptyStatistics(stats.passes.map(({ name }) => name)).passes.map((empty) => {
      const pass = this.passes.get(empty.name) ?? empty;
      this.passes.set(pass.name, pass);
      return pass;
    });
    addStatistics(this.sum, stats);
  }
}
