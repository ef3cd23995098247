import t from 'tap';
import { optimize, toDot } from '../../dist/index.js';
import { readForComparison } from '../../dist/optimizer/verify.js';
import { argumentsFor, distance, runOnWave } from '../../tools/fuzz/host.js';
import { instructionsOf, resume, stop } from '../helpers/llc.js';
import { needs } from '../helpers/programs.js';

const entry = { id: 'entry', op: 'EntryToken', types: ['ch'] };
const input = (id, type, reg) => ({ id, op: 'CopyFromReg', types: [type, 'ch'], operands: ['entry'], reg });
const dagOf = (nodes, reg = '$vgpr0') => ({
  root: 'out',
  nodes: [entry, ...nodes, { id: 'out', op: 'CopyToReg', types: ['ch'], operands: ['entry', nodes.at(-1).id], reg }],
});
const select = (code, options = {}) =>
  optimize({ format: 'dag', code, target: 'gfx900', emit: 'mir-text', ...options });
const binary = (op, operands, fields = {}) => [
  input('a', 'i32', '$vgpr0'),
  input('x', 'f32', '$vgpr1'),
  { id: 'r', op, types: ['i32'], operands, ...fields },
];

t.test('faults name the node and the field', async (t) => {
  const faults = [
    [binary('add', ['a', 'r']), 'invalid-dag', '/3/operands', /cycle: "r" needs "r"/],
    [binary('add', ['a', 'b']), 'invalid-dag', '/3/operands/1', /"b", which is no node/],
    [binary('add', ['a', 'a:2']), 'invalid-dag', '/3/operands/1', /result 2/],
    [binary('add', ['a']), 'invalid-dag', '/3/operands', /takes 2 operands, not 1/],
    [binary('add', ['a', 'x']), 'invalid-dag', '/3/operands/1', /needs i32 as operand 1, not f32/],
    [binary('add', ['a', 'a'], { types: ['i33'] }), 'invalid-dag', '/3/types/0', /"i33"/],
    [binary('umim', ['a', 'a']), 'unsupported-node', '/3/op', /"umim".*Did you mean "umin"/],
    [[input('a', 'i64', '$vgpr0')], 'invalid-dag', '/1/reg', /must be \$vgpr0_vgpr1/],
  ];
  for (const [nodes, code, pointer, message] of faults)
    t.throws(() => select(dagOf(nodes)), { code, message, place: { pointer: `/code/nodes${pointer}` } });
  t.throws(() => select(dagOf(binary('add', ['a', 'a']), '$sgpr0')), { message: /divergent value in an SGPR/ });
  t.throws(() => select(dagOf(binary('add', ['a', 'a'])), { target: undefined }), { code: 'missing-target' });
});

t.test('divergence chooses the unit', async (t) => {
  const nodes = (divergent) => [
    { ...input('a', 'i32', '$sgpr0'), divergent },
    { id: 'r', op: 'mul', types: ['i32'], operands: ['a', 'a'] },
  ];
  t.match(select(dagOf(nodes(false), '$sgpr0')).code, 'S_MUL_I32');
  t.match(select(dagOf(nodes(true)), { passes: [] }).code, 'V_MUL_LO_U32');
});

t.test('emit dag gives the combined DAG, which can be drawn', async (t) => {
  const nodes = [
    ...['a', 'b', 'c'].map((id, index) => input(id, 'i32', `$vgpr${index}`)),
    { id: 'm', op: 'smax', types: ['i32'], operands: ['a', 'b'] },
    { id: 'say "r"', op: 'smax', types: ['i32'], operands: ['m', 'c'] },
  ];
  const { code } = select(dagOf(nodes), { emit: 'dag' });
  t.match(
    code.nodes.find(({ op }) => op === 'smax3'),
    { id: 'say "r"', operands: ['a', 'b', 'c'] },
  );
  t.match(toDot(code), '"a" -> "say \\"r\\""');
});

t.test('a DAG 20,000 nodes deep', async (t) => {
  const chain = Array.from({ length: 20_000 }, (_, index) => ({
    id: `n${index + 1}`,
    op: index % 2 ? 'bitreverse' : 'ffbh_u32',
    types: ['i32'],
    operands: [`n${index}`],
  }));
  t.equal(select(dagOf([input('n0', 'i32', '$vgpr0'), ...chain])).stats.after.byUnit.valu, 20_000);
});

t.test("expanded nodes give what JavaScript's arithmetic gives", async (t) => {
  const view = new DataView(new ArrayBuffer(8));
  const float = (bits) => {
    view.setUint32(0, Number(bits));
    return view.getFloat32(0);
  };
  const double = (bits) => {
    view.setBigUint64(0, bits);
    return view.getFloat64(0);
  };
  const floatBits = (value) => {
    view.setFloat32(0, value);
    return BigInt(view.getUint32(0));
  };
  const doubleBits = (value) => {
    view.setFloat64(0, value);
    return view.getBigUint64(0);
  };
  const signed = (bits, width = 32) => BigInt.asIntN(width, bits);
  const references = [
    ['udiv', 'i32 i32 i32', (a, b) => (b ? a / b : undefined)],
    ['srem', 'i32 i32 i32', (a, b) => (b ? BigInt.asUintN(32, signed(a) % signed(b)) : undefined)],
    ['mulhs', 'i64 i64 i64', (a, b) => BigInt.asUintN(64, (signed(a, 64) * signed(b, 64)) >> 64n)],
    ['bswap', 'i32 i32', (a) => BigInt(Buffer.from(a.toString(16).padStart(8, '0'), 'hex').readUInt32LE())],
    ['fdiv', 'float float float', (a, b) => floatBits(float(a) / float(b))],
    ['fdiv', 'double double double', (a, b) => doubleBits(double(a) / double(b))],
    ['fsqrt', 'float float', (a) => floatBits(Math.sqrt(float(a)))],
    ['fsqrt', 'double double', (a) => doubleBits(Math.sqrt(double(a)))],
    ['fround', 'float float', (a) => floatBits(Math.sign(float(a)) * Math.floor(Math.abs(float(a)) + 0.5))],
    ['sint_to_fp', 'i64 double', (a) => doubleBits(Number(signed(a, 64)))],
    [
      'fp_to_sint',
      'double i64',
      (a) => (Math.abs(double(a)) < 2 ** 63 ? BigInt.asUintN(64, BigInt(Math.trunc(double(a)))) : undefined),
    ],
  ];
  for (const [op, types, reference] of references) {
    const parameters = types.split(' ');
    const signature = { name: op, result: parameters.pop(), parameters };
    const name = (type) => ({ float: 'f32', double: 'f64' })[type] ?? type;
    const register = (type, index) =>
      name(type).endsWith('64') ? `$vgpr${2 * index}_vgpr${2 * index + 1}` : `$vgpr${index}`;
    const inputs = parameters.map((type, index) => input(`p${index}`, name(type), register(type, index)));
    const nodes = [...inputs, { id: 'r', op, types: [name(signature.result)], operands: inputs.map(({ id }) => id) }];
    const [fn] = readForComparison({
      format: 'mir-text',
      code: select(dagOf(nodes, register(signature.result, 0))).code,
    });
    const wrong = [1, 2, 3, 4].flatMap((seed) => {
      const values = argumentsFor(signature, seed);
      return runOnWave(fn, signature, values).flatMap((got, lane) =>
        distance(got, reference(...values[lane]) ?? got, signature.result)
          ? `${values[lane].map((each) => each.toString(16))}`
          : [],
      );
    });
    t.same(wrong, [], `${op} ${types}`);
  }
});

const DUMP = `Optimized legalized selection DAG: %bb.0 'scale:'
SelectionDAG has 17 nodes:
  t0: ch,glue = EntryToken
          t2: i64,ch = CopyFromReg t0, Register:i64 %0
              t4: i32,ch = CopyFromReg # D:1 t0, Register:i32 %1
            t6: i32 = add nuw # D:1 t4, Constant:i32<20>, shader.cl:3:9
          t7: i64 = zero_extend # D:1 t6
        t8: i64 = ptradd # D:1 t2, t7
      t10: f32,ch = load<(load (s32) from %ir.p, addrspace 1)> # D:1 t0, t8, undef:i64
    t12: f32 = fmul nnan # D:1 t10, ConstantFP:f32<2.000000e+00>
  t14: ch,glue = CopyToReg # D:1 t0, Register:f32 $vgpr0, t12
  t15: ch = AMDGPUISD::RETURN_TO_EPILOG t14, Register:f32 $vgpr0, t14:1
`;
const fromDump = (code) => optimize({ format: 'dag-text', code, target: 'gfx1100', emit: 'mir-text' });

t.test('dump text', async (t) => {
  const { code, diagnostics } = fromDump(DUMP.replaceAll('\n', '\r\n'));
  t.same(
    diagnostics.map(({ message }) => message),
    ['The input %0 is in $sgpr0_sgpr1.', 'The input %1 is in $vgpr0.'],
  );
  t.match(fromDump(DUMP.replace('2.000000e+00', '1.591549e-01')).diagnostics[0], {
    code: 'rounded-constant',
    line: 10,
  });
  t.throws(() => fromDump(DUMP.replace('t2, t7', 't2, t77')), { code: 'invalid-dag', place: { line: 8, column: 9 } });
  const error =
    'LLVM ERROR: Cannot select: 0xa0: i1 = AMDGPUISD::FP_CLASS # D:1 0xb0, Constant:i32<3>\n  0xb0: f32,ch = CopyFromReg # D:1 0xc0, Register:f32 %8\nIn function: probe\n';
  t.match(fromDump(error).code, /name: 'probe'.*V_CMP_CLASS_F32/s);
  t.test('compiles', needs('llc-22'), async (t) =>
    t.match(instructionsOf(resume(code, 'gfx1100', 'selected')).join('\n'), 'global_load_b32 v0, v0, s[0:1] offset:20'),
  );
});

const lookUp = (fields) => [
  input('index', 'i32', '$vgpr0'),
  { id: 'table', op: 'GlobalAddress', types: ['i64'], ...fields },
  { id: 'wide', op: 'zero_extend', types: ['i64'], operands: ['index'] },
  { id: 'at', op: 'add', types: ['i64'], operands: ['table', 'wide'] },
  { id: 'r', op: 'load', types: ['i32', 'ch'], operands: ['entry', 'at'], memory: { addressSpace: 4 } },
];

t.test('a global address needs a name and 64 bits', async (t) => {
  t.throws(() => select(dagOf(lookUp({}))), { message: /needs the name of a variable/ });
  t.throws(() => select(dagOf(lookUp({ symbol: 'llvm.used' }))), { message: /needs the name of a variable/ });
  const narrow = { id: 'lds', op: 'GlobalAddress', types: ['i32'], symbol: 'lds' };
  t.throws(() => select(dagOf([narrow])), { message: /needs the type i64/ });
  const dump = `t0: ch,glue = EntryToken
    t2: ch = CopyToReg t0, Register:i64 $sgpr0_sgpr1, GlobalAddress:i64<ptr addrspace(4) @"my table"> + 8`;
  t.match(select(dump, { format: 'dag-text', emit: 'dag' }).code.nodes[1], { symbol: 'my table', offset: 8 });
});

t.test('a symbol without a table is left to the linker, whatever its name', needs('llc-22'), async (t) => {
  for (const symbol of ['plain', 'dag', 'two "words"\n']) {
    const { code, verification } = select(dagOf(lookUp({ symbol, offset: -4 })), { verify: true });
    t.match(verification, [{ verdict: 'equal' }]);
    t.match(resume(code, 'gfx900', 'selected'), /@rel32@lo\b.*global_load_dword v0, v0, s\[/s, symbol);
  }
});

t.test('the private tables of a module travel with its DAG', needs('llc-22'), async (t) => {
  const tables = [
    ['[2 x float] [float 1.0, float 0x3FB99999A0000000]', '0000803fcdcccc3d'],
    [
      '[3 x <2 x i16>] [<2 x i16> <i16 1, i16 -2>, <2 x i16> zeroinitializer, <2 x i16> splat (i16 3)]',
      '0100feff0000000003000300',
    ],
    ['[2 x [2 x i8]] [[2 x i8] c"a\\5C", [2 x i8] c"\\00\\22"]', '615c0022'],
    ['[1 x { i8, i32 }] [{ i8, i32 } { i8 1, i32 2 }]', undefined],
  ];
  for (const [table, bytes] of tables) {
    const ir = `target triple = "amdgcn-amd-amdhsa"
      @table = internal addrspace(4) constant ${table}, align 8
      define i8 @f(i64 %i) { %at = getelementptr i8, ptr addrspace(4) @table, i64 %i
        %r = load i8, ptr addrspace(4) %at
        ret i8 %r }`;
    const { code } = select(stop(ir, 'gfx900', 'regbank'), { format: 'mir-text', emit: 'dag' });
    t.same(code.tables, bytes && [{ symbol: 'table', align: 8, bytes }], table);
    t.equal(/^table:/m.test(resume(select(code).code, 'gfx900', 'selected')), bytes !== undefined);
  }
});

t.test('llc compiles a 64-bit fma of two constants', needs('llc-22'), async (t) => {
  const constants = [0.1, 0.3].map((value, index) => ({ id: `k${index}`, op: 'ConstantFP', types: ['f64'], value }));
  const fma = { id: 'r', op: 'fma', types: ['f64'], operands: ['x', 'k0', 'k1'] };
  const dag = dagOf([input('x', 'f64', '$vgpr0_vgpr1'), ...constants, fma], '$vgpr0_vgpr1');
  for (const target of ['gfx803', 'gfx900', 'gfx90a'])
    for (const passes of [[], undefined])
      t.match(resume(select(dag, { target, passes }).code, target, 'selected'), /v_fmac?_f64/);
});

t.test('llc can spill in the function around a DAG', needs('llc-22'), async (t) => {
  const memory = { addressSpace: 1, volatile: true };
  const nodes = [entry, input('p', 'i64', '$vgpr0_vgpr1')];
  const COUNT = 70;
  for (let n = 0; n < COUNT; n++)
    nodes.push({
      id: `l${n}`,
      op: 'load',
      types: ['v4i32', 'ch'],
      operands: [n ? `l${n - 1}:1` : 'entry', 'p'],
      memory,
    });
  for (let n = 0; n < COUNT; n++)
    nodes.push({
      id: `s${n}`,
      op: 'store',
      types: ['ch'],
      operands: [n ? `s${n - 1}` : `l${COUNT - 1}:1`, `l${n}`, 'p'],
      memory,
    });
  for (const target of ['gfx900', 'gfx1030', 'gfx1100'])
    for (const callingConvention of ['ccc', 'amdgpu_cs']) {
      const { code } = select({ root: `s${COUNT - 1}`, nodes, callingConvention }, { target });
      t.match(resume(code, target, 'selected'), 'Spill', `${target} ${callingConvention}`);
    }
});
