/** What the plugin and its relay say to each other, as lines of JSON. The plugin asks, and waits for each reply. */

/** A function as MIR text, in which `debug-location !N` marks instruction number N. */
export interface FunctionCode {
  readonly code: string;
  readonly target: string;
  readonly features: string;
  readonly floatFlagsHold: boolean;
  /** On targets with dual issue each function comes a second time, after register allocation. */
  readonly beforeVopd: boolean;
}

export type Question =
  /** The first. Before it generates code, the plugin makes as many trial assemblies as the replies ask for. */
  | { readonly module: string; readonly cpu: string; readonly remarks: boolean }
  | { readonly assembly: string }
  | { readonly noAssembly: string }
  /** The code follows if the reply asks for it. */
  | { readonly function: string }
  | FunctionCode
  /** The last answer could not be taken, and the function is as it was. */
  | { readonly refused: string }
  | { readonly done: true };

export const LINE_KINDS = { added: 1, bundled: 2 } as const;

/** One block of the optimized function. */
export interface BlockEdit {
  readonly number: number;
  /** Its successors and live-ins, if they have changed. */
  header?: string;
  /** Its new instructions, one a line. */
  added: string;
  /** For each instruction, the number of the one that it is or stems from, or -1. */
  readonly origins: number[];
  readonly kinds: number[];
}

export interface PlacedRemark {
  readonly kind: 'passed' | 'missed';
  readonly rule: string;
  readonly message: string;
  readonly origin: number;
}

/** For the compiler to print. An error makes it fail. */
export interface Complaint {
  readonly warning?: string | undefined;
  readonly error?: string | undefined;
}

export interface Reply extends Complaint {
  /** To the first question. It changes llc's own float flags (plugin/float-flags.h), so only relaxed floats ask for it. */
  readonly watchFloats?: boolean;
  readonly assemble?: true;
  readonly send?: true;
  readonly blocks?: readonly BlockEdit[] | undefined;
  readonly remarks?: readonly PlacedRemark[] | undefined;
}
