/** Random LLVM IR functions whose results are defined for every input, and so must be the same on any machine. */
import { Dice } from './dice.js';
import type { Signature } from './host.js';

const PARAMETERS = ['i32', 'i32', 'i32', 'float', 'float', 'i64', 'double', 'i16'];

export function randomIr(seed: number, hasBranch: boolean): { signature: Signature; text: string } {
  const dice = new Dice(seed);
  const values = PARAMETERS.map((type, index) => ({ type, name: `%p${index}` }));
  const lines: string[] = [];
  const emit = (text: string): string => `%v${lines.push(`  %v${lines.length} = ${text}`) - 1}`;
  const any = (type: string): string => dice.pick(values.filter((each) => each.type === type).slice(-4)).name;
  const mixed = (type: string): string =>
    dice.oneIn(4)
      ? type.startsWith('i')
        ? String(dice.pick([1, 7, -3, 255, 30000]))
        : dice.pick(['2.0', '-0.5', '100.0'])
      : any(type);
  const suffix = (type: string): string => ({ float: 'f32', double: 'f64' })[type] ?? type;
  const call = (type: string, name: string, ...args: string[]): string =>
    `call ${type} @llvm.${name}.${suffix(type)}(${args.map((arg) => (arg.includes(' ') ? arg : `${type} ${arg}`)).join(', ')})`;
  const condition = (): string => {
    const type = dice.pick(PARAMETERS);
    const test = type.startsWith('i')
      ? `icmp ${dice.pick(['eq', 'ult', 'sgt', 'sle', 'uge'])}`
      : `fcmp ${dice.pick(['olt', 'oge', 'une', 'ult', 'ord', 'one'])}`;
    return emit(`${test} ${type} ${any(type)}, ${mixed(type)}`);
  };
  const integer = (type: string): (() => string)[] => [
    () => `${dice.pick(['add', 'sub', 'mul', 'and', 'or', 'xor'])} ${type} ${any(type)}, ${mixed(type)}`,
    () => `${dice.pick(['shl', 'lshr', 'ashr'])} ${type} ${any(type)}, ${emit(`and ${type} ${mixed(type)}, 15`)}`,
    () => call(type, dice.pick(['smin', 'smax', 'umin', 'umax']), any(type), mixed(type)),
    () => call(type, dice.pick(['ctpop', 'bitreverse']), any(type)),
    () => call(type, dice.pick(['ctlz', 'cttz', 'abs']), any(type), 'i1 false'),
    () =>
      type === 'i32'
        ? call(type, 'fshr', any(type), any(type), mixed(type))
        : `${type === 'i64' ? dice.pick(['sext', 'zext']) : 'trunc'} i32 ${any('i32')} to ${type}`,
    () =>
      type === 'i32'
        ? `${dice.pick(['udiv', 'urem'])} i32 ${any(type)}, ${emit(`or i32 ${any(type)}, 1`)}`
        : `add ${type} ${any(type)}, ${any(type)}`,
  ];
  const float = (type: string): (() => string)[] => [
    () => `${dice.pick(['fadd', 'fsub', 'fmul', 'fdiv'])} ${type} ${any(type)}, ${mixed(type)}`,
    () => call(type, 'fma', any(type), any(type), mixed(type)),
    () => call(type, dice.pick(['floor', 'ceil', 'trunc', 'roundeven', 'fabs', 'sqrt']), any(type)),
    () => `${dice.pick(['sitofp', 'uitofp'])} i32 ${any('i32')} to ${type}`,
    () => (type === 'float' ? `fptrunc double ${any('double')} to float` : `fpext float ${any('float')} to double`),
  ];
  const statements = (count: number): void => {
    for (let index = 0; index < count; index++) {
      const type = dice.pick(PARAMETERS);
      const choices = [
        ...(type.startsWith('i') ? integer(type) : float(type)),
        () => `select i1 ${condition()}, ${type} ${any(type)}, ${type} ${mixed(type)}`,
      ];
      values.push({ type, name: emit(dice.pick(choices)()) });
    }
  };

  statements(4);
  if (hasBranch) {
    const [known, skipped] = [values.length, any('i32')];
    lines.push(`  br i1 ${condition()}, label %arm, label %join\narm:`);
    statements(3);
    const taken = any('i32');
    lines.push('  br label %join\njoin:');
    values.length = known;
    values.push({ type: 'i32', name: emit(`phi i32 [${skipped}, %entry], [${taken}, %arm]`) });
  }
  // NaN payloads differ between machines, so a NaN joins the result as 0.
  const bitsOf = ({ type, name }: (typeof values)[number]): string => {
    if (type === 'i64') return name;
    if (type.startsWith('i')) return emit(`zext ${type} ${name} to i64`);
    const number = emit(`select i1 ${emit(`fcmp ord ${type} ${name}, 0.0`)}, ${type} ${name}, ${type} 0.0`);
    return type === 'double'
      ? emit(`bitcast double ${number} to i64`)
      : emit(`zext i32 ${emit(`bitcast float ${number} to i32`)} to i64`);
  };
  const result = values
    .slice(PARAMETERS.length)
    .map(bitsOf)
    .reduce((sum, each) => emit(`xor i64 ${emit(`add i64 ${sum}, ${sum}`)}, ${each}`));
  const name = `f${seed}`;
  const text = `define i64 @${name}(${PARAMETERS.map((type, index) => `${type} %p${index}`).join(', ')}) {\nentry:\n${lines.join('\n')}\n  ret i64 ${result}\n}\n`;
  return { signature: { name, parameters: PARAMETERS, result: 'i64' }, text };
}
