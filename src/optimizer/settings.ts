/** A request's options, checked against what exists. */

import type { Analysis } from '../core/analysis/analysis.js';
import { LIBERTIES } from '../core/semantics/promises.js';
import { cpuTable } from '../core/target/tables.js';
import { parseFeatures, parseTargetId } from '../core/target/target.js';
import { PASS_NAMES, type PassName, REWRITES } from '../opt/passes/catalog.js';
import type { Observer } from '../opt/rewrite/editor.js';
import { type Diagnostic, InputError, quote, suggest } from '../support/errors.js';
import { addToGroup } from '../support/groups.js';
import type { OptimizeOptions } from './contract.js';

export interface Settings {
  readonly cpu: string | undefined;
  readonly features: string;
  readonly passes: readonly PassName[];
  readonly disabled: ReadonlySet<string>;
  readonly maxRewrites: number;
  readonly mostInstructions?: number | undefined;
  readonly resume: boolean;
  readonly beforeMachineCse: boolean;
  readonly floatFlagsHold: boolean;
  readonly beforeVopd: boolean;
  readonly llvm: number | undefined;
  readonly foreignOpcodes: ReadonlySet<string>;
  readonly verify: boolean;
  readonly remarks: boolean;
  readonly trace: boolean;
  /** Lets a tool that studies the rewrites put its own observer around each pass's. */
  readonly observe?: (observer: Observer, analysis: Analysis) => Observer;
  readonly diagnostics: readonly Diagnostic[];
}

function passNamed(name: string, index: number): PassName {
  const pass = PASS_NAMES.find((each) => each === name.trim().toLowerCase());
  if (pass) return pass;
  const message = `There is no pass ${quote(name)}.${suggest(name, PASS_NAMES)} The passes are ${PASS_NAMES.join(', ')}.`;
  throw new InputError('unknown-pass', message, { pointer: `/passes/${index}` });
}

/** A liberty stands for the rules that take it, and a pass for its own. */
const RULES_BY_NAME = new Map<string, string[]>();
for (const { name, pass, liberty } of REWRITES.filter(({ pass }) => pass !== 'isel'))
  for (const key of new Set([name, pass, liberty ?? pass])) addToGroup(RULES_BY_NAME, key, name);

function rulesNamed(name: string, index: number): string[] {
  const wanted = name.trim().toLowerCase();
  const found = RULES_BY_NAME.get(wanted);
  if (found) return found;
  const message =
    wanted === 'isel' || REWRITES.some((each) => each.name === wanted)
      ? `${quote(name)} is part of instruction selection and cannot be switched off.`
      : `There is no rule ${quote(name)}.${suggest(
          name,
          REWRITES.map((each) => each.name),
        )}`;
  throw new InputError('unknown-rule', message, { pointer: `/disable/${index}` });
}

/** As in llc, an unknown feature is only a warning: another release may know it. */
function featureWarnings(features: string): Diagnostic[] {
  const known = cpuTable().features;
  return parseFeatures(features)
    .filter(({ name }) => !known.includes(name))
    .map(({ name }) => ({
      severity: 'warning',
      code: 'unknown-feature',
      message: `The feature ${quote(name)} is not known and has no effect.${suggest(name, known)}`,
      pointer: '/features',
    }));
}

const NOT_RELAXED: Diagnostic = {
  severity: 'note',
  code: 'floats-stay-exact',
  message: 'The pass relax-floats changes nothing unless you ask for it with relaxFloats (--relax-floats).',
  pointer: '/passes',
};

export function settingsOf(options: OptimizeOptions): Settings {
  const { target, features = '', passes, disable = [], verify = false, remarks = false, trace = false } = options;
  const id = target ? parseTargetId(target, { pointer: '/target' }) : undefined;
  if (options.beforeVopd && options.resume !== false) {
    const message = 'llc cannot resume safely after register allocation. Use the plugin, or set resume to false.';
    throw new InputError('cannot-resume', message, { pointer: '/beforeVopd' });
  }
  const chosen = passes?.map(passNamed);
  const isIdle = chosen?.includes('relax-floats') && !options.relaxFloats;
  return {
    cpu: id?.cpu,
    features: `${id?.features ?? ''},${features}`,
    passes: chosen ?? PASS_NAMES,
    disabled: new Set(
      [...disable, ...(options.relaxFloats ? [] : LIBERTIES), ...(options.splitBlocks ? [] : ['split-blocks'])].flatMap(
        rulesNamed,
      ),
    ),
    maxRewrites: options.maxRewrites ?? Number.POSITIVE_INFINITY,
    resume: options.resume ?? true,
    beforeMachineCse: options.beforeMachineCse ?? false,
    floatFlagsHold: options.floatFlagsHold ?? false,
    beforeVopd: options.beforeVopd ?? false,
    llvm: options.llvm,
    foreignOpcodes: new Set(options.foreignOpcodes),
    verify,
    remarks,
    trace,
    diagnostics: [...featureWarnings(features), ...(isIdle ? [NOT_RELAXED] : [])],
  };
}
