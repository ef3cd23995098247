/**
 * V8's one copy of a text. It compares with a literal by address, and unlike a slice it keeps no
 * larger text alive. Property keys are stored that way.
 */
export function intern<Text extends string>(text: Text): Text {
  const holder: Record<string, true> = Object.create(null);
  holder[text] = true;
  return Object.keys(holder)[0] as Text;
}

/** Folds one more number into a hash that stays a small integer. */
export const hashWith = (hash: number, part: number): number => (Math.imul(hash, 33) + part) & 0x3fffffff;

export function hashOfText(text: string): number {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = hashWith(hash, text.charCodeAt(index));
  return hash;
}
