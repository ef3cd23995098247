/** Looks at a JSON string four bytes at a time. The first byte is a word's lowest. */

/** Marks the first byte that is a control character, a quote, a backslash or past ASCII, and perhaps later ones. */
export function escapesIn(word: number): number {
  const controls = word - 0x20202020;
  const quotes = (word ^ 0x22222222) - 0x01010101;
  const backslashes = (word ^ 0x5c5c5c5c) - 0x01010101;
  return (word | controls | quotes | backslashes) & 0x80808080;
}

export const bytesBefore = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;
