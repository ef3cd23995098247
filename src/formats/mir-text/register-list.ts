/** The virtual registers that a function's YAML keys name. Their list is a third of a typical module. */
import type { MachineFunction } from '../../ir/function.js';
import { Source } from '../source.js';
import { code, isDigit, isWordCharacter, Scanner } from './scanner.js';

const [QUOTE, DOUBLE_QUOTE, SPACE, TAB] = ["'", '"', ' ', '\t'].map(code);
const LONGEST_NUMBER = 9;

const isQuote = (character: number): boolean => character === QUOTE || character === DOUBLE_QUOTE;

/** Whether the colon ends the key, which may be in quotes. */
function endsKey(yaml: string, colon: number, key: string): boolean {
  let end = colon;
  while (end > 0 && (yaml.charCodeAt(end - 1) === SPACE || yaml.charCodeAt(end - 1) === TAB)) end--;
  if (end > 0 && isQuote(yaml.charCodeAt(end - 1))) end--;
  const start = end - key.length;
  if (start < 0) return false;
  for (let index = 0; index < key.length; index++)
    if (yaml.charCodeAt(start + index) !== key.charCodeAt(index)) return false;
  return start === 0 || !isWordCharacter(yaml.charCodeAt(start - 1));
}

function readId(scanner: Scanner): number | string {
  const start = scanner.at;
  const number = scanner.digits();
  if (isDigit(scanner.peek(-1)) && !isWordCharacter(scanner.peek()) && scanner.at - start <= LONGEST_NUMBER)
    return number;
  scanner.at = start;
  return scanner.word();
}

/** Gives the values of a `registers:` list their classes. */
export function declareRegisters(yaml: string, fn: MachineFunction): void {
  const scanner = new Scanner(new Source(yaml), 0);
  // An entry's keys may come in any order, so both are collected before the entry ends.
  let id: number | string = '';
  let className = '';
  for (let colon = yaml.indexOf(':'); colon >= 0; colon = yaml.indexOf(':', colon + 1)) {
    const isId = endsKey(yaml, colon, 'id');
    if (!isId && !endsKey(yaml, colon, 'class')) continue;
    scanner.at = colon + 1;
    if (isQuote(scanner.skipBlanks())) scanner.at++;
    if (isId) id = readId(scanner);
    else className = scanner.word();
    if (id === '' || !className) continue;
    const declared = fn.value(id);
    declared.setClass(className);
    declared.isDeclared = true;
    id = className = '';
  }
}

/** Marks the values that the YAML refers to, as in `virtual-reg: '%3'`. */
export function pinRegisters(yaml: string, fn: MachineFunction): void {
  const scanner = new Scanner(new Source(yaml), 0);
  for (let percent = yaml.indexOf('%', 1); percent >= 0; percent = yaml.indexOf('%', percent + 1)) {
    scanner.at = percent + 1;
    const id = readId(scanner);
    if (id !== '' && isQuote(yaml.charCodeAt(percent - 1)) && isQuote(scanner.peek())) fn.value(id).isPinned = true;
  }
}
