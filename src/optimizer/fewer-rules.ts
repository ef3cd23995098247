/** For clients that ask for a function again, with fewer rules. */
import { LIBERTIES } from '../core/semantics/promises.js';
import type { OptimizeOptions } from './contract.js';

export const tookLiberty = ({ passes }: { passes: readonly { name: string; rewrites: number }[] }): boolean =>
  passes.some(({ name, rewrites }) => name === 'relax-floats' && rewrites > 0);

export const without = <Options extends OptimizeOptions>(rules: readonly string[], options: Options): Options => ({
  ...options,
  disable: [...(options.disable ?? []), ...rules],
});

export const withoutLiberties = <Options extends OptimizeOptions>(options: Options): Options => ({
  ...options,
  relaxFloats: false,
});

export const mayTakeLiberty = ({ relaxFloats = false, disable = [] }: OptimizeOptions): boolean =>
  relaxFloats && LIBERTIES.some((liberty) => !disable.some((name) => name.trim().toLowerCase() === liberty));
