/** Writes expressions over operations as DAG nodes. */
import type { Viewer } from '../../core/analysis/view.js';
import { flagNames } from '../../core/ir/flags.js';
import { FLOAT_PREDICATES, INTEGER_PREDICATES } from '../../core/isa/predicates.js';
import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import {
  constant,
  type Expression,
  type Family,
  isConstant,
  type Node,
  type Slice,
} from '../../core/semantics/operation.js';
import { AS_GIVEN, expansions } from '../../opt/select/selector.js';
import type { NodeList, Written } from './node-list.js';
import { NODE_KINDS } from './node-table.js';
import { float, integer, type ValueType } from './types.js';

/** For an operation: the node, with `i` or `f` for each source and for each result, and which result it is. */
type Spelling = [op: string, kinds: string, result?: 1];

const spell = (spelling: Spelling, ...families: Family[]): [Family, Spelling][] =>
  families.map((family) => [family, spelling]);

const SPELLINGS = new Map<Family, Spelling>([
  ...[...NODE_KINDS].toReversed().flatMap(([op, { family, signature }]): [Family, Spelling][] =>
    family
      ? [
          [
            family,
            [
              op,
              signature
                .replace(/[FG]|f32/g, 'f')
                .replace(/[A-Z]|i\d+/g, 'i')
                .replaceAll(' ', '')
                .replace('->', ' '),
            ],
          ],
        ]
      : [],
  ),
  ...spell(['truncate', 'i i'], i.low, i.low16, i.lowBit),
  ...spell(['zero_extend', 'i i'], i.zext16),
  ...spell(['sign_extend', 'i i'], i.sext16),
  ...spell(['any_extend', 'i i'], i.anyext16),
  ...spell(['build_pair', 'ii i'], i.pair),
  ...spell(['ctpop', 'i i'], i.popcount),
  ...spell(['fshr', 'iii i'], i.alignbit),
  ...spell(['uaddo', 'ii ii', 1], i.carry),
  ...spell(['uaddo_carry', 'iii ii'], i.addCarry),
  ...spell(['uaddo_carry', 'iii ii', 1], i.addCarryOut),
  ...spell(['usubo_carry', 'iii ii'], i.subBorrow),
  ...spell(['usubo_carry', 'iii ii', 1], i.subBorrowOut),
  ...spell(['fp_class', 'fi i'], f.fpClass),
  ...spell(['div_scale', 'fff fi'], x.divScale),
  ...spell(['div_scale', 'fff fi', 1], x.divScaleFlag),
  ...spell(['fp_to_sint', 'f i'], x.toI16, x.toI32),
  ...spell(['fp_to_uint', 'f i'], x.toU16, x.toU32),
  ...spell(['sint_to_fp', 'i f'], x.i16ToF16, x.i32ToF32, x.i32ToF64),
  ...spell(['uint_to_fp', 'i f'], x.u16ToF16, x.u32ToF32, x.u32ToF64),
  ...spell(['fp_round', 'f f'], x.toF16, x.toF32, x.toF64),
]);

const CONDITION_CODES = new Map<Family, [code: string, kind: string]>([
  ...INTEGER_PREDICATES.filter(({ isSwapped }) => !isSwapped).map(
    ({ family, name }) => [family, [`set${name.replace(/^s/, '')}`, 'i']] as [Family, [string, string]],
  ),
  ...FLOAT_PREDICATES.filter(({ isSwapped }) => !isSwapped).map(
    ({ family, name }) => [family, [`set${{ ord: 'o', uno: 'uo' }[name] ?? name}`, 'f']] as [Family, [string, string]],
  ),
]);

const typeOf = (kind: string | undefined, bits: number): ValueType => (kind === 'f' ? float(bits) : integer(bits));

export class ExpressionWriter {
  constructor(
    private readonly list: NodeList,
    private readonly viewer: Viewer,
    private readonly writeSlice: (slice: Slice) => Written,
    private readonly refuse: (what: string) => never,
  ) {}

  /** Without a type, the value comes as whatever type it has. */
  write(expression: Expression, type?: ValueType): Written {
    if (expression.kind === 'constant') return this.list.constant(expression, type);
    const written = expression.kind === 'node' ? this.writeNode(expression) : this.writeSlice(expression as Slice);
    return type ? this.list.cast(written, type) : written;
  }

  private writeNode(node: Node): Written {
    const { list } = this;
    const { family } = node.operation;
    const [a, b, c] = node.args as [Expression, Expression, Expression];
    const flags = node.flags ? { flags: flagNames(node.flags) } : {};
    const [cc, compared] = CONDITION_CODES.get(family) ?? [];
    if (cc)
      return list.add(
        'setcc',
        [integer(1)],
        [a, b].map((each) => this.write(each, typeOf(compared, a.bits))),
        { cc, ...flags },
      );
    if (family === i.high)
      return list.add('extract_element', [integer(32)], [this.write(a, integer(64)), list.index(1)]);
    if (family === i.pair && isConstant(b, 0))
      return list.add('zero_extend', [integer(64)], [this.write(a, integer(32))]);
    if (family === i.select) {
      const { type } = this.write(b.kind === 'constant' ? c : b);
      return list.add('select', [type], [this.write(a), this.write(b, type), this.write(c, type)]);
    }
    if (family === i.lowLanesBelow || family === i.highLanesBelow)
      return list.add(
        `llvm.amdgcn.mbcnt.${family === i.lowLanesBelow ? 'lo' : 'hi'}`,
        [integer(32)],
        [this.write(a, integer(32)), list.index(0)],
      );
    const isWideCount = (family === i.firstHighBit || family === i.firstLowBit) && a.bits === 64;
    const [op, kinds = '', position] = (!isWideCount && SPELLINGS.get(family)) || [];
    if (!op) return this.write(this.expanded(node));
    const [sources = '', results = ''] = kinds.split(' ');
    const operands = node.args.map((arg, index) => {
      // Masks and counts are 16 bits wide only to the hardware.
      const source =
        arg.bits === 16 && index > 0 && (family === f.fpClass || family === i.alignbit) ? this.widened(arg) : arg;
      return this.write(source, typeOf(sources[index], source.bits));
    });
    const types = results.length === 1 ? [typeOf(results, node.bits)] : [typeOf(results[0], a.bits), integer(1)];
    const written = list.add(this.nameFor(op, node), types, operands, results.length === 1 ? flags : {});
    return position ? list.later(written, integer(1)) : written;
  }

  private widened(half: Expression): Expression {
    return half.kind === 'constant' ? constant(half.value, 32) : i.anyext16(half);
  }

  private nameFor(op: string, { bits, args }: Node): string {
    if (op === 'fp_round') return bits > (args[0]?.bits ?? 0) ? 'fp_extend' : op;
    return this.viewer.survey.fn.traits.mode.ieee ? op : op.replace('_ieee', '');
  }

  private expanded(node: Node): Expression {
    const expanded = expansions.find(node, AS_GIVEN, ({ to, when }, bindings) =>
      when.length ? undefined : this.viewer.instantiate(to, bindings),
    );
    return expanded ?? this.refuse(`the operation ${node.operation.name}`);
  }
}
