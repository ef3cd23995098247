/** Runs a term on facts about its inputs, in place of their values. */
import { hashWith } from '../../support/intern.js';
import { type Bits, bitsOf, hashOfBits } from '../semantics/bits.js';
import { Program } from '../semantics/evaluate.js';
import * as t from '../semantics/term.js';
import { FACT_NAMES, type Facts, symbolicFacts, TRANSFERS } from './facts.js';

export const exactly = (value: Bits, bits: number): Facts => ({
  zeros: bitsOf(~value, bits),
  ones: value,
  min: value,
  max: value,
});

export function atMost(max: number | bigint, bits: number): Facts {
  const zero = bitsOf(0, bits);
  const length = max === -1 ? bits : max ? max.toString(2).length : 0;
  return { zeros: bitsOf(-1n << BigInt(length), bits), ones: zero, min: zero, max: bitsOf(max, bits) };
}

const unknowns: Facts[] = [];

export function unknown(bits: number): Facts {
  unknowns[bits] ??= atMost(-1, bits);
  return unknowns[bits];
}

const transferPrograms = new Map<string, Program>();

function transfer({ primitive, bits, args }: t.Term): ((sources: Facts[]) => Facts) | undefined {
  const rule = TRANSFERS[primitive];
  if (!rule) return undefined;
  const key = `${primitive} ${bits} ${args[0]?.bits}`;
  let program = transferPrograms.get(key);
  if (!program) {
    const [a, b = a, c = a] = args.map((arg, position) => symbolicFacts(position, arg.bits));
    const result = a && b && c ? rule(bits, a, b, c) : undefined;
    program = new Program(result ? FACT_NAMES.map((name) => result[name]) : [], 4 * args.length);
    transferPrograms.set(key, program);
  }
  const compiled = program;
  return (sources) => {
    let slot = 0;
    for (const { zeros, ones, min, max } of sources) {
      compiled.slots[slot++] = zeros;
      compiled.slots[slot++] = ones;
      compiled.slots[slot++] = min;
      compiled.slots[slot++] = max;
    }
    return { zeros: compiled.run(), ones: compiled.output(1), min: compiled.output(2), max: compiled.output(3) };
  };
}

export type AbstractProgram = (inputs: Facts[]) => Facts;
const abstractPrograms = new WeakMap<t.Term, AbstractProgram>();

const REMEMBERED = 509;

const isSame = (a: Facts, b: Facts): boolean =>
  a === b || (a.zeros === b.zeros && a.ones === b.ones && a.min === b.min && a.max === b.max);

/** Most questions are about the same few constants and ranges, and an answer takes hundreds of steps. */
function remembering(program: AbstractProgram): AbstractProgram {
  const known: ({ inputs: Facts[]; result: Facts } | undefined)[] = Array.from({ length: REMEMBERED });
  return (inputs) => {
    let hash = 0;
    for (const { zeros, max } of inputs) hash = hashWith(hashWith(hash, hashOfBits(zeros)), hashOfBits(max));
    const slot = hash % REMEMBERED;
    const entry = known[slot];
    if (
      entry?.inputs.length === inputs.length &&
      inputs.every((facts, index) => isSame(facts, entry.inputs[index] as Facts))
    )
      return entry.result;
    const result = program(inputs);
    known[slot] = { inputs, result };
    return result;
  };
}

/** A term as a function from facts about its inputs to facts about its value. */
export function abstractly(root: t.Term): AbstractProgram {
  let program = abstractPrograms.get(root);
  if (!program) {
    const terms = t.inOrder([root]);
    const steps = terms.map((term) => {
      const [apply, places] = [transfer(term), term.args.map((arg) => terms.indexOf(arg))];
      const fixed = term.primitive === 'constant' ? exactly(term.value, term.bits) : unknown(term.bits);
      if (term.primitive === 'input') return (_: Facts[], inputs: Facts[]) => inputs[Number(term.value)] ?? fixed;
      return apply ? (done: Facts[]) => apply(places.map((place) => done[place] as Facts)) : () => fixed;
    });
    program = remembering((inputs) => {
      const done: Facts[] = [];
      for (const step of steps) done.push(step(done, inputs));
      return done.at(-1) as Facts;
    });
    abstractPrograms.set(root, program);
  }
  return program;
}
