/** The code and every setting, kept for the tab's next load or put in a link. The token is never part of it. */

const KEYS = [
  'target',
  'exampleTarget',
  'features',
  'skip',
  'disable',
  'relaxFloats',
  'verify',
  'remarks',
  'resume',
  'beforeMachineCse',
  'example',
  'file',
  'function',
  'step',
  'code',
] as const;

/** A key that is empty or missing has its default. `skip` and `disable` list passes and rules between commas. */
export type Work = { [Key in (typeof KEYS)[number]]?: string | undefined };

/** Chromium's limit for an address. */
const LONGEST_LINK = 2 ** 21;
/** A link's few bytes could unpack to more than the tab's memory. */
const MOST_UNPACKED_BYTES = 2 ** 26;
const STORAGE_KEY = `gcnopt ${location.pathname}`;

const workOf = (fields: URLSearchParams): Work => Object.fromEntries(KEYS.map((key) => [key, fields.get(key) ?? '']));

/** Tells whether the browser had room for it. */
export function keep(work: Work): boolean {
  try {
    // The settings go first, so that they survive code that is too large, and older code does not.
    for (const kept of [{ ...work, code: '' }, work]) sessionStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
    return true;
  } catch {
    return false;
  }
}

export function recall(): Work | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '');
  } catch {
    return undefined;
  }
}

/** Browsers send no fragment to any server, so the code stays out of logs. */
export async function linkTo(work: Work): Promise<string> {
  const packed = new Blob([work.code ?? '']).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  const fields: Work = { ...work, code: base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '') };
  const fragment = new URLSearchParams(KEYS.flatMap((key) => (fields[key] ? [[key, fields[key]]] : [])));
  const link = new URL(`#${fragment}`, location.href).href;
  if (link.length > LONGEST_LINK) throw new Error('The code is too large for a link. Save it, and send the file.');
  return link;
}

export const isLink = (fragment: string): boolean => /[#&]code=/.test(fragment);

export async function workInLink(fragment: string): Promise<Work> {
  const work = workOf(new URLSearchParams(fragment.slice(1)));
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, next) => {
      size += chunk.length;
      return size > MOST_UNPACKED_BYTES ? next.error() : next.enqueue(chunk);
    },
  });
  try {
    const binary = atob((work.code ?? '').replaceAll('-', '+').replaceAll('_', '/'));
    const packed = new Blob([Uint8Array.from(binary, (byte) => byte.charCodeAt(0))]).stream();
    const unpacked = new Response(packed.pipeThrough(new DecompressionStream('deflate')).pipeThrough(limit));
    return { ...work, code: new TextDecoder('utf-8', { ignoreBOM: true }).decode(await unpacked.arrayBuffer()) };
  } catch {
    throw new Error('The code in this link is cut off or damaged. Ask for the whole link, or for the file.');
  }
}
