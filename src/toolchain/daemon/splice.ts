/** Kernels do not depend on each other, so a further try generates only those that have changed. This joins the listings. */

interface Parts {
  /** The text before the first kernel, and then each kernel's. The same for their entries in the metadata. */
  readonly code: readonly string[];
  readonly metadata: readonly string[];
  readonly names: readonly (string | undefined)[];
}

function partsOf(listing: string): Parts | undefined {
  const at = listing.lastIndexOf('\namdhsa.kernels:\n');
  if (at < 0 || listing.includes('\n; Function info:')) return undefined;
  const starts = [...listing.matchAll(/; -- Begin function (.*)/g)];
  const bounds = [0, ...starts.map(({ index }) => listing.lastIndexOf('\n', index) + 1), at];
  const code = bounds.slice(1).map((end, index) => listing.slice(bounds[index], end));
  const metadata = listing.slice(at).split(/(?<=\n)(?= {2}- \.)/);
  const names = [undefined, ...starts.map(([, name]) => name)];
  return new Set(names).size === metadata.length && names.length === metadata.length
    ? { code, metadata, names }
    : undefined;
}

/** Whether the listing holds nothing but kernels with names, these among them. */
export function canSplice(listing: string, kernels: ReadonlySet<string>): boolean {
  const names = partsOf(listing)?.names;
  return names !== undefined && [...kernels].every((name) => names.includes(name));
}

/** `whole`, with these kernels as they are in `partial`. It is for judging only: labels of debug information may recur. */
export function spliced(whole: string, partial: string, kernels: ReadonlySet<string>): string {
  const [old, fresh] = [partsOf(whole), partsOf(partial)];
  if (!old || !fresh || String(old.names) !== String(fresh.names)) throw new Error('two trials list other kernels');
  const mixed = (part: 'code' | 'metadata'): string =>
    old.names.map((name, index) => (name !== undefined && kernels.has(name) ? fresh : old)[part][index]).join('');
  return mixed('code') + mixed('metadata');
}
