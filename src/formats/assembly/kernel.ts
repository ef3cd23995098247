/** What it takes to start a kernel, from its descriptor and its metadata, or a callable function. */
import { parse } from 'yaml';
import { z } from 'zod';
import { parseTargetId, type Target } from '../../core/target/target.js';
import { InputError } from '../../support/errors.js';
import { targetOf } from './listed-target.js';
import type { Listing } from './listing.js';
import { RELOCATION, unquoted } from './symbols.js';

export type Sizes = readonly [x: number, y: number, z: number];

export interface Argument {
  readonly offset: number;
  readonly size: number;
  /** Such as `by_value`, `global_buffer` or `hidden_group_size_x`. */
  readonly kind: string;
}

export interface Kernel {
  readonly listing: Listing;
  readonly symbol: string;
  readonly target: Target;
  /** Its lines are those from `start` up to `end`. */
  readonly start: number;
  readonly end: number;
  /** It has no descriptor, and is entered as a call enters it. */
  readonly isCallable: boolean;
  /** A field of its descriptor; NaN where that is a formula. */
  readonly field: (name: string, absent?: number) => number;
  readonly arguments: readonly Argument[];
  readonly mostItems: number;
  readonly requiredSizes: Sizes | undefined;
}

const MOST_ITEMS = 1024;
const size = z.int().min(1).max(MOST_ITEMS);
const metadataSchema = z.object({
  'amdhsa.kernels': z.array(
    z.object({
      '.symbol': z.string(),
      '.args': z.array(z.object({ '.offset': z.int(), '.size': z.int(), '.value_kind': z.string() })).default([]),
      '.max_flat_workgroup_size': size.default(MOST_ITEMS),
      '.reqd_workgroup_size': z
        .tuple([size, size, size])
        .refine(([x, y, z]) => x * y * z <= MOST_ITEMS)
        .optional()
        .catch(undefined),
    }),
  ),
});

function readMetadata({
  metadata: { text, line },
  descriptors,
}: Listing): z.infer<typeof metadataSchema>['amdhsa.kernels'] {
  try {
    return text && descriptors.size > 0
      ? metadataSchema.parse(parse(text, { logLevel: 'error' }))['amdhsa.kernels']
      : [];
  } catch {
    throw new InputError('invalid-request', 'The .amdgpu_metadata block is not the YAML that llc writes.', { line });
  }
}

/** What the descriptor of a function's caller would mostly say. */
const CALLER = new Map([
  ['float_denorm_mode_32', '3'],
  ['uses_dynamic_stack', '1'],
]);

function readKernels(listing: Listing): Map<string, Kernel> {
  const { functions, lines, descriptors } = listing;
  const kernels = new Map<string, Kernel>();
  if (!listing.target) throw new InputError('missing-target', 'The listing has no .amdgcn_target line.', { line: 1 });
  const { cpu } = parseTargetId(listing.target, { line: 1 });
  const described = new Map(readMetadata(listing).map((each) => [each['.symbol'], each]));
  const called = new Set(
    descriptors.size > 0
      ? lines.map(({ text }) => text.includes('@') && unquoted(RELOCATION.exec(text)?.[1] ?? ''))
      : [],
  );
  for (const listed of functions) {
    const { symbol, start, end } = listed;
    const descriptor = descriptors.get(symbol);
    if (!descriptor && called.has(symbol)) continue;
    const field = (name: string, absent = 0): number => Number((descriptor ?? CALLER).get(name) ?? absent);
    const target = targetOf(listing, listed, cpu);
    const metadata = described.get(`${symbol}.kd`);
    kernels.set(symbol, {
      ...{ listing, symbol, target, start, end, field },
      isCallable: !descriptor,
      arguments: (metadata?.['.args'] ?? []).map((each) => ({
        offset: each['.offset'],
        size: each['.size'],
        kind: each['.value_kind'],
      })),
      mostItems: metadata?.['.max_flat_workgroup_size'] ?? (descriptor ? MOST_ITEMS : target.waveSize),
      requiredSizes: metadata?.['.reqd_workgroup_size'],
    });
  }
  return kernels;
}

const known = new WeakMap<Listing, Map<string, Kernel>>();

/** By symbol: each function that a launch or an outside call can enter. Those that kernels call run as part of them. */
export function kernelsOf(listing: Listing): ReadonlyMap<string, Kernel> {
  const kernels = known.get(listing) ?? readKernels(listing);
  known.set(listing, kernels);
  return kernels;
}
