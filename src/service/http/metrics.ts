/** The Prometheus metrics. Every label comes from a closed set, never from a caller's text. */
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Dispatcher } from '../dispatcher.js';
import type { JobStore } from '../jobs/store.js';
import type { Admission } from '../threads/admission.js';

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120];

export class Metrics {
  readonly registry = new Registry();
  readonly latency = new Histogram({
    name: 'gcnopt_request_duration_seconds',
    help: 'From the headers of a request to the end of its answer.',
    labelNames: ['method', 'route', 'status'],
    buckets: SECONDS,
    registers: [this.registry],
  });
  readonly problems = this.counter('problems', 'Requests that were refused, by problem code.', ['code']);

  constructor(dispatcher: Dispatcher, admission: Admission, jobs: JobStore | undefined) {
    collectDefaultMetrics({ register: this.registry });
    this.gauge('queue_depth', 'Optimizations that wait for a thread.', () => dispatcher.pool.waiting);
    this.gauge('threads', 'Threads that optimize.', () => dispatcher.threads);
    this.gauge('threads_busy', 'Threads at work.', () => dispatcher.pool.busy);
    this.gauge('in_flight_requests', 'Requests that hold a place in the queue or a thread.', () => admission.requests);
    this.gauge('in_flight_bytes', 'Bodies and answers held.', () => admission.bytes);
    this.gauge('cache_bytes', 'The size of the result cache.', () => dispatcher.cache?.calculatedSize ?? 0);
    if (jobs)
      this.gauge('job_queue_depth', 'Items of jobs that wait for a worker.', () =>
        jobs.countWaiting().catch(() => Number.NaN),
      );
    this.countOptimizations(dispatcher);
  }

  private countOptimizations(dispatcher: Dispatcher): void {
    const lookups = this.counter('cache_requests', 'Answers, by whether the cache gave them.', ['result']);
    const instructions = this.counter('instructions', 'Instructions optimized.', ['stage']);
    const passSeconds = this.counter('pass_seconds', 'Time spent in each pass.', ['pass']);
    const rewrites = this.counter('rule_rewrites', 'How often each rule fired.', ['pass', 'rule']);
    const helped = this.counter('helped_parts', 'Parts of large modules that idle threads took over.', []);
    dispatcher.onHelp = (parts) => helped.inc(parts);
    dispatcher.onDelivery = ({ answer: { stats }, cache }) => {
      lookups.inc({ result: cache });
      if (cache === 'hit') return;
      instructions.inc({ stage: 'before' }, stats.before.instructions);
      instructions.inc({ stage: 'after' }, stats.after.instructions);
      for (const { name: pass, timeMs, rules } of stats.passes) {
        passSeconds.inc({ pass }, timeMs / 1000);
        for (const [rule, count] of Object.entries(rules)) rewrites.inc({ pass, rule }, count);
      }
    };
  }

  private counter<Label extends string>(name: string, help: string, labelNames: Label[]): Counter<Label> {
    return new Counter({ name: `gcnopt_${name}_total`, help, labelNames, registers: [this.registry] });
  }

  private gauge(name: string, help: string, read: () => number | Promise<number>): void {
    new Gauge({
      name: `gcnopt_${name}`,
      help,
      registers: [this.registry],
      async collect() {
        this.set(await read());
      },
    });
  }
}
