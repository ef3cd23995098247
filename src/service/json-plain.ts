/** Copies the bytes that a JSON string holds as they are. */

/** Not 0 if one of four bytes is a control character, a quote, a backslash or past ASCII. */
function escapesIn(word: number): number {
  const controls = word - 0x20202020;
  const quotes = (word ^ 0x22222222) - 0x01010101;
  const backslashes = (word ^ 0x5c5c5c5c) - 0x01010101;
  return (word | controls | quotes | backslashes) & 0x80808080;
}

const THREE_SPACES = 0x20202000;

/**
 * Copies each byte to its offset plus `shift`, and returns the offset of the first that is not plain, or `end`.
 * Within one buffer, the shift must not be positive.
 */
export function copyPlain(source: DataView, start: number, end: number, target: DataView, shift: number): number {
  let at = start;
  for (; at + 8 <= end; at += 8) {
    const low = source.getInt32(at, true);
    const high = source.getInt32(at + 4, true);
    if ((escapesIn(low) | escapesIn(high)) !== 0) break;
    target.setInt32(at + shift, low, true);
    target.setInt32(at + shift + 4, high, true);
  }
  for (; at < end; at++) {
    const byte = source.getUint8(at);
    if (escapesIn(byte | THREE_SPACES) !== 0) break;
    target.setUint8(at + shift, byte);
  }
  return at;
}
