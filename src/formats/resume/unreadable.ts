/** What llc writes into MIR and cannot read, or cannot go on from. */
import { COMPILE_DIRECTLY, type Subject } from './subject.js';

const RENAME = 'Rename it, or drop the names with: opt -passes=strip-nondebug,instnamer';

interface Unreadable {
  /** Found quickly, and in few functions. */
  readonly sign: RegExp;
  /** What the line must then match. */
  readonly line: RegExp;
  readonly cause: string;
  readonly advice?: string;
}

const UNREADABLE: readonly Unreadable[] = [
  { sign: / mmra /g, line: /^[^;"]* mmra [!<]/, cause: 'llc cannot read the mmra operands that it writes' },
  {
    sign: /CONVERGENCECTRL_/g,
    line: /^[^;"]*CONVERGENCECTRL_/,
    cause: "llc's MIR reader rejects some of what llc makes of convergence tokens",
  },
  {
    sign: / bb\.\d+\.(?![\w.$-]*:\r?\n)/g,
    // A label that only lacks its colon is a typo, which the reader names.
    line: /^\s*bb\.\d+\.(?![\w.$-]*(\s*\(.*\))?\s*(:\s*(;.*)?|;|;.*[^:])?$).*:/,
    cause: 'llc writes the name of this block without the quotes that it needs',
    advice: RENAME,
  },
];

export function refuseUnreadable(subject: Subject): undefined {
  const { header } = subject;
  if (header.name === '')
    subject.refuse('llc cannot find a function that has no name', 'Name it, with: opt -passes=name-anon-globals');
  const { text, start } = subject.section('body');
  for (const { sign, line, cause, advice = COMPILE_DIRECTLY } of UNREADABLE) {
    let end = 0;
    for (const { index: at } of text.matchAll(sign)) {
      if (at < end) continue;
      end = text.indexOf('\n', at) + 1 || text.length;
      if (line.test(text.slice(text.lastIndexOf('\n', at) + 1, end).trimEnd()))
        subject.refuse(cause, advice, start + at);
    }
  }
  const stack = subject.section('stack');
  const oddName = stack.find(
    'name',
    String.raw` *(?:'[\w.$-]*[^\w.$'-]|"[\w.$-]*[^\w.$"-]|[\w.$-]+ *[^\w.$\s,}#-]|[\w.$-]+(?: +\w|,\S))`,
  );
  if (oddName)
    subject.refuse('llc writes the name of this alloca without the quotes that it needs', RENAME, oddName.start);
}

export function refuseSpills(subject: Subject): undefined {
  if (/hasSpilled[SV]GPRs: *true/.test(subject.header.info))
    subject.refuse(
      'it was stopped after register allocation, and MIR does not hold where its spills are',
      'Stop llc after si-shrink-instructions or earlier.',
    );
}
