/** The way for a back end that loads the plugin. The daemon does the rest, as in any build. */
import { keptPlain } from '../fallback/fallback.js';
import type { BackEnd } from '../llvm/back-end.js';
import type { IrModule } from '../llvm/ir-module.js';
import { CompileError, errorOf, lasting, PassingFault } from '../llvm/program.js';
import { type Generated, type GenerateOptions, withoutRewrites } from '../module-record.js';
import { NoPlugin } from '../plugin/build.js';
import { runWithPlugin } from '../plugin/ledger.js';
import { pluginFor } from '../plugin/store.js';

export async function withPlugin(module: IrModule, options: GenerateOptions): Promise<Generated> {
  const { settings, filetype, remarks } = options;
  const { llc } = module;
  const ledger = await runWithPlugin({
    plugin: () => pluginFor(llc.program),
    // The command tells of a module's shortfalls itself.
    settings: { ...settings, strict: undefined },
    wantsMir: remarks,
    run: (plugin, env) => module.execute([`-load=${plugin}`, `-filetype=${filetype}`], env),
  });
  const [record] = ledger.records;
  const complaint = /\berror: (?:.*: )?gcnopt: (.*)/.exec(ledger.stderr)?.[1];
  if (complaint) {
    // An input that the back end refuses is the likelier cause.
    await module.plain();
    throw new PassingFault(complaint);
  }
  if (ledger.ending !== 0) {
    const error = errorOf(llc.program, ledger);
    // The object writer refuses some code that the printer lets through.
    if (ledger.hasCrashed || record) throw error;
    await module.plain();
    throw new PassingFault(error.message);
  }
  if (record) return { record, output: async () => ledger };
  if (ledger.wasCutOff) throw new PassingFault('the plugin was deleted while it was in use');
  if (ledger.calls === 0) throw new CompileError(`${llc.program} made its code without calling the plugin`);
  const idle = { outcome: 'unchanged', reason: 'llc gave the plugin no function', functions: [] } as const;
  return { record: withoutRewrites(keptPlain(module.cpu, String((await module.plain()).stdout), idle)) };
}

/** False if llc is to be stopped and resumed. A plugin that fails its self-test is told of with each module. */
export async function canUsePlugin({ program, isClang }: BackEnd, wantsResume: boolean): Promise<boolean> {
  const fault = wantsResume ? new NoPlugin('MIR was asked for') : await pluginFor(program).catch(lasting);
  if (!(fault instanceof NoPlugin)) return true;
  if (isClang) throw new CompileError(`${fault.message}, and clang cannot be stopped and resumed as llc can`);
  return false;
}
