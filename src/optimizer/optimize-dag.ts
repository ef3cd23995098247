/** Requests that start or end as a DAG. */

import { cpuTable } from '../core/target/tables.js';
import { parseFeatures, targetFor } from '../core/target/target.js';
import { privateTables, symbolsOf } from '../formats/dag/globals.js';
import type { LocatedDag } from '../formats/dag/graph.js';
import { writeModule } from '../formats/dag/module-writer.js';
import { type DagFunction, readDag } from '../formats/dag/reader.js';
import type { DagJson } from '../formats/dag/schema.js';
import { CALLING_CONVENTIONS } from '../formats/dag/types.js';
import { writeDag } from '../formats/dag/writer.js';
import { type MirModule, MOST_INSTRUCTIONS } from '../formats/mir-text/module.js';
import type { PassName } from '../opt/passes/catalog.js';
import { Unselectable } from '../opt/passes/isel.js';
import { InputError, type Place, quote } from '../support/errors.js';
import type { Optimized } from './module-parts.js';
import { Pipeline } from './pipeline.js';
import type { Settings } from './settings.js';

const beforeSelection = (passes: readonly PassName[]): readonly PassName[] =>
  passes.includes('isel') ? passes.slice(0, passes.indexOf('isel')) : passes;

/** Only selected code can be compiled, so a list of passes without `isel` gets it at its end. */
const withSelection = (passes: readonly PassName[]): readonly PassName[] =>
  passes.includes('isel') ? passes : [...passes, 'isel'];

export function readLocatedDag(
  located: LocatedDag,
  { cpu, features, mostInstructions = MOST_INSTRUCTIONS }: Settings,
): DagFunction {
  if (!cpu)
    throw new InputError('missing-target', 'A DAG names no CPU. Give a target, such as gfx1100.', {
      pointer: '/target',
    });
  return readDag(located, targetFor(cpu, features), mostInstructions);
}

function run(located: LocatedDag, settings: Settings, passes: readonly PassName[]) {
  const pipeline = new Pipeline({ ...settings, passes }, located.placeOf);
  const read = () => ({ ...readLocatedDag(located, settings), isOptimizable: true });
  try {
    return { dag: pipeline.optimize(read, -1), pipeline };
  } catch (error) {
    if (!(error instanceof Unselectable)) throw error;
    const { id = '', op = '' } = located.dag.nodes[error.origin] ?? {};
    const message = `Node ${quote(id)} (${quote(op)}) cannot be selected: ${settings.cpu} has no instruction for ${error.message}.`;
    throw new InputError('unsupported-node', message, located.placeOf(error.origin));
  }
}

export function combineDag(located: LocatedDag, settings: Settings): Optimized<DagJson> {
  const { dag, pipeline } = run(located, settings, beforeSelection(settings.passes));
  const { tables } = located.dag;
  return { code: { ...writeDag(dag, located.placeOf), ...(tables && { tables }) }, findings: pipeline };
}

export function selectDag(located: LocatedDag, settings: Settings): Optimized<string> {
  const { dag, pipeline } = run(located, settings, withSelection(settings.passes));
  const known = parseFeatures(settings.features).filter(({ name }) => cpuTable().features.includes(name));
  const features = known.map(({ name, enabled }) => (enabled ? '+' : '-') + name).join(',');
  return { code: writeModule(dag, located.dag, features), findings: pipeline };
}

/** The DAG of a module's one generic function. */
export function moduleToDag(module: MirModule, settings: Settings): Optimized<DagJson> {
  const placeOf = (offset: number): Place => module.source.placeOf(offset);
  const [document, second] = module.documents.functions;
  const refuse = (what: string, offset = 0): InputError =>
    module.source.error(
      'unsupported-node',
      `A DAG is made from one generic function with one block, and ${what}.`,
      offset,
    );
  if (!document || second)
    throw refuse(`this module has ${module.documents.functions.length} functions`, second?.start);
  const pipeline = new Pipeline({ ...settings, passes: beforeSelection(settings.passes) }, placeOf);
  const { fn } = pipeline.optimize(() => {
    const read = module.read(document);
    const selected = read.fn.instructions().find(({ opcode }) => opcode.unit === 'valu' || opcode.unit === 'memory');
    if (read.fn.blocks.length !== 1)
      throw refuse(`this one has ${read.fn.blocks.length} blocks`, read.fn.blocks[1]?.start);
    if (!read.isOptimizable) throw refuse('this one is not in SSA form', document.start);
    if (selected)
      throw refuse(
        `${quote(selected.opcode.name)} is selected already; stop llc -global-isel after regbankselect`,
        selected.origin,
      );
    read.fn.traits.needsSelection = true;
    return { ...read, diagnostics: [] };
  }, document.start);
  const prefix = module.ir.functions.get(fn.name)?.prefix ?? '';
  const callingConvention =
    CALLING_CONVENTIONS.find((name) => prefix.includes(name)) ?? (prefix.includes('amdgpu_') ? 'amdgpu_cs' : 'ccc');
  const dag = writeDag({ fn, callingConvention, origins: new Map() }, placeOf);
  const tables = privateTables(symbolsOf(dag), module.ir.globals);
  return { code: { ...dag, ...(tables && { tables }) }, findings: pipeline };
}
