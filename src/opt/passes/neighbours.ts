/**
 * llc gives each of several neighbouring elements an address of its own wherever a sign extension or a division lies
 * between the index and the address. Here they share the first one's.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import { commonDominator, dominates } from '../../core/analysis/control-flow.js';
import { alignmentOf, LinearForms, termsKey } from '../../core/analysis/linear.js';
import { isWithin, signedRangeOf } from '../../core/analysis/signed-range.js';
import { type Scaled, scaledTermsOf } from '../../core/analysis/sums.js';
import type { Viewer } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import type { Block, Instruction, Value, VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import type { Access } from '../../core/isa/memory.js';
import * as i from '../../core/semantics/integer.js';
import { describe } from '../../core/semantics/operation.js';
import { fitsOffset, globalOffsets } from '../../core/target/offsets.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { lift } from '../rewrite/lift.js';
import { applyChanges } from '../rewrite/operands.js';
import { fromGeneration, type Step } from '../rewrite/step.js';
import { whole } from '../select/registers.js';
import { planReplacement } from '../select/replace.js';
import { vectorAddressedIn } from './scalar-base.js';

const NEIGHBOUR_ADDRESS: Rewrite = {
  name: 'neighbour-address',
  why: 'An address that always lies a constant away from an earlier one is that one with an offset.',
};

const NEIGHBOUR_OFFSET: Rewrite = {
  name: 'neighbour-offset',
  why: 'An offset into a buffer that always lies a constant away from an earlier one takes one addition.',
};

const MOST_CANDIDATES = 4;

/** Addresses with one key differ by their constants. */
interface Place {
  readonly key: string;
  readonly constant: bigint;
}

/** A constant leaves an extension only as far as adding it cannot wrap. */
function placeOfTerm({ term, extension, scale }: Scaled, forms: LinearForms, viewer: Viewer): Place {
  if (term.kind === 'constant' && !extension) return { key: '', constant: BigInt(term.value) * scale };
  const sum = extension && forms.of(term, viewer);
  if (!sum) return { key: `${scale} ${extension} ${describe(term)}`, constant: 0n };
  const [least, most] = signedRangeOf(term, viewer);
  const [from, to] = [least - sum.constant, most - sum.constant];
  const cannotWrap = isWithin([from, to], 32) && (extension === 'sign' || (least >= 0 && from >= 0));
  const free = cannotWrap ? sum.constant : sum.constant & (2 ** alignmentOf(sum.terms) - 1);
  return { key: `${scale} ${extension} ${termsKey(sum)} ${sum.constant - free}`, constant: BigInt(free) * scale };
}

function placeOf(access: Instruction, position: number, forms: LinearForms, analysis: Analysis): Place | undefined {
  const viewer = analysis.at(access);
  const pointer = viewer.operand(access, position, 64);
  const places = pointer && scaledTermsOf(pointer, viewer).map((term) => placeOfTerm(term, forms, viewer));
  const keys = places?.flatMap(({ key }) => key || []).sort();
  return places && { key: String(keys), constant: places.reduce((sum, { constant }) => sum + constant, 0n) };
}

function borrow(access: Instruction, pointer: Value, offset: number, editor: Editor): boolean {
  const { analysis } = editor;
  const { at } = decode(access).access as Access;
  const [maker, own] = [pointer.definition, (access.register(at.vector) as VirtualOperand).value];
  const [from, to] = [maker?.block, access.block as Block];
  if (!maker || !from || !own.definition?.block || pointer.className !== own.className) return false;
  const home = dominates(from, to) ? from : commonDominator(from, to);
  if (home.loop !== to.loop || from.loop !== to.loop) return false;
  if (home !== from && !lift(maker, home, editor)) return false;
  if (!analysis.at(access).sees(maker)) return false;
  const changes = [
    { position: at.vector, operand: use(pointer) },
    { position: at.offset, operand: immediate(offset) },
  ];
  return applyChanges(access, changes, editor) !== undefined && analysis.pressure.reserveToShare(pointer, home, own);
}

export const shareAddresses: Step = {
  rewrites: [NEIGHBOUR_ADDRESS],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    const accesses = vectorAddressedIn(analysis);
    const [forms, earlier] = [new LinearForms(analysis), new Map<string, (readonly [Value, bigint])[]>()];
    const offered = new Set<Value>();
    for (const access of accesses.length > 1 ? accesses : []) {
      const { at } = decode(access).access as Access;
      const own = access.register(at.vector);
      const place = own && !own.subregister && !offered.has(own.value) && placeOf(access, at.vector, forms, analysis);
      if (!place) continue;
      const candidates = earlier.get(place.key) ?? [];
      earlier.set(place.key, candidates);
      const isShared = candidates.some(([pointer, constant]) => {
        const offset = Number(BigInt.asIntN(64, place.constant - constant)) + access.fieldAt(at.offset);
        return (
          fitsOffset(offset, globalOffsets(analysis.target)) &&
          editor.attempt(NEIGHBOUR_ADDRESS, access, 'cheaper', () => borrow(access, pointer, offset, editor))
        );
      });
      if (isShared) continue;
      offered.add(own.value);
      if (candidates.unshift([own.value, place.constant]) > MOST_CANDIDATES) candidates.pop();
    }
    analysis.forgetPressure();
  },
};

/** Triton switches an access off by choosing an offset that is out of range. This is the other choice. */
function offsetOf(access: Instruction, analysis: Analysis): Value | undefined {
  const viewer = analysis.at(access);
  const given = viewer.operand(access, (decode(access).access as Access).at.vector, 32);
  const [, first, second] = (given && viewer.as(given, i.select.at(32))?.args) ?? [];
  const offset = second?.kind === 'constant' ? first : first?.kind === 'constant' ? second : given;
  return offset?.kind === 'slice' && offset.value.bits === 32 && offset.value.definition?.opcode.is.valu
    ? offset.value
    : undefined;
}

export const shareOffsets: Step = {
  rewrites: [NEIGHBOUR_OFFSET],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    const accesses = analysis
      .withOpcode(({ is }) => is.buffer)
      .filter((each) => decode(each).access?.addressing === 'offset');
    const offsets = new Set(accesses.flatMap((access) => offsetOf(access, analysis)?.definition ?? []));
    const [forms, earlier] = [new LinearForms(analysis), new Map<string, readonly [Value, number]>()];
    for (const maker of offsets.size > 1 ? analysis.filter((each) => offsets.has(each)) : []) {
      const [value, viewer] = [maker.result() as Value, analysis.at(maker)];
      const sum = maker.block && forms.of(whole(value), viewer);
      if (!sum) continue;
      const key = `${maker.block?.number} ${termsKey(sum)}`;
      const [first, constant = 0] = earlier.get(key) ?? [];
      if (!first?.definition?.block || !viewer.sees(first.definition)) earlier.set(key, [value, sum.constant]);
      else
        editor.attempt(NEIGHBOUR_OFFSET, maker, 'cheaper', () => {
          const expression = i.add(whole(first), sum.constant - constant);
          return planReplacement(maker, 0, { expression, flags: 0 }, analysis);
        });
    }
  },
};
