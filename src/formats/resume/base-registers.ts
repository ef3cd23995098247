/**
 * Whether llc's LocalStackSlotAllocation has given a function base registers. It makes one where two accesses in a row
 * lie too far into the frame for an immediate offset, and the second can be reached from the first. Later passes fold
 * the register away, so the accesses are the only evidence.
 */
import type { Release } from '../../core/target/releases.js';
import type { Target } from '../../core/target/target.js';

export interface StackObject {
  readonly offset: number;
  readonly size: number;
}

interface Sum {
  readonly object?: StackObject | undefined;
  readonly constant: number;
}

const TERM = String.raw`%stack\.\d+|%\w+|-?\d+`;
const OPERAND = new RegExp(`(?<=^| )(?:${TERM})`, 'g');
const MOVE_OR_ADD = /^[ \t]*(%\w+)\b[^=\n]*= (?:[a-z]+ )*(?:COPY|[SV]_MOV_B32\w*|[SV]_ADD_(?:CO_)?[IU]32\w*) (.*)/gm;
const ACCESS = /\b(BUFFER_\w+_OFFEN|SCRATCH_\w+) (.{0,500})/g;
const BUFFER_ADDRESS = new RegExp(String.raw`()(?:^| )(${TERM})[^,]*, \$\w+, [^,]+, (\d+),`);
const SCRATCH_ADDRESS = new RegExp(String.raw`(?:(%\w+),(?: killed)?)?(?:^| )(${TERM})[^,]*, (-?\d+), \d+,`);
const LONGEST_CHAIN = 4;

/** The immediate offsets that a private access can hold. */
function reachOf({ generation }: Target, isBuffer: boolean): { least: number; most: number } {
  const most = generation >= 12 ? 2 ** 23 - 1 : generation === 10 && !isBuffer ? 2047 : 4095;
  return { least: isBuffer || generation === 9 ? 0 : -most - 1, most };
}

/** llc takes the accesses by address, or by object and then in the code's order. */
export function usesBaseRegisters(
  body: string,
  objects: ReadonlyMap<string, StackObject>,
  target: Target,
  { frameAccessOrder }: Release,
): boolean {
  const addends = new Map<string, string[]>();
  for (const [, result = '', operands = ''] of body.matchAll(MOVE_OR_ADD))
    addends.set(
      result,
      operands
        .split(/, (?:implicit|debug)/, 1)[0]
        ?.match(OPERAND)
        ?.slice(0, 2) ?? [],
    );
  const sumOf = (term: string, depth = 0): Sum => {
    if (term.startsWith('%stack.')) return { object: objects.get(term.slice('%stack.'.length)), constant: 0 };
    const terms = depth < LONGEST_CHAIN ? addends.get(term)?.map((each) => sumOf(each, depth + 1)) : undefined;
    if (!terms?.length) return { constant: Number(term) };
    return {
      object: terms.find(({ object }) => object)?.object,
      constant: terms.reduce((sum, each) => sum + each.constant, 0),
    };
  };

  const far: { object: StackObject; place: number; least: number; most: number }[] = [];
  for (const [, opcode = '', operands = ''] of body.matchAll(ACCESS)) {
    const isBuffer = opcode.startsWith('BUFFER');
    const [, index = '', address = '', immediate] = (isBuffer ? BUFFER_ADDRESS : SCRATCH_ADDRESS).exec(operands) ?? [];
    const { object, constant } = sumOf(address);
    if (!object || Number.isNaN(constant)) continue;
    const within = constant + Number(immediate);
    if (within < 0 || within >= object.size) return true;
    const reach = reachOf(target, isBuffer);
    // A larger constant was added by instruction selection, and the pass never saw that access.
    const added = constant + ((opcode.endsWith('_SVS') && sumOf(index).constant) || 0);
    if (added <= reach.most && object.offset + within > reach.most)
      far.push({ object, place: object.offset + within, ...reach });
  }
  far.sort((a, b) => (frameAccessOrder === 'address' ? a.place - b.place : a.object.offset - b.object.offset));
  return far.some(({ place, least, most }, index) => {
    const distance = place - (far[index - 1]?.place ?? Number.NaN);
    return distance >= least && distance <= most;
  });
}
