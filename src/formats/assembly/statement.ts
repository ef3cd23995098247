/** One instruction as an assembler reads it: a mnemonic, operands between commas, then modifiers between spaces. */

export interface Statement {
  readonly mnemonic: string;
  readonly operands: readonly string[];
  /** `offset:16` gives `16` for `offset`; a flag gives the empty string. */
  readonly modifiers: ReadonlyMap<string, string>;
}

/** A line that has no instruction of the tables. Only a run that comes to it is lost. */
export class Unreadable extends Error {}

/** A symbol in quotes may hold commas, spaces and brackets. */
function closingQuote(text: string, opening: number): number {
  for (let index = opening + 1; index < text.length; index += text[index] === '\\' ? 2 : 1)
    if (text[index] === '"') return index;
  throw new Unreadable('its quote is not closed');
}

export function readStatement(text: string): Statement {
  const words: string[] = [];
  const modifiers = new Map<string, string>();
  let [start, depth, followsComma] = [0, 0, false];
  for (let index = 0; index <= text.length; index++) {
    const letter = text[index] ?? ' ';
    if (letter === '"') index = closingQuote(text, index);
    else if (letter === '(' || letter === '[') depth++;
    else if (letter === ')' || letter === ']') depth--;
    else if (depth === 0 && (letter === ',' || letter === ' ' || letter === '\t')) {
      const word = text.slice(start, index);
      if (word && (followsComma || words.length < 2)) words.push(word);
      else if (word) modifiers.set(word.replace(/:.*/, ''), word.replace(/^[^:]*:?/, ''));
      followsComma = letter === ',' || (followsComma && !word);
      start = index + 1;
    }
  }
  if (depth !== 0) throw new Unreadable('its brackets do not match');
  return { mnemonic: words[0]?.toLowerCase() ?? '', operands: words.slice(1), modifiers };
}

export const writeStatement = ({ mnemonic, operands, modifiers }: Statement): string =>
  [mnemonic, operands.join(', '), ...[...modifiers].map(([name, value]) => (value ? `${name}:${value}` : name))].join(
    ' ',
  );
