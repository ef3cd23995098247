/** What differs between the releases of LLVM whose MIR we read and write. docs/architecture.md tells how to add one. */
import type { Opcode } from './opcodes.js';

export interface Release {
  /** It also stands for those after it, up to the next record. */
  readonly major: number;
  /** Its data layout, or a key of its `machineFunctionInfo`, that no earlier release writes. */
  readonly signs: { readonly layout: string; readonly key: string } | undefined;

  /** Whether it has the opcode with the operands that data/opcodes.json lists, so that we may write it. */
  readonly has: (opcode: Opcode) => boolean;

  /** The class of a global access's scalar base. */
  readonly scalarBaseClass: string;
  /** Whether SDWA's sign extension has a modifier bit of its own. Before, it shared that of a negation. */
  readonly hasSignExtensionBit: boolean;
  /** What its llc writes and cannot read, beyond what no release reads. The code computes the same without. */
  readonly unreadable: { readonly flags: readonly string[]; readonly poisonAddresses: boolean };

  /** Whether its MIR can say how many user SGPRs are preloaded. */
  readonly statesPreloadedSgprs: boolean;
  /** The order in which it gives the far accesses of a frame their base registers. */
  readonly frameAccessOrder: 'address' | 'object';
}

/** The oldest first. */
export const RELEASES: readonly [Release, ...Release[]] = [
  {
    major: 19,
    signs: undefined,
    has: ({ is }) => is.stable,
    scalarBaseClass: 'sgpr_64',
    hasSignExtensionBit: false,
    unreadable: { flags: ['nusw'], poisonAddresses: true },
    statesPreloadedSgprs: false,
    frameAccessOrder: 'object',
  },
  {
    major: 22,
    signs: { layout: 'e-m:e-', key: 'numKernargPreloadSGPRs' },
    has: ({ isKnown }) => isKnown,
    scalarBaseClass: 'sreg_64_xexec_xnull',
    hasSignExtensionBit: true,
    unreadable: { flags: [], poisonAddresses: false },
    statesPreloadedSgprs: true,
    frameAccessOrder: 'address',
  },
];

/** What the oldest release reads, all do. So it serves for MIR that shows no sign of another. */
export const [OLDEST_RELEASE] = RELEASES;

export const releaseNumbered = (major: number): Release =>
  RELEASES.findLast((each) => each.major <= major) ?? OLDEST_RELEASE;

/** The release that the tables in data/ come from. */
export const TABLE_RELEASE = releaseNumbered(22);

export const releaseShowing = (dataLayout: string, functionInfo: string): Release =>
  RELEASES.findLast(
    ({ signs }) => signs && (dataLayout.startsWith(signs.layout) || functionInfo.includes(signs.key)),
  ) ?? OLDEST_RELEASE;
