/** What the plugin and the daemon say to each other, as lines of JSON. The plugin asks, and waits for each reply. */
import type { Variables } from '../settings.js';

/** What is written into each copy of the plugin. */
export interface Stamp {
  readonly build: string;
  /** Stands for the build of LLVM. */
  readonly compiler: string;
  /** How the daemon is started, and the name that it listens on. */
  readonly node: string;
  readonly script: string;
  readonly socket: string;
  /** The settings that apply unless the compiler's environment has others. */
  readonly variables: Variables;
}

/**
 * The variables by which a command asks for the record of each module, and for the MIR in it. Triton has generated the
 * code already: it names its listing as the baseline, and takes ours from the record.
 */
export const LEDGER = { folder: 'GCNOPT_LEDGER', wantsMir: 'GCNOPT_LEDGER_MIR', baseline: 'GCNOPT_BASELINE' } as const;

export interface Opening {
  readonly cpu: string;
  /** The major release. */
  readonly llvm: number;
  readonly remarks: boolean;
  /** The code generator is told to start or to stop midway. */
  readonly isPartial: boolean;
  readonly pid: number;
  readonly stamp: Stamp;
  /** The compiler's, whose names begin with `GCNOPT_`. */
  readonly variables: Variables;
}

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
  | Opening
  | { readonly shapes: string }
  | { readonly assembly: string }
  | { readonly noAssembly: string }
  /** The code follows if the reply asks for it. */
  | { readonly function: string }
  | FunctionCode
  /** The last answer could not be taken, and the function is as it was. Empty if the answer is not at fault. */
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

export interface Reply {
  /** For the compiler to print. An error makes it fail, and ends the talk. */
  readonly warning?: string;
  readonly error?: string;
  /** The record holds the code, so the compiler ends without generating any. */
  readonly quit?: true;
  /** Asks for the shapes of the opcodes. */
  readonly describe?: true;
  /** It changes llc's own float flags (plugin/float-flags.h), so only relaxed floats ask for it. */
  readonly watchFloats?: boolean;
  readonly assemble?: true;
  /** With `assemble`: the other kernels may be left empty. */
  readonly only?: readonly string[] | undefined;
  readonly send?: true;
  readonly blocks?: readonly BlockEdit[] | undefined;
  /** A trial has taken these edits already. */
  readonly isChecked?: true;
  readonly remarks?: readonly PlacedRemark[] | undefined;
}
