/**
 * A fence names its scope by a number that holds only within one llc: 0 and 1 are fixed, and the others count the
 * scopes as that llc first met them. A resumed llc counts anew, through the embedded IR.
 */
import type { TextEdit } from '../mir-text/documents.js';
import type { IrFunction } from '../mir-text/embedded-ir.js';
import type { MirModule } from '../mir-text/module.js';
import type { Repair, Subject } from './subject.js';

const FIXED_SCOPES = ['singlethread', ''];
const MOST_SCOPES = 256;
const ORDERINGS: Readonly<Record<string, string>> = { acquire: '4', release: '5', acq_rel: '6', seq_cst: '7' };
const PIN = ' ; numbers the scope';

const IR_LINE = /^[ \t]*(?:([\w.$-]+):|fence (?:syncscope\("([^"\n]*)"\) )?(\w+)(.*))/gm;
const MIR_LINE = /^[ \t]*(?:bb\.\d+(?:\.([\w.$-]+)| \(%ir-block\.(\d+))|(?:[a-z]+ )*(?:ATOMIC|G)_FENCE (\d+), (\d+))/gm;

interface Fence<Scope> {
  readonly ordering: string | undefined;
  readonly scope: Scope;
}

/** The fences of each IR block, in the IR and in the MIR. A MIR block of no IR block was split from the one before. */
function fencesByBlock(subject: Subject): { ir: Fence<string>[]; mir: Fence<number>[] }[] {
  const entry = { ir: [] as Fence<string>[], mir: [] as Fence<number>[] };
  const blocks = new Map([['', entry]]);
  let block = entry;
  for (const [, label, scope = '', ordering = '', rest] of subject.definition.matchAll(IR_LINE)) {
    if (label) {
      block = { ir: [], mir: [] };
      blocks.set(label, block);
    } else if (!rest?.includes(PIN)) block.ir.push({ ordering: ORDERINGS[ordering], scope });
  }
  block = entry;
  for (const [, name, label = name, ordering, scope] of subject.section('body').text.matchAll(MIR_LINE)) {
    if (label) block = blocks.get(label) ?? entry;
    else block.mir.push({ ordering, scope: Number(scope) });
  }
  return [...blocks.values()];
}

/** The scope behind each number that a fence uses. Blocks whose fences llc has copied or moved tell nothing. */
function scopesByNumber(subjects: readonly Subject[]): string[] {
  const scopes = [...FIXED_SCOPES];
  const users = new Map<number, Subject>();
  const names = new Set<string>();
  const refuse = (subject: Subject): never =>
    subject.refuse('its fences name their scopes by numbers that change on resuming, and they do not match its IR');
  for (const subject of subjects) {
    if (!subject.section('body').text.includes('FENCE ')) continue;
    for (const { ir, mir } of fencesByBlock(subject)) {
      const isPaired = ir.length === mir.length && ir.every(({ ordering }, at) => ordering === mir[at]?.ordering);
      for (const { scope } of ir) names.add(scope);
      for (const [at, { scope }] of mir.entries()) {
        if (scope >= MOST_SCOPES) refuse(subject);
        users.set(scope, subject);
        const name = ir[at]?.scope;
        if (!isPaired || name === undefined || scopes[scope] === name) continue;
        if (scopes[scope] !== undefined || scopes.includes(name)) refuse(subject);
        scopes[scope] = name;
      }
    }
  }
  const unpaired = [...names].filter((name) => !scopes.includes(name));
  for (const [number, subject] of users)
    scopes[number] ??= (unpaired.length === 1 ? unpaired.pop() : undefined) ?? refuse(subject);
  return scopes;
}

/** Fences at the very start of the IR, which is not compiled again, make llc meet the scopes in the old order. */
export function keepFenceScopes(module: MirModule, subjects: readonly Subject[]): Repair | undefined {
  const { source, documents, ir, lineBreak } = module;
  if (!ir.isFromLlc || !documents.ir) return undefined;
  const scopes = scopesByNumber(subjects);
  if (scopes.length === FIXED_SCOPES.length) return undefined;
  const written = source.text.slice(documents.ir.start, documents.ir.end).matchAll(/syncscope\("([^"\n]*)"\)/g);
  const met = [...new Set([...FIXED_SCOPES, ...Array.from(written, ([, name]) => name)])];
  const compiled = subjects.flatMap(({ irFunction }) => irFunction ?? []);
  const isSorted = compiled.every(({ offset }, at) => offset > (compiled[at - 1]?.offset ?? -1));
  if (isSorted && scopes.every((name, number) => met[number] === name)) return undefined;

  const pinned = Array.from(scopes, (name, number) => name ?? `unused.${number}`).slice(FIXED_SCOPES.length);
  const pin = ({ offset }: IrFunction): TextEdit => {
    const [indent] = source.restOfLine(offset).split('define', 1);
    const first = source.nextLine(offset);
    const start = /^\s*[\w.$-]+:/.test(source.restOfLine(first)) ? source.nextLine(first) : first;
    const lines = pinned.map((name) => `${indent}  fence syncscope("${name}") acquire${PIN}${lineBreak}`);
    return { start, end: start, text: lines.join('') };
  };
  // One of the two is the first when the definitions have been sorted.
  const [firstWritten] = ir.functions.values();
  return {
    code: 'fence-scopes-repaired',
    message: 'Named the synchronization scopes at the start of the IR, so that each fence keeps its scope.',
    edits: [...new Set([firstWritten, compiled[0]])].flatMap((each) => (each ? pin(each) : [])),
  };
}
