/** Guesses what each loaded or passed word stands for, by following it through the registers in the order of the lines. */

import type { Instruction } from '../../core/ir/instruction.js';
import { DEF, type Operand, physical } from '../../core/ir/operand.js';
import { constantOf } from '../../core/isa/constants.js';
import { decode } from '../../core/isa/decode.js';
import {
  add,
  addCarry,
  and,
  eq,
  lshr,
  ne,
  select,
  smax,
  smin,
  sub,
  subBorrow,
  umax,
  umin,
} from '../../core/semantics/integer.js';
import { isA, nodesOf } from '../../core/semantics/operation.js';
import type { Action } from '../../formats/assembly/actions.js';
import type { ListedFunction, Listing } from '../../formats/assembly/listing.js';
import type { Hint } from '../machine/random.js';
import type { Wave } from '../machine/wave.js';
import { ARGUMENT_REGISTERS } from './launch.js';

/** The uses that a loaded word was seen to have. */
interface Uses {
  readonly hints: Set<Hint & string>;
  readonly cases: Set<number>;
}

const noUses = (): Uses => ({ hints: new Set(), cases: new Set() });

/** Where a word has several uses, the first of these decides. */
const PRECEDENCE = ['upperBound', 'pointer', 'double', 'half', 'float', 'upper', 'bound', 'sizes', 'bits'] as const;
const MOST_ORIGINS = 4;
const CARRIERS = [select, add, sub, addCarry, subBorrow, smin, smax, umin, umax];

export class LoadHints {
  private readonly loads = new Map<Instruction | ListedFunction, Uses[]>();
  private readonly scanned = new Set<ListedFunction>();
  /** The loaded words that each register word stems from. */
  private origins = new Map<number, Uses[]>();

  constructor(
    private readonly wave: Wave,
    private readonly listing: Listing,
    private readonly actionAt: (index: number) => Action,
  ) {}

  /** Without a load, `word` counts the VGPRs that the function at that line is called with. */
  of(instruction: Instruction | undefined, line: number, word: number): Hint {
    const fn = this.listing.functions.find(({ start, end }) => start <= line && line < end);
    const load = instruction ?? (fn as ListedFunction);
    this.scan(fn);
    const hintAt = (at: number): Hint => {
      const { hints, cases } = this.loads.get(load)?.[at] ?? {};
      return PRECEDENCE.find((hint) => hints?.has(hint)) ?? (cases?.size ? [...cases] : 'integer');
    };
    return hintAt(word + 1) === 'pointer' && hintAt(word) !== 'pointer' ? 'aligned' : hintAt(word);
  }

  private scan(fn: ListedFunction | undefined): void {
    if (!fn || this.scanned.has(fn)) return;
    this.scanned.add(fn);
    const passed = Array.from({ length: ARGUMENT_REGISTERS }, noUses);
    this.loads.set(fn, passed);
    this.origins = new Map(passed.map((uses, index) => [this.wordsOf(physical(`vgpr${index}`))[0] as number, [uses]]));
    for (let index = fn.start; index < fn.end; index++) {
      const action = this.actionAt(index);
      if (action.kind === 'instructions') for (const instruction of action.instructions) this.follow(instruction);
    }
  }

  private wordsOf(operand: Operand | undefined): number[] {
    const place = this.wave.locate(operand);
    return place
      ? Array.from({ length: Math.ceil(place.bits / 32) }, (_, word) => place.start + word * place.wordStep)
      : [];
  }

  private originsOf(operand: Operand | undefined, word: number): Uses[] {
    return this.origins.get(this.wordsOf(operand)[word] ?? -1) ?? [];
  }

  private note(operand: Operand | undefined, word: number, hint: Hint & string): void {
    for (const { hints } of this.originsOf(operand, word)) hints.add(hint);
  }

  /** Notes how an instruction uses its sources, and returns those whose meaning its result keeps. */
  private noteUses(instruction: Instruction): (Operand | undefined)[] {
    const { opcode, operands } = instruction;
    const { form, access, moved, role, traits } = decode(instruction);
    if (opcode.is.image)
      for (const operand of operands)
        if (operand.kind === 'physical' && operand.isScalar) this.note(operand, 1, 'pointer');
    if (access) this.note(operands[access.at.base < 0 ? access.at.vector : access.at.base], 1, 'pointer');
    if (moved > 0 || role === 'readFirstLane') return [operands[moved || 1]];
    const outcome = form?.results[0] ?? form?.condition;
    const slots =
      form?.slots.flatMap((slot) =>
        typeof slot.source === 'number' ? { ...slot, operand: operands[slot.source] } : [],
      ) ?? [];
    if (!form && opcode.is.valu && traits.givesFloats)
      for (const operand of operands.slice(1)) this.note(operand, 0, 'float');
    const constant = slots.map(({ operand }) => constantOf(operand, 32)).find((each) => each !== undefined);
    const isTest = outcome?.bits === 1;
    const isOrdering = isTest && !isA(outcome, eq) && !isA(outcome, ne);
    for (const { operand, isFloat, variable } of slots) {
      if (isFloat && !isA(outcome, select)) {
        const isDouble = variable.bits === 64 && !traits.isPairwise;
        const hint = variable.bits === (traits.isPairwise ? 32 : 16) ? 'half' : 'float';
        for (const word of isDouble ? [1] : [0, 1]) this.note(operand, word, isDouble ? 'double' : hint);
        continue;
      }
      if (variable.bits === 64) this.note(operand, 1, isOrdering ? 'upperBound' : 'upper');
      if (isA(outcome, addCarry) || isA(outcome, subBorrow)) this.note(operand, 0, 'upper');
      if (constant === (isA(outcome, and) ? 0xffff : isA(outcome, lshr) ? 16 : -1) && opcode.is.salu)
        this.note(operand, 0, 'sizes');
      // A bit that is picked out of a loaded word is mostly a filter, with the rest of the code behind it.
      if (isA(outcome, and) && opcode.is.valu && (constant === undefined || constant === 1))
        this.note(operand, 0, 'bits');
      if (isOrdering && constant === undefined) this.note(operand, 0, 'bound');
      else if (isTest && constant !== undefined) {
        const value = nodesOf(outcome).some((each) => isA(each, lshr)) ? 1 << Number(constant) : Number(constant);
        for (const { cases } of this.originsOf(operand, 0)) cases.add(value).add(value === 0 ? 1 : 0);
      }
    }
    const carries = CARRIERS.some((family) => isA(outcome, family)) || (isA(outcome, and) && constant !== undefined);
    // Of `a * b + c` and `(a << b) + c`, only the last source is passed on.
    const isNested = outcome?.kind === 'node' && outcome.args.some(({ kind }) => kind === 'node') && slots.length === 3;
    const passed = slots.filter(({ variable }) => variable.bits > 1).map(({ operand }) => operand);
    return carries ? passed.slice(isNested ? -1 : 0) : [];
  }

  private follow(instruction: Instruction): void {
    const passed = this.noteUses(instruction);
    const isLoad = decode(instruction).access?.kind === 'load';
    const [result, ...others] = instruction.operands.filter((operand) => 'flags' in operand && operand.flags & DEF);
    const words = this.wordsOf(result);
    const origins = words.map((_, word): Uses[] =>
      isLoad ? [noUses()] : passed.flatMap((operand) => this.originsOf(operand, word)).slice(0, MOST_ORIGINS),
    );
    if (isLoad) this.loads.set(instruction, origins.flat());
    for (const [word, place] of words.entries()) this.origins.set(place, origins[word] as Uses[]);
    for (const place of others.flatMap((operand) => this.wordsOf(operand))) this.origins.delete(place);
  }
}
