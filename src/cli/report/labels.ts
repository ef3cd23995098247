/** Names the two sides of a run, so that a saved one tells how it was made. */

import { VERSION } from '../../support/version.js';
import type { CompileOptions } from '../../toolchain/compile/compile.js';
import { STAGES } from '../../toolchain/llvm/stages.js';
import { FORMAT_VERSION, type ModuleReport, type SavedRun } from './report.js';

export function reportOfRun(modules: ModuleReport[], options: CompileOptions): SavedRun {
  const { llc, stage, llcFlags, features, settings: given } = options;
  const { fallback = true, ...optimize } = given;
  const cpus = [...new Set(modules.flatMap(({ cpu }) => cpu ?? []))];
  const flags = [features && `-mattr=${features}`, ...STAGES[stage].flags, ...llcFlags];
  const before = [`llc ${llc.version} for ${cpus.join(', ') || 'no CPU'}`, ...flags].filter(Boolean).join(' ');
  const settings = [
    `stage ${stage}`,
    options.usesPlugin ? 'plugin' : 'resume in-place',
    !fallback && 'no fallback',
    optimize.passes && `passes ${optimize.passes.join(' ') || 'none'}`,
    optimize.relaxFloats && 'floats relaxed',
    optimize.disable && `without ${optimize.disable.join(' ')}`,
    optimize.maxRewrites !== undefined && `at most ${optimize.maxRewrites} rewrites`,
  ];
  const after = `${before} with gcnopt ${VERSION} (${settings.filter(Boolean).join(', ')})`;
  return { formatVersion: FORMAT_VERSION, before, after, modules };
}
