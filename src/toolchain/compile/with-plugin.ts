/** The way for an llc that loads the plugin: it runs once, and makes the listings for the fallback on the side. */

import { type Judged, judgeUnit, keptPlain, type LeftAlone } from '../fallback/fallback.js';
import { listenForPlugin, type RelayedModule } from '../plugin/relay.js';
import type { Attempt, Compilation } from './compilation.js';

export async function withPlugin(compilation: Compilation, plugin: string): Promise<Attempt> {
  const { optimize, fallback, filetype } = compilation.options;
  const hung = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let compiled: Judged | undefined;

  async function decide(unit: RelayedModule): Promise<LeftAlone> {
    const assemble = (leftAlone: LeftAlone): Promise<string> => {
      if (leftAlone === 'all') return compilation.timePlain(() => unit.assemble('all'));
      timer = timer?.refresh() ?? setTimeout(() => hung.abort(), compilation.patienceMs);
      return unit.assemble(leftAlone);
    };
    const assembleExact = (leftAlone: LeftAlone): Promise<string | undefined> => {
      timer?.refresh();
      return unit.assembleExact(leftAlone);
    };
    const judged = await judgeUnit({ ...unit, assemble, assembleExact }, { ...optimize, fallback });
    timer?.refresh();
    compiled = judged.compiled;
    return judged.leftAlone;
  }

  const optimizer = compilation.optimize.bind(compilation);
  const relay = await listenForPlugin({ optimizer, optimize, decide });
  const flags = ['-load', plugin, `-filetype=${filetype}`];
  const output = await compilation.llc(flags, { env: relay.env, signal: hung.signal }).finally(() => {
    clearTimeout(timer);
    return relay.close();
  });
  if (compiled) return { compiled, output: async () => output };
  const [fault] = relay.units.flatMap(({ failures }) => failures);
  if (fault) throw fault;
  const plain = (await compilation.plain()).stdout.toString();
  const idle = { outcome: 'unchanged', reason: 'llc gave the plugin no function', functions: [] } as const;
  return { compiled: keptPlain(compilation.module.cpu, plain, idle) };
}
