/** The virtual registers that a function's YAML keys name. Their list is a third of a typical module. */
import type { MachineFunction } from '../../core/ir/function.js';
import type { Value } from '../../core/ir/graph.js';
import { type Home, homeNamed } from '../../core/ir/home.js';
import { Source } from '../source.js';
import { LineCache } from './line-cache.js';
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

const entries = new LineCache<Home>();

/** Ids that are listed twice are added to `repeated`. */
function declare(value: Value, home: Home, repeated: Value[]): void {
  if (value.isDeclared) repeated.push(value);
  value.setHome(home);
  value.isDeclared = true;
}

/** An entry's keys may come in any order and on several lines, so both are collected before the entry ends. */
interface Entry {
  id: number | string;
  className: string;
}

/** Reads a line that the cache does not know. */
function readLine(scanner: Scanner, entry: Entry, fn: MachineFunction, repeated: Value[]): void {
  const startsEntry = entry.id === '' && !entry.className;
  const offsets: number[] = [];
  let declared: Home | undefined;
  let keys = 0;
  while (scanner.skipTo(COLON)) {
    const isId = followsKey(scanner, 'id');
    const isWanted = isId || followsKey(scanner, 'class');
    const offset = scanner.at++;
    if (!isWanted) continue;
    keys++;
    if (isQuote(scanner.skipBlanks())) scanner.at++;
    if (isId) entry.id = readId(scanner);
    else entry.className = scanner.word();
    if (isId && typeof entry.id === 'number') offsets.push(offset);
    if (entry.id === '' || !entry.className) continue;
    declared = homeNamed(entry.className);
    declare(fn.value(entry.id), declared, repeated);
    entry.id = entry.className = '';
  }
  if (declared && startsEntry && keys === 2 && offsets.length === 1) entries.remember(scanner, declared, offsets);
}

/** Gives the values of a `registers:` list their classes, and returns the first that it lists twice. */
export function declareRegisters(yaml: string, fn: MachineFunction): Value | undefined {
  const repeated: Value[] = [];
  const scanner = new Scanner(new Source(yaml));
  const entry: Entry = { id: '', className: '' };
  for (; !scanner.isAtEnd; scanner.at++) {
    const home = entry.id === '' && entry.className === '' ? entries.recall(scanner) : undefined;
    if (home) declare(fn.value(entries.numbers[0] as number), home, repeated);
    else readLine(scanner, entry, fn, repeated);
  }
  return repeated[0];
}

/** Marks the values that the YAML refers to, as in `virtual-reg: '%3'`. */
export function pinRegisters(yaml: string, fn: MachineFunction): void {
  for (let percent = yaml.indexOf('%', 1); percent >= 0; percent = yaml.indexOf('%', percent + 1)) {
    REFERENCE.lastIndex = percent - 1;
    const [, number, name] = REFERENCE.exec(yaml) ?? [];
    if (number || name) fn.value(name ?? Number(number)).isPinned = true;
  }
}
