/**
 * Grounds the interpreter in something that we did not write: the same LLVM IR function runs on the host under
 * lli-22, and, compiled for the GPU by llc-22, in the interpreter.
 */
import { execFileSync } from 'node:child_process';
import { InitialMemory, Memory } from '../../dist/check/machine/memory.js';
import { Interpreter } from '../../dist/check/mir/interpreter.js';
import type { MachineFunction } from '../../dist/core/ir/function.js';
import { Dice } from './dice.js';

export const LANES = 32;

export interface Signature {
  readonly name: string;
  readonly parameters: readonly string[];
  readonly result: string;
}

const bitsOf = (type: string): number => ({ half: 16, float: 32, double: 64 })[type] ?? Number(type.slice(1));

/** For each lane, a value for each parameter. */
export function argumentsFor({ parameters }: Signature, seed: number): bigint[][] {
  const dice = new Dice(seed);
  const draw = (type: string): bigint => {
    if (bitsOf(type) === 64)
      return (
        (BigInt(dice.word(type === 'double' ? 'double' : 'integer')) << 32n) | BigInt(dice.oneIn(2) ? 0 : dice.next())
      );
    return BigInt.asUintN(
      bitsOf(type),
      BigInt(
        type === 'i32' && dice.oneIn(2)
          ? dice.next()
          : dice.word(type === 'half' ? 'half' : type === 'float' ? 'float' : 'integer'),
      ),
    );
  };
  return Array.from({ length: LANES }, () => parameters.map(draw));
}

/** Runs each function of a module without a target on its arguments, and returns the results' bits. */
export function runOnHost(ir: string, calls: readonly { signature: Signature; inputs: bigint[][] }[]): bigint[][] {
  let count = 0;
  const lines = calls.flatMap(({ signature: { name, parameters, result }, inputs }) =>
    inputs.map((values) => {
      const list = parameters.map(
        (type, index) =>
          `${type} bitcast (i${bitsOf(type)} ${BigInt.asIntN(bitsOf(type), values[index] ?? 0n)} to ${type})`,
      );
      const [id, width] = [count++, bitsOf(result)];
      return `%r${id} = call ${result} @${name}(${list.join(', ')})
        %b${id} = bitcast ${result} %r${id} to i${width}
        %w${id} = ${width < 64 ? 'zext' : 'bitcast'} i${width} %b${id} to i64
        call i32 (ptr, ...) @printf(ptr @format, i64 %w${id})`;
    }),
  );
  const main = `@format = constant [6 x i8] c"%llu\\0A\\00"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {\n${lines.join('\n')}\nret i32 0\n}`;
  const printed = execFileSync('lli-22', ['-O0', '-'], { input: `${ir}\n${main}`, encoding: 'utf8', stdio: 'pipe' })
    .trim()
    .split('\n')
    .map(BigInt);
  return calls.map(({ inputs }) => printed.splice(0, inputs.length));
}

/** Runs a callable function, whose arguments and result are in the first VGPRs. */
export function runOnWave(fn: MachineFunction, { parameters, result }: Signature, inputs: bigint[][]): bigint[] {
  const words = inputs.map((values) =>
    values.flatMap((value, index) =>
      (bitsOf(parameters[index] ?? '') === 64 ? [value & 0xffffffffn, value >> 32n] : [value]).map(Number),
    ),
  );
  const register = (name: string, lane: number): number => words[lane]?.[Number(name.slice('vgpr'.length))] ?? 0;
  const memory = new Memory(new InitialMemory(() => 0));
  const returned = new Interpreter(fn)
    .run({ exec: 2n ** BigInt(inputs.length) - 1n, register, memory }, 1_000_000)
    .effects.at(-1);
  return inputs.map((_, lane) => {
    const [low = 0, high = 0] =
      returned?.words.slice(lane * returned.wordsPerLane + 1, (lane + 1) * returned.wordsPerLane) ?? [];
    return BigInt.asUintN(bitsOf(result), (BigInt(high) << 32n) | BigInt(low));
  });
}

/** How many representable values apart two floats are. All NaNs count as equal, since payloads are not modelled. */
export function distance(a: bigint, b: bigint, type: string): bigint {
  const [sign, infinity] = [
    1n << BigInt(bitsOf(type) - 1),
    { half: 0x7c00n, float: 0x7f800000n, double: 0x7ffn << 52n }[type],
  ];
  if (infinity && [a, b].every((each) => (each & (sign - 1n)) > infinity)) return 0n;
  const [x = 0n, y = 0n] = [a, b].map((each) => (infinity && each & sign ? sign - each - 1n : each));
  return x > y ? x - y : y - x;
}
