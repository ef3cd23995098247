/** A kernel for each reference: on the GPU one line of inline assembly, and on the host the reference. */
import { spawnSync } from 'node:child_process';
import { machineForm, opcodesOf } from '../../../dist/core/isa/machine.js';
import { shuffleOf } from '../../../dist/core/isa/shuffles.js';
import { formatOf } from '../../../dist/core/semantics/ieee.js';
import { type Target, targetFor } from '../../../dist/core/target/target.js';
import { type Listing, readListing } from '../../../dist/formats/assembly/listing.js';
import { loadInput } from './inputs.js';
import { type Kernel, KernelWriter, type Side, shapeOf, type Type, typed, type Value } from './ir.js';
import { compilePlain, runOnHost } from './machines.js';
import { REFERENCES, type Reference } from './references.js';

/** An opcode is spelled for the first of these that has it. */
const CPUS = ['gfx942', 'gfx1200', 'gfx1100', 'gfx1010', 'gfx1030', 'gfx900', 'gfx950', 'gfx1250', 'gfx700'];
/** The interpreter cannot launch kernels of these, so their lines stand in a neighbour's; llc does not read them. */
const LAUNCHED_AS: Record<string, string> = { gfx1250: 'gfx1200', gfx700: 'gfx900' };

const featuresOf = (cpu: string): string => `-real-true16${cpu === 'gfx1250' ? '' : ',+wavefrontsize64'}`;
const stemOf = ({ stem }: Reference): string => stem.replace(/_[a-z].*/, '');
const hasMeaning = (stem: string): boolean =>
  opcodesOf(stem).some((opcode) => machineForm(opcode) ?? shuffleOf(opcode));
const bitsOf = (type: Type): number => shapeOf(type).count * shapeOf(type).bits;
const fileOf = ({ stem }: Reference): string => (/^(V_)?S_/.test(stem) ? 's' : 'v');

const [RESULT, FLAG, SOURCES] = [20, 22, 24];
const register = (file: string, first: number, type: Type): string =>
  bitsOf(type) > 32 ? `${file}[${first}:${first + 1}]` : `${file}${first}`;

function resultType({ types, value }: Reference): Type {
  const operand = (name: string): Value => ({ type: types['abc'.indexOf(name)] as Type, name });
  return value ? new KernelWriter('', 'host').compute(value, operand).type : 'i32';
}

function lineOf(reference: Reference): string {
  const { stem, spelling, types, value, flag } = reference;
  const file = fileOf(reference);
  const vcc = file === 'v' ? ['vcc'] : [];
  const sources = types.map((type, index) => (type === 'i1' ? vcc : [register(file, SOURCES + 2 * index, type)]));
  const listed = sources.slice(0, /MAC_|DOT\dC/.test(stem) ? -1 : undefined).flat();
  const rest = spelling.includes('$')
    ? spelling.replace(/\$([abc])/g, (_, name) => `${sources['abc'.indexOf(name)]}`)
    : `${listed.join(', ')} ${spelling}`;
  const mnemonic = stem
    .replace(/^(V_(ADDC|SUBB|SUBBREV))_/, '$1_CO_')
    .replace(/^(V_(ADD|SUB))_U64/, '$1_NC_U64')
    .toLowerCase();
  return `${mnemonic} ${[...(value ? [register(file, RESULT, resultType(reference))] : []), ...(flag ? vcc : []), rest].join(', ')}`;
}

/** Each line as llc would print it, or undefined where the CPU lacks it. */
function assemble(lines: readonly string[], cpu: string): (string | undefined)[] {
  const flags = ['-triple=amdgcn', `-mcpu=${cpu}`, `-mattr=${featuresOf(cpu)}`];
  const { stdout, stderr } = spawnSync('llvm-mc-22', flags, { input: lines.join('\n'), encoding: 'utf8' });
  const refused = new Set([...stderr.matchAll(/^<stdin>:(\d+):\d+: error/gm)].map(([, number]) => Number(number) - 1));
  const printed: string[] = stdout.match(/(?<=^\t)[a-z].*/gm) ?? [];
  return lines.map((_, index) => (refused.has(index) ? undefined : printed.shift()));
}

function runLine(writer: KernelWriter, reference: Reference, line: string, words: Value[]): Value[] {
  const [file, type] = [fileOf(reference), resultType(reference)];
  const last = SOURCES + 2 * (words.length - 1);
  const setFlag =
    file === 's' ? `s_bitcmp1_b32 s${last}, 0` : `v_and_b32 v${FLAG}, 1, v${last}\\0Av_cmp_eq_u32 vcc, 1, v${FLAG}`;
  const text = [
    ...(bitsOf(type) > 32 ? [0, 1] : [0]).map(
      (word) => `${file}_mov_b32 ${file}${RESULT + word}, ${file}${last + word}`,
    ),
    setFlag,
    line.replaceAll('"', '\\22'),
    file === 's' ? `s_cselect_b32 s${FLAG}, 1, 0` : `v_cndmask_b32 v${FLAG}, 0, 1, vcc`,
  ];
  const constraints = [
    `=&{${register(file, RESULT, type)}},=&{${file}${FLAG}}`,
    ...words.map((word, index) => `{${register(file, SOURCES + 2 * index, word.type)}}`),
    '~{vcc},~{scc}',
  ];
  const word = bitsOf(type) > 32 ? 'i64' : 'i32';
  const both = writer.emit(
    '',
    `call {${word}, i32} asm sideeffect "${text.join('\\0A')}", "${constraints}"(${words.map(typed)})`,
  );
  const [value, flag] = [word, 'i32'].map((each, index) =>
    writer.emit(each, `extractvalue {${word}, i32} ${both.name}, ${index}`),
  );
  const narrowed = `(bitcast.${type} ${bitsOf(type) === 16 ? '(trunc.i16 a)' : 'a'})`;
  return [writer.compute(narrowed, () => value as Value), writer.compute('(trunc.i1 a)', () => flag as Value)];
}

function kernelOf(reference: Reference, name: string, side: Side, line: string): Kernel {
  const writer = new KernelWriter(name, side);
  const loaded = reference.types.map((type, column) => {
    // A 16-bit source has something else in its upper half.
    const whole = type === 'i1' ? 'i32' : bitsOf(type) === 16 ? `v2${type}` : type;
    const isLaneList = column === 0 && reference.stem === 'DS_PERMUTE_B32';
    const value = isLaneList
      ? writer.compute('(mul (add id 1) 4)', () => writer.id)
      : loadInput(writer, whole, column, writer.id);
    const as = (text: string): Value => writer.compute(text, () => value);
    return {
      word: as(`(bitcast.i${bitsOf(whole)} a)`),
      operand: as(whole === type ? 'a' : type === 'i1' ? '(trunc.i1 a)' : '(extract.0 a)'),
    };
  });
  const texts = [reference.value, reference.flag];
  const results =
    side === 'gpu'
      ? runLine(
          writer,
          reference,
          line,
          loaded.map(({ word }) => word),
        )
      : texts.map((text) => writer.compute(text || '0', (letter) => loaded['abc'.indexOf(letter)]?.operand as Value));
  for (const [index, result] of results.entries()) if (texts[index]) writer.output(result);
  return writer.finish(fileOf(reference) === 's' ? 'workgroup' : 'workitem');
}

/** The helpers of a division have no use apart, so they are checked together, against the host's division. */
function divisionOf(type: Type, name: string, side: Side): Kernel {
  const writer = new KernelWriter(name, side);
  const load = (letter: string): Value =>
    loadInput(writer, letter < 'c' ? type : 'i32', 'abcd'.indexOf(letter), writer.id);
  // Spread over the whole range of exponents, the operands need scaling.
  const spread = (value: string, power: string): string =>
    `(@ldexp ${value} (ashr (mul ${power} 0x9e3779b1) ${{ f16: 27, f32: 24, f64: 21 }[type]}))`;
  const { bias } = formatOf(bitsOf(type));
  for (const operands of [
    'a b',
    `${spread('a', 'c')} ${spread('b', 'd')}`,
    `(@ldexp a ${-bias}:i32) (@ldexp b ${-bias >> 1}:i32)`,
  ])
    writer.output(writer.compute(`(fdiv ${operands})`, load));
  return writer.finish();
}

export interface OpcodeKernel {
  readonly title: string;
  /** The stems that it is meant to check. */
  readonly stems: readonly string[];
  readonly kernel: Kernel;
  readonly listing: Listing;
  readonly target: Target;
  /** The host's output for each input. */
  readonly expected: readonly Buffer[];
}

export async function opcodeKernels(inputs: readonly Buffer[]): Promise<OpcodeKernel[]> {
  let pending = REFERENCES.filter((reference) => hasMeaning(stemOf(reference)));
  const built: (Omit<OpcodeKernel, 'expected'> & { hosted: Kernel })[] = [];
  for (const cpu of CPUS) {
    const lines = assemble(pending.map(lineOf), cpu);
    const cases = pending.flatMap((reference, index) => {
      const line = lines[index];
      const write = (name: string, side: Side): Kernel => kernelOf(reference, name, side, `${line}`);
      return line ? { title: `${cpu}: ${line}`, stems: [stemOf(reference)], write } : [];
    });
    for (const n of cpu === CPUS[0] ? [16, 32, 64] : []) {
      const stems = (n === 16 ? ['FIXUP'] : ['SCALE', 'FMAS', 'FIXUP']).map((step) => `V_DIV_${step}_F${n}`);
      cases.push({ title: `${cpu}: f${n} division`, stems, write: (name, side) => divisionOf(`f${n}`, name, side) });
    }
    pending = pending.filter((_, index) => !lines[index]);
    const written = cases.map(({ write, ...rest }, index) => {
      const name = `k${built.length + index}`;
      return { ...rest, kernel: write(name, 'gpu'), hosted: write(name, 'host') };
    });
    const ir = written.map(({ kernel }) => kernel.text).join('');
    const launched = LAUNCHED_AS[cpu] ?? cpu;
    const listing = readListing(
      await compilePlain(ir, { cpu: launched, features: featuresOf(launched), stage: 'late' }),
    );
    built.push(...written.map((each) => ({ ...each, listing, target: targetFor(launched, featuresOf(launched)) })));
  }
  const outputs = runOnHost(
    built.map(({ hosted }) => hosted),
    inputs,
  );
  return built.map((each, index) => ({ ...each, expected: outputs[index] as Buffer[] }));
}
