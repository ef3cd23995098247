/** Where the time for one module goes, without HTTP. */
import { MirModule } from '../../dist/formats/mir-text/module.js';
import { Source } from '../../dist/formats/source.js';
import { Pipeline } from '../../dist/optimizer/pipeline.js';
import { settingsOf } from '../../dist/optimizer/settings.js';

/** Milliseconds by part. */
export function splitTime(code: string, target: string): Map<string, number> {
  const times = new Map([['reading', 0]]);
  const timed = <Result>(part: string, work: () => Result): Result => {
    const started = performance.now();
    const result = work();
    times.set(part, (times.get(part) ?? 0) + performance.now() - started);
    return result;
  };
  const started = performance.now();
  const settings = settingsOf({ target });
  const module = timed('reading', () => new MirModule(new Source(code), settings));
  const pipeline = new Pipeline(settings, (offset) => module.source.placeOf(offset));
  for (const document of module.documents.functions) {
    const optimized = pipeline.optimize(() => timed('reading', () => module.read(document)), document.start);
    timed('writing', () => module.editsFor(optimized));
  }
  for (const { name, timeMs } of pipeline.statistics.passes) times.set(name, timeMs);
  const accounted = [...times.values()].reduce((sum, time) => sum + time);
  return times.set('first analysis, statistics', performance.now() - started - accounted);
}
