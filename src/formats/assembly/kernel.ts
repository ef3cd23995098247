/** What a runtime needs to launch a kernel, from its descriptor and its metadata. */
import { parse } from 'yaml';
import { z } from 'zod';
import { InputError } from '../../errors.js';
import { parseTargetId, type Target, targetFor } from '../../target/target.js';
import type { Listing } from './listing.js';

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
  /** The index of its first line. */
  readonly entry: number;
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
        .optional(),
    }),
  ),
});

function readMetadata(text: string): z.infer<typeof metadataSchema>['amdhsa.kernels'] {
  try {
    return text ? metadataSchema.parse(parse(text, { logLevel: 'error' }))['amdhsa.kernels'] : [];
  } catch {
    throw new InputError('invalid-request', 'The .amdgpu_metadata block is not the YAML that llc writes.');
  }
}

/** By symbol. Callable functions and graphics shaders have no descriptor, and are not among them. */
export function kernelsOf(listing: Listing): Map<string, Kernel> {
  const kernels = new Map<string, Kernel>();
  if (listing.descriptors.size === 0) return kernels;
  if (!listing.target) throw new InputError('missing-target', 'The listing has no .amdgcn_target line.');
  const { cpu } = parseTargetId(listing.target);
  const described = new Map(readMetadata(listing.metadata).map((each) => [each['.symbol'], each]));
  for (const [symbol, descriptor] of listing.descriptors) {
    const entry = listing.labels.get(symbol);
    if (entry === undefined) continue;
    const field = (name: string, absent = 0): number => Number(descriptor.get(name) ?? absent);
    const metadata = described.get(`${symbol}.kd`);
    kernels.set(symbol, {
      listing,
      symbol,
      target: targetFor(cpu, field('wavefront_size32', 1) ? '' : '+wavefrontsize64'),
      entry,
      field,
      arguments: (metadata?.['.args'] ?? []).map((each) => ({
        offset: each['.offset'],
        size: each['.size'],
        kind: each['.value_kind'],
      })),
      mostItems: metadata?.['.max_flat_workgroup_size'] ?? MOST_ITEMS,
      requiredSizes: metadata?.['.reqd_workgroup_size'],
    });
  }
  return kernels;
}
