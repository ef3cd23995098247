/** The machine forms that can give each operation on a target. */

import { leastCostOf } from '../../core/isa/cost.js';
import { encodingOf } from '../../core/isa/encode.js';
import { type Form, outputsOf, readSignature, type Signature } from '../../core/isa/form.js';
import { laneMaskForm, laneMaskOpcodes, machineForm, opcodesOf } from '../../core/isa/machine.js';
import { MACHINE_MEANINGS } from '../../core/isa/machine-table.js';
import { divScaleFlag } from '../../core/semantics/float-functions.js';
import {
  type Expression,
  type Node,
  nodesOf,
  type Operation,
  type Variable,
  variable,
} from '../../core/semantics/operation.js';
import type { Opcode } from '../../core/target/opcodes.js';
import { perTarget, type Target } from '../../core/target/target.js';
import { IdMap } from '../../support/id-map.js';
import { PatternIndex } from '../match/matcher.js';

export interface Candidate {
  readonly form: Form;
  /** The result that the pattern describes. */
  readonly pattern: Node;
  /** How many operations it covers. */
  readonly size: number;
  /** Its one merit over another form of the same operation is that it holds a literal. */
  readonly isForLiterals: boolean;
  /** Its one merit is that it reads a byte or a word of a source. */
  readonly isForParts: boolean;
  /** All its sources are lane masks, so it serves either unit. */
  readonly isMaskLogic: boolean;
  readonly leastCost: number;
}

/** An opcode is chosen for its value, or for its flag if that is all it gives or only it can give. */
function patternsOf({ results, condition }: Form): Node[] {
  const [value, flag = condition] = results;
  const offered: (Expression | undefined)[] = [
    value,
    !value || /carry|borrow|divScale/i.test(labelOf(flag)) ? flag : undefined,
  ];
  return offered.filter((each) => each?.kind === 'node');
}

const labelOf = (expression: Expression | undefined): string =>
  expression?.kind === 'node' ? expression.operation.family.label : '';

let stemsByOperation: Map<Operation, string[]> | undefined;

const variablesBySignature = new Map<Signature, { variable: Variable }[]>();

function variablesFor(signature: Signature): { variable: Variable }[] {
  const variables =
    variablesBySignature.get(signature) ??
    readSignature(signature).sources.map(({ bits }) => ({ variable: variable('', bits) }));
  variablesBySignature.set(signature, variables);
  return variables;
}

/** Goes by the meanings alone, since looking up every opcode would double the time of a first kernel. */
function stemsFor(operation: Operation): string[] {
  if (!stemsByOperation) {
    stemsByOperation = new Map();
    for (const [stem, { signature, meaning }] of MACHINE_MEANINGS)
      for (const output of outputsOf(meaning, variablesFor(signature))) {
        if (output?.kind !== 'node') continue;
        const stems = stemsByOperation.get(output.operation) ?? [];
        if (stems.at(-1) !== stem) stems.push(stem);
        stemsByOperation.set(output.operation, stems);
      }
  }
  return stemsByOperation.get(operation) ?? [];
}

function suitsTarget(opcode: Opcode, target: Target): boolean {
  const { name } = opcode;
  // The hardware bug behind the gfx11 spelling makes its result early-clobber.
  if (name.includes('_gfx11_') && !target.has('mad-intra-fwd-bug')) return false;
  if (name.includes(target.isTrue16 ? '_fake16' : '_t16')) return false;
  // The short forms of these would need VCC, and llc picks the s_cmpk forms by itself.
  const needsVcc = opcode.writes.includes('vcc') || (opcode.reads.includes('vcc') && !name.startsWith('V_DIV_FMAS'));
  return encodingOf(opcode).isOn(target, opcode) && !needsVcc && !name.startsWith('S_CMPK');
}

function formsFor(operation: Operation, target: Target): Form[] {
  // On gfx6 the flag that v_div_scale gives is wrong.
  if (target.generation === 6 && operation.family === divScaleFlag) return [];
  const machine = stemsFor(operation).flatMap((stem) => {
    const usable = opcodesOf(stem).filter((opcode) => suitsTarget(opcode, target));
    const long = usable.find(({ name, is }) => !name.endsWith('_e32') && !is.sdwa && !is.dpp);
    // Without VOP3 literals, the short form is the only one that takes a literal.
    const short = target.has('vop3-literal') && long ? undefined : usable.find(({ name }) => name.endsWith('_e32'));
    return [long, short, usable.find(({ is }) => is.sdwa)].flatMap((opcode) => (opcode && machineForm(opcode)) ?? []);
  });
  return operation.bits === 1
    ? [...machine, ...laneMaskOpcodes(target.waveSize).flatMap((opcode) => laneMaskForm(opcode) ?? [])]
    : machine;
}

export interface Candidates {
  /** Those that cover the most operations come first. */
  readonly all: readonly Candidate[];
  readonly index: PatternIndex<Candidate>;
}

function findCandidates(operation: Operation, target: Target): Candidates {
  const all = formsFor(operation, target)
    .flatMap((form) =>
      patternsOf(form).map((pattern) => ({
        form,
        pattern,
        size: nodesOf(pattern).length,
        isMaskLogic: form.slots.every(({ variable, source }) => variable.bits === 1 && source !== 'scc'),
        leastCost: leastCostOf(form.opcode, target),
        isForParts: form.opcode.is.sdwa,
        isForLiterals: /_e32$|(AK|MK)_F/.test(form.opcode.name),
      })),
    )
    .filter(({ pattern }) => pattern.operation === operation)
    .sort((a, b) => b.size - a.size);
  return { all, index: new PatternIndex(all, ({ pattern }) => pattern) };
}

/** The DPP forms that give an operation and nothing else, and have an old value for the lanes that are left out. */
function findLaneForms(operation: Operation, target: Target): Form[] {
  const isSimple = ({ is, defs, operands }: Opcode): boolean =>
    is.dpp && !is.vop3 && defs === 1 && operands.some(({ role }) => role === 'old');
  return stemsFor(operation)
    .flatMap(opcodesOf)
    .filter((opcode) => isSimple(opcode) && suitsTarget(opcode, target))
    .flatMap((opcode) => machineForm(opcode) ?? [])
    .filter(
      ({ results: [result] }) =>
        result?.kind === 'node' &&
        result.operation === operation &&
        result.args.every(({ kind }) => kind === 'variable'),
    );
}

function perOperationAndTarget<Fact extends object>(
  find: (operation: Operation, target: Target) => Fact,
): (operation: Operation, target: Target) => Fact {
  const knownOn = perTarget(() => new IdMap<Fact>());
  return (operation, target) => {
    const known = knownOn(target);
    return known.get(operation.id) ?? known.set(operation.id, find(operation, target));
  };
}

export const candidatesFor = perOperationAndTarget(findCandidates);
export const laneFormsFor = perOperationAndTarget(findLaneForms);
