/** What an instruction's memory operands, the text after `::`, say about its access. */
import { intern } from '../../support/intern.js';

export interface MemoryFacts {
  readonly loads: boolean;
  readonly stores: boolean;
  /** It may be dropped or merged: it is described, and neither volatile nor atomic. */
  readonly isPlain: boolean;
  /** Nothing writes the memory while the function runs. */
  readonly isInvariant: boolean;
  /** The address can be read wherever it is known. */
  readonly isDereferenceable: boolean;
  /** LLVM's number for the address space; undefined when there is no description, or several that differ. */
  readonly space: number | undefined;
  /** The size of the first access, or 0. */
  readonly bytes: number;
  readonly align: number;
}

/** Users choose the names of values, globals and scopes, so any keyword may stand in one. */
const NAMES = /"[^"]*"|[%@&][\w.$-]+|`[^`]*`/g;
const ORDERED = /\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst)\b/;
const TYPE = /\((?:<(\d+) x )?([sp])(\d+)>?\)/;

function bytesOf(description: string): number {
  const [, count = '1', kind, number] = TYPE.exec(description) ?? [];
  const bits = kind === 's' ? Number(number) : '2356'.includes(number ?? '-') ? 32 : Number(number) < 7 ? 64 : 0;
  return (Number(count) * bits) / 8;
}

function read(nameless: string): MemoryFacts {
  const each = nameless.split(/\), *\(/);
  const all = (word: string): boolean => each.every((description) => description.includes(word));
  const [space, ...others] = new Set(each.map((description) => Number(/addrspace (\d+)/.exec(description)?.[1] ?? 0)));
  const bytes = bytesOf(nameless);
  return {
    loads: /\bload\b/.test(nameless),
    stores: /\bstore\b/.test(nameless),
    isPlain: nameless !== '' && !ORDERED.test(nameless),
    isInvariant: all('invariant'),
    isDereferenceable: all('dereferenceable'),
    space: nameless === '' || others.length > 0 ? undefined : space,
    bytes,
    align: Number(/ align (\d+)/.exec(nameless)?.[1] ?? bytes),
  };
}

const MOST_KEPT = 4096;
const known = new Map<string, MemoryFacts>();

export function readMemoryOperands(text: string): MemoryFacts {
  const nameless = text.replace(NAMES, '');
  const facts = known.get(nameless) ?? read(nameless);
  if (known.size < MOST_KEPT && !known.has(nameless)) known.set(intern(nameless), facts);
  return facts;
}
