/** Guesses what each loaded or passed word stands for, by following it through the registers in the order of the lines. */

import { physical } from '../../core/ir/fixed-operands.js';
import { DEF } from '../../core/ir/flags.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import type { Action } from '../../formats/assembly/actions.js';
import type { ListedFunction, Listing } from '../../formats/assembly/listing.js';
import type { Hint } from '../machine/random.js';
import type { Wave } from '../machine/wave.js';
import { classifyUses, hintOf, type Use } from '../machine/word-uses.js';
import { ARGUMENT_REGISTERS } from './launch.js';

/** The uses that a loaded word was seen to have. */
type Uses = Set<Use>;

const noUses = (): Uses => new Set();
const MOST_ORIGINS = 4;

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
    const hintAt = (at: number): Hint => hintOf(this.loads.get(load)?.[at]);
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

  private follow(instruction: Instruction): void {
    const { operands } = instruction;
    const note = (at: number, word: number, use: Use) =>
      this.originsOf(operands[at], word).map((uses) => uses.add(use));
    const passed = classifyUses(instruction, note).map((at) => operands[at]);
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
