/** From a listing's lines to the steps of the model of time. It runs in every build, so it reads no more than it needs. */
import { cyclesPerSlot, isRdna } from '../../core/target/rates.js';
import { entryOf } from '../../core/target/tables.js';
import type { Target } from '../../core/target/target.js';
import { COUNTERS, type Counter, type Effort, type Step } from '../../core/time/step.js';
import { effortOf, idle } from './efforts.js';
import { isNote, type ListedFunction, type Listing } from './listing.js';

const NONE: readonly never[] = [];
const NOTE: Step = { effort: idle(0), reads: NONE, writes: NONE, waits: NONE };

const CYCLES_PER_SLEEP = 64;
const countIn = (operand: string): number => (Number(operand) || 0) & 0x7f;

const FIRST_SGPR = 1024;
const [VCC, EXEC, M0, SCC] = [2044, 2045, 2046, 2047];
const NAMED: Record<string, number> = { vcc: VCC, exec: EXEC, m0: M0 };
const OPERAND = /,|\b([vs])(?:(\d{1,3})\b|\[(\d{1,3}):(\d{1,3})\])|\b(vcc|exec|m0)/g;

/** How an instruction uses registers. */
interface Roles {
  /** How many of its first operands it writes. */
  readonly results: number;
  readonly accumulates: boolean;
  readonly reads: readonly number[];
  readonly writes: readonly number[];
}

const NO_RESULT =
  /store|^ds_(write|gws|nop)|^s_(cmp|bitcmp|c?branch|set|wait|sendmsg$)|^v_cmpx|^exp|atomic|^ds_(add|r?sub|inc|dec|min|max|and|or|xor|pk_add|cmpst)/;
const TWO_RESULTS = /^v_((add|sub|subrev)_co_|div_scale|mad_(co_)?[iu]64)/;

function rolesOf(mnemonic: string, returns: boolean): Roles {
  const where = (pattern: RegExp, register: number): number[] => (pattern.test(mnemonic) ? [register] : []);
  return {
    results: !returns ? 0 : TWO_RESULTS.test(mnemonic) ? 2 : 1,
    accumulates: /mac_|dot\d(c|acc)_|mix(hi|lo)|^s_(add|mul)k|^s_(bitset|cmov)|writelane/.test(mnemonic),
    reads: [
      ...where(/^(?!s_)|exec/, EXEC),
      ...where(/^s_cbranch_vcc|^v_(dual_cndmask|div_fmas)/, VCC),
      ...where(/^s_(cbranch_scc|cselect|cmov|addc|subb|\w+_co_ci)/, SCC),
    ],
    writes: [
      ...where(/saveexec|^v_cmpx/, EXEC),
      ...where(/^s_(cmp|bitcmp|add|sub|and|or|xor|not|lsh|ashr|bfe|min|max)/, SCC),
    ],
  };
}

const OLDER_COUNTERS: Record<string, Counter> = { vm: 'load', vs: 'store', lgkm: 'ds' };

/** `s_waitcnt vmcnt(1) lgkmcnt(0)`, `s_waitcnt_vscnt null, 0x0`, `s_wait_loadcnt_dscnt 0x100` and their like. */
function waitsOf(mnemonic: string, operands: string): Step['waits'] {
  const wait = (name = '', left = 0): Step['waits'] => {
    const counter = COUNTERS.find((each) => each === name) ?? entryOf(OLDER_COUNTERS, name);
    return counter ? [{ counter, left }] : [];
  };
  if (mnemonic === 's_waitcnt') {
    if (Number(operands) === 0) return [...wait('vm'), ...wait('lgkm')];
    return [...operands.matchAll(/(vm|lgkm)cnt\((\d+)\)/g)].flatMap(([, name, left]) => wait(name, Number(left)));
  }
  if (mnemonic === 's_wait_idle') return COUNTERS.flatMap((name) => wait(name));
  const [, name, second] = /^s_wait(?:cnt)?_([a-z]+)cnt(_dscnt)?$/.exec(mnemonic) ?? [];
  const count = Number(operands.slice(operands.indexOf(',') + 1)) || 0;
  return second ? [...wait(name, count >> 8), ...wait('ds', count & 0xff)] : wait(name, count);
}

class StepReader {
  private readonly kinds = new Map<string, { effort: Effort; roles: Roles }>();

  constructor(private readonly target: Target) {}

  read(text: string): Step {
    if (isNote({ text })) return NOTE;
    const { target } = this;
    const [mnemonic, operands] = split(text);
    if (mnemonic === 's_nop')
      return { ...NOTE, effort: idle((countIn(operands) + 1) * cyclesPerSlot(target, 'scalar')) };
    if (mnemonic === 's_sleep') return { ...NOTE, effort: idle(countIn(operands) * CYCLES_PER_SLEEP) };
    const { effort, roles } = this.kindOf(mnemonic, operands);
    if (mnemonic.startsWith('s_wait')) return { ...NOTE, effort, waits: waitsOf(mnemonic, operands) };
    if (!isRdna(target) || effort.work.length === 0) return { effort, reads: NONE, writes: NONE, waits: NONE };
    const step = { effort, reads: [], writes: [], waits: NONE };
    const second = operands.indexOf('::');
    addRegisters(step, second < 0 ? operands : operands.slice(0, second), roles);
    if (second < 0) return step;
    const [otherMnemonic, otherOperands] = split(operands.slice(second + 2).trim());
    addRegisters(step, otherOperands, this.kindOf(otherMnemonic, otherOperands).roles);
    return step;
  }

  private kindOf(mnemonic: string, operands: string): { effort: Effort; roles: Roles } {
    const asksForValue = mnemonic.includes('atomic') && /\b(glc|sc0)\b|RETURN/.test(operands);
    const key = asksForValue ? `${mnemonic} value` : mnemonic;
    let kind = this.kinds.get(key);
    if (kind) return kind;
    const returns = asksForValue || mnemonic.includes('_rtn') || !NO_RESULT.test(mnemonic);
    kind = { effort: effortOf(mnemonic, returns, this.target), roles: rolesOf(mnemonic, returns) };
    if (this.kinds.size < MOST_KINDS) this.kinds.set(key, kind);
    return kind;
  }
}

/** More than any GPU has, so that only invented mnemonics are not kept. */
const MOST_KINDS = 4096;

function split(text: string): [mnemonic: string, operands: string] {
  const space = text.indexOf(' ');
  return space < 0 ? [text, ''] : [text.slice(0, space), text.slice(space + 1)];
}

function addRegisters({ reads, writes }: { reads: number[]; writes: number[] }, operands: string, roles: Roles): void {
  reads.push(...roles.reads);
  writes.push(...roles.writes);
  let position = 0;
  OPERAND.lastIndex = 0;
  for (let found = OPERAND.exec(operands); found; found = OPERAND.exec(operands)) {
    if (found[0] === ',') {
      position++;
      continue;
    }
    const base = found[1] === 's' ? FIRST_SGPR : 0;
    const first = found[5] ? (NAMED[found[5]] as number) : base + Number(found[2] ?? found[3]);
    const last = found[4] ? base + Number(found[4]) : first;
    const isResult = position < roles.results;
    for (let register = first; register <= last; register++) {
      if (isResult) writes.push(register);
      if (!isResult || roles.accumulates) reads.push(register);
    }
  }
}

const readers = new WeakMap<Target, StepReader>();

export function stepsOf({ lines }: Listing, { start, end }: ListedFunction, target: Target): Step[] {
  const reader = readers.get(target) ?? new StepReader(target);
  readers.set(target, reader);
  return lines.slice(start, end).map(({ text }) => reader.read(text));
}
