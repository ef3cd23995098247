/** The virtual registers that a function's YAML keys name. Their list is a third of a typical module. */
import type { MachineFunction } from '../../ir/function.js';
import { Source } from '../source.js';
import { code, isWordCharacter, Scanner } from './scanner.js';

const QUOTE = code("'");
const DOUBLE_QUOTE = code('"');
const SPACE = code(' ');
const TAB = code('\t');
const COLON = code(':');
const LONGEST_NUMBER = 9;

const REFERENCE = /['"]%(?:(\d{1,9})|([\w-]+))['"]/y;

const isQuote = (character: number): boolean => character === QUOTE || character === DOUBLE_QUOTE;

/** Whether the colon that the scanner stands at ends the key, which may be in quotes. */
function followsKey(scanner: Scanner, key: string): boolean {
  let back = 1;
  while (back < scanner.at && (scanner.peek(-back) === SPACE || scanner.peek(-back) === TAB)) back++;
  if (back < scanner.at && isQuote(scanner.peek(-back))) back++;
  if (back + key.length > scanner.at + 1) return false;
  for (let index = key.length - 1; index >= 0; index--)
    if (scanner.peek(-back++) !== key.charCodeAt(index)) return false;
  return back > scanner.at || !isWordCharacter(scanner.peek(-back));
}

function readId(scanner: Scanner): number | string {
  const start = scanner.at;
  const number = scanner.digits();
  if (scanner.at > start && !isWordCharacter(scanner.peek()) && scanner.at - start <= LONGEST_NUMBER) return number;
  scanner.at = start;
  return scanner.word();
}

/** Gives the values of a `registers:` list their classes. */
export function declareRegisters(yaml: string, fn: MachineFunction): void {
  const scanner = new Scanner(new Source(yaml));
  // An entry's keys may come in any order, so both are collected before the entry ends.
  let id: number | string = '';
  let className = '';
  while (scanner.skipTo(COLON)) {
    const isId = followsKey(scanner, 'id');
    const isWanted = isId || followsKey(scanner, 'class');
    scanner.at++;
    if (!isWanted) continue;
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
  for (let percent = yaml.indexOf('%', 1); percent >= 0; percent = yaml.indexOf('%', percent + 1)) {
    REFERENCE.lastIndex = percent - 1;
    const [, number, name] = REFERENCE.exec(yaml) ?? [];
    if (number || name) fn.value(name ?? Number(number)).isPinned = true;
  }
}
