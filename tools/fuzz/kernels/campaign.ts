/** Compares generated kernels in three ways, and shrinks those that disagree. */
import type { Erratum } from '../../../dist/core/isa/errata.js';
import { errataFinderFor } from '../../../dist/formats/assembly/errata.js';
import { type Listing, readListing } from '../../../dist/formats/assembly/listing.js';
import { type Plan, type Statement, writeKernel } from './generate.js';
import { inputBytes } from './inputs.js';
import type { Kernel } from './ir.js';
import {
  compileOurs,
  compilePlain,
  compileUnoptimized,
  differenceOf,
  runOnGpu,
  runOnHost,
  type Setting,
} from './machines.js';

export const SETTINGS: readonly Setting[] = [
  { cpu: 'gfx942', features: '', stage: 'late', usesPlugin: true },
  { cpu: 'gfx1100', features: '', stage: 'late', usesPlugin: true },
  { cpu: 'gfx900', features: '', stage: 'gisel-late', usesPlugin: true },
  { cpu: 'gfx1200', features: '', stage: 'selected' },
  { cpu: 'gfx1030', features: '', stage: 'regbank' },
  { cpu: 'gfx900', features: '', stage: 'late' },
  { cpu: 'gfx1030', features: '+wavefrontsize64', stage: 'late', usesPlugin: true },
  { cpu: 'gfx1200', features: '', stage: 'gisel-late', usesPlugin: true },
  { cpu: 'gfx90a', features: '', stage: 'selected' },
  { cpu: 'gfx950', features: '', stage: 'late', usesPlugin: true },
  { cpu: 'gfx1150', features: '+wavefrontsize64', stage: 'late', usesPlugin: true },
];

export interface Finding {
  /**
   * Where llc's own code is not the host's, it is `llc-suspect` if llc's code at -O0 is, and else `plain`.
   * Either can be a fault of llc or of the meanings; the shrunk listing tells.
   */
  readonly verdict: 'agree' | 'llc-suspect' | 'plain' | 'ours' | 'llc-fails' | 'compile-fails';
  readonly detail: string;
  /** Our code is not llc's. */
  readonly isChanged?: boolean;
  readonly opcodes?: readonly string[];
}

const messageOf = (error: unknown): string => String(error instanceof Error ? error.message : error).slice(0, 400);

function run(listing: Listing, kernel: Kernel, input: Buffer, expected: Buffer) {
  try {
    const outcome = runOnGpu(listing, kernel, input);
    const difference = differenceOf(kernel, expected, outcome);
    const unknown = [...outcome.opaque].map((name) => `; ${name} has no meaning`).join('');
    return { difference: difference && difference + unknown, opcodes: [...outcome.opcodes].map(({ name }) => name) };
  } catch (error) {
    return { difference: messageOf(error), opcodes: [] };
  }
}

function codeOf(assembly: string, name: string): string {
  const start = assembly.indexOf(`\n${name}:`);
  return (assembly.slice(start, assembly.indexOf('.amdhsa_kernel', start)).match(/^\t[a-z][^;\n]*/gm) ?? []).join();
}

const errataOf = (listing: Listing, { name }: Kernel): Erratum[] =>
  listing.functions
    .filter((each) => each.name === name)
    .flatMap(errataFinderFor(listing))
    .map(({ erratum }) => erratum);

/** One finding for each plan. They are compiled as one module, and apart only where that fails. */
export async function compareKernels(plans: readonly Plan[], setting: Setting, inputSeed: number): Promise<Finding[]> {
  const [kernels = [], hosted = []] = (['gpu', 'host'] as const).map((side) =>
    plans.map((plan, index) => writeKernel(plan, `k${index}`, side, setting)),
  );
  const ir = kernels.map(({ text }) => text).join('');
  const texts: string[] = [];
  try {
    for (const compile of [compilePlain, compileOurs]) texts.push(await compile(ir, setting));
  } catch (error) {
    if (plans.length === 1)
      return [{ verdict: texts.length ? 'compile-fails' : 'llc-fails', detail: messageOf(error) }];
    const named = Number(/function:? '?@?k(\d+)/.exec(String(error))?.[1] ?? plans.length >> 1);
    const findings: Finding[] = [];
    for (const part of [plans.slice(0, named), plans.slice(named, named + 1), plans.slice(named + 1)])
      if (part.length) findings.push(...(await compareKernels(part, setting, inputSeed)));
    return findings;
  }
  const input = inputBytes(inputSeed);
  const expected = runOnHost(hosted, [input]).flat();
  const [plainListing, ourListing] = texts.map((text) => readListing(text)) as [Listing, Listing];
  const judge = async (kernel: Kernel, index: number): Promise<Finding> => {
    const runIn = (listing: Listing) => run(listing, kernel, input, expected[index] as Buffer);
    const [plain, ours] = [runIn(plainListing), runIn(ourListing)];
    if (plain.difference) {
      const unoptimized = runIn(readListing(await compileUnoptimized(kernel.text, setting)));
      return { verdict: unoptimized.difference ? 'plain' : 'llc-suspect', detail: plain.difference };
    }
    const [plainCode, ourCode] = texts.map((text) => codeOf(text, kernel.name));
    // A resumed llc forms its pairs out of our reach, and only the judge of `compile` sees those.
    const added = errataOf(ourListing, kernel).find(
      (erratum) => (setting.usesPlugin || erratum.kind !== 'pair') && !errataOf(plainListing, kernel).includes(erratum),
    );
    const fault = ours.difference ?? (added && `it has the erratum ${added.name}`);
    return {
      verdict: fault ? 'ours' : 'agree',
      detail: fault ?? '',
      isChanged: plainCode !== ourCode,
      opcodes: [...plain.opcodes, ...ours.opcodes],
    };
  };
  return Promise.all(kernels.map(judge));
}

/** Every list with one statement removed, or replaced by one of its parts. */
function smaller(statements: readonly Statement[]): Statement[][] {
  return statements.flatMap((statement, index) => {
    const inner = statement.parts.flatMap((part, which) =>
      smaller(part).map((less) => [{ ...statement, parts: statement.parts.with(which, less) }]),
    );
    return [[], ...statement.parts, ...inner].map((instead) => statements.toSpliced(index, 1, ...instead));
  });
}

/** A plan that still fails, and from which no one statement can go. `fails` judges many plans at once. */
export async function shrink(plan: Plan, fails: (plans: Plan[]) => Promise<boolean[]>): Promise<Plan> {
  const size = (each: Plan): number => JSON.stringify(each).length;
  const plans = smaller(plan.statements).map((statements) => ({ ...plan, statements }));
  const failing = plans.length ? await fails(plans) : [];
  const [best] = plans.filter((_, index) => failing[index]).sort((a, b) => size(a) - size(b));
  return best ? shrink(best, fails) : plan;
}
