/** LLVM takes work on four bytes apart, and joins the results. This finds the same bits in fewer steps on whole words. */
import type { Analysis } from '../../../core/analysis/analysis.js';
import { Cone, maySeeThrough } from '../../../core/analysis/cone.js';
import { factsOf } from '../../../core/analysis/known-bits.js';
import { flagBits } from '../../../core/ir/flags.js';
import type { Instruction, Value } from '../../../core/ir/graph.js';
import { decode } from '../../../core/isa/decode.js';
import { machineForm } from '../../../core/isa/machine.js';
import { purposeOf } from '../../../core/isa/roles.js';
import { TooComplex } from '../../../core/semantics/decisions.js';
import { packHalves } from '../../../core/semantics/float.js';
import * as i from '../../../core/semantics/integer.js';
import { type Expression, type Family, isA, slice } from '../../../core/semantics/operation.js';
import type { Opcode } from '../../../core/target/opcodes.js';
import type { Rewrite } from '../../match/rule.js';
import type { Editor } from '../../rewrite/editor.js';
import { fixedFloatMode, fromGeneration, type Step } from '../../rewrite/step.js';
import { planReplacement } from '../../select/replace.js';
import { bitMoves } from './bit-moves.js';
import { Guesses } from './guesses.js';
import { conversionsPackedBy, halvesOfIntegers } from './small-floats.js';
import { withJoinsApart } from './truth-tables.js';

const LANEWISE: Rewrite = {
  name: 'whole-word',
  why: 'A sum, difference, minimum, maximum or comparison of four bytes, or two halves, takes a few instructions on the whole word.',
};
const LOOKUP: Rewrite = { name: 'byte-table', why: 'One v_perm looks up four bytes in a table of eight.' };
const BIT_MOVES: Rewrite = {
  name: 'bit-spread',
  why: 'Bits that move together take one shift, and one 24-bit multiply spreads a field over a word.',
};

const SMALL_HALVES: Rewrite = {
  name: 'small-integers-to-halves',
  why: 'Under the exponent of 1024, two small integers are two halves, and one packed subtraction takes the 1024 off.',
};

/** Less code than this is hardly ever beaten, and most joins have less behind them. */
const LEAST_INSTRUCTIONS = 5;
const MOST_PROOFS = 24;

/** A tuple of two halves is a join as well. */
const joinsWith =
  (...families: Family[]) =>
  (opcode: Opcode): boolean =>
    purposeOf(opcode).role === 'tuple' || families.some((family) => isA(machineForm(opcode)?.results[0], family));

/** Whether the instruction puts a word together from parts that do not overlap. */
function joinsParts(instruction: Instruction, analysis: Analysis): boolean {
  const { role, form, hasPlainResult } = decode(instruction);
  const result = instruction.result();
  if (result?.bits !== 32 || result.bank !== 'vgpr' || !hasPlainResult) return false;
  if (role === 'tuple' || isA(form?.results[0], i.perm)) return hasCodeBehind(instruction);
  if (!isA(form?.results[0], i.or) || !hasCodeBehind(instruction)) return false;
  const seen = analysis.at(instruction).view(instruction, 0);
  if (!isA(seen, i.or)) return false;
  const [a, b] = seen.args.map((arg) => Number(factsOf(arg, analysis).zeros)) as [number, number];
  // A 16-bit result says nothing of its upper half.
  return ((a | b) & 0xffff) === 0xffff;
}

/** Whether enough instructions would go with it. */
function hasCodeBehind(root: Instruction): boolean {
  const dying = [root];
  let count = 0;
  for (const instruction of dying) {
    if (instruction.opcode.is.valu && ++count >= LEAST_INSTRUCTIONS) return true;
    for (let each = instruction.firstRegister; each; each = each.nextRegister) {
      const { definition, useCount } = each.value;
      const isOwn = useCount <= 2 && definition?.block === root.block && !dying.includes(definition as Instruction);
      if (isOwn && definition && maySeeThrough(definition)) dying.push(definition);
    }
  }
  return false;
}

function rejoin(instruction: Instruction, editor: Editor): void {
  const { analysis } = editor;
  const viewer = analysis.at(instruction);
  const cone = new Cone(viewer);
  const held = slice(instruction.result() as Value, 0, 32);
  const root = { held, bits: cone.read(held), isOpened: true };
  const guesses = new Guesses(root, cone, viewer);
  let proofs = 0;
  const isTaken = (rewrite: Rewrite, expressions: Iterable<Expression>): boolean => {
    for (const expression of editor.observer.allows(rewrite) ? expressions : []) {
      if (proofs++ >= MOST_PROOFS) return false;
      const plan = () => planReplacement(instruction, 0, { expression, flags: 0, leaving: [instruction] }, analysis);
      if (root.bits.isSameAs(cone.read(expression)) && editor.attempt(rewrite, instruction, 'cheaper', plan))
        return true;
    }
    return false;
  };
  if (isTaken(LANEWISE, guesses.lanewise()) || isTaken(LOOKUP, guesses.lookups())) return;
  proofs = 0;
  isTaken(BIT_MOVES, bitMoves(root, cone.words));
}

function convertTogether(pack: Instruction, repeats: number, editor: Editor): void {
  const { analysis } = editor;
  const viewer = analysis.at(pack);
  const conversions = conversionsPackedBy(pack, viewer);
  const [expression] = conversions ? halvesOfIntegers(conversions, new Cone(viewer)) : [];
  const leaving = [pack, ...(conversions?.flatMap(({ instruction }) => instruction ?? []) ?? [])];
  const flags = flagBits('nofpexcept');
  if (expression)
    editor.attempt(SMALL_HALVES, pack, 'cheaper', () =>
      planReplacement(pack, 0, { expression, flags, leaving, repeats }, analysis),
    );
}

/** The last comes first: once it reads whole words, the parts of those words can go too. */
function forEachRoot(roots: readonly Instruction[], rewrite: (root: Instruction) => void): void {
  for (const root of roots.toReversed())
    try {
      if (root.block) rewrite(root);
    } catch (error) {
      if (!(error instanceof TooComplex)) throw error;
    }
}

export const rejoinWords: Step = {
  rewrites: [LANEWISE, LOOKUP, BIT_MOVES],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    const roots = (): Instruction[] =>
      analysis.withOpcode(joinsWith(i.or, i.perm)).filter((each) => joinsParts(each, analysis));
    withJoinsApart(editor, () => forEachRoot(roots(), (root) => rejoin(root, editor)));
  },
};

export const convertPairs: Step = {
  rewrites: [SMALL_HALVES],
  needs: [fromGeneration(9), fixedFloatMode],
  run(editor) {
    const { analysis } = editor;
    const packs = analysis
      .withOpcode(joinsWith(packHalves))
      .filter((each) => each.result()?.bits === 32 && conversionsPackedBy(each, analysis.at(each)));
    forEachRoot(packs, (pack) => convertTogether(pack, packs.length, editor));
  },
};
