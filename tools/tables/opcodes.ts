/** Packs dumped opcodes into the shapes of data/opcodes.json. */

import { imageFamily } from '../../src/core/target/image-opcodes.js';
import type { OpcodeTable, StoredShape } from '../../src/core/target/tables.js';
import { joinShape } from '../../src/core/target/tables.js';
import { DUMPED_TRAITS, type Dump, type DumpedOpcode, type DumpedOperand } from './dump.js';

// LLVM numbers operand roles, operand types and encoding flags in headers that it does not install.
// Each is named here by an opcode known to have it.
const ROLE_EXAMPLES = {
  V_FMA_F32_e64: 'vdst src0_modifiers src0 src1_modifiers src1 src2_modifiers src2 clamp omod',
  V_ADD_U32_sdwa: '- - - - - - dst_sel dst_unused src0_sel src1_sel',
  V_MOV_B32_dpp: '- old - dpp_ctrl row_mask bank_mask bound_ctrl',
  V_PK_ADD_F16: '- - - - - - op_sel op_sel_hi neg_lo neg_hi',
  V_FMAAK_F32: '- - - imm',
  S_CMPK_LG_I32: 'sdst simm16',
  S_LOAD_DWORD_SGPR_IMM: '- sbase soffset offset cpol',
  GLOBAL_STORE_DWORD_SADDR: 'vaddr vdata saddr',
  GLOBAL_LOAD_UBYTE_D16_SADDR: '- - - - - vdst_in',
  DS_WRITE2_B32: 'addr data0 data1 offset0 offset1 gds',
  BUFFER_LOAD_DWORD_OFFEN: '- - srsrc - - - swz',
};

// Type, then what the operand takes besides a register. Types left out here never receive an immediate.
const TYPE_EXAMPLES: Record<string, [opcode: string, index: number]> = {
  'i16:literal': ['V_MIN_I16_e64', 1],
  'i32:literal': ['S_ADD_U32', 1],
  'i64:literal': ['S_AND_B64', 1],
  'f16:literal': ['V_ADD_F16_e32', 1],
  'f32:literal': ['V_ADD_F32_e32', 1],
  'f64:literal': ['V_ADD_F64_e64', 2],
  'bf16:literal': ['V_COS_BF16_e32', 1],
  'v2i16:literal': ['V_PK_SUB_U16', 2],
  'v2f16:literal': ['V_PK_MUL_F16', 2],
  'v2bf16:literal': ['V_PK_MUL_BF16', 2],
  'i32:inline': ['V_XOR_B32_sdwa', 4],
  'f16:inline': ['V_ADD_F16_e64_dpp', 5],
  'f32:inline': ['V_ADD_F32_sdwa', 2],
  'f16:constant': ['V_FMAAK_F16', 3],
  'f32:constant': ['V_FMAAK_F32', 3],
  'f64:constant': ['V_FMAAK_F64', 3],
};

const FLAG_BITS = { salu: 0, valu: 1, vop3: 10, packed: 12, sdwa: 14, dpp: 15, trans: 16 };
const QUAD_FLAG_BIT = 35n;
const MEMORY_FLAG_BITS = { buffer: 17, smem: 19, flat: 24, ds: 25 };

const lower = (names: string[]): string => names.join(' ').toLowerCase();

export function packOpcodes(current: Dump, oldest: Dump): OpcodeTable {
  const byName = (dump: Dump): Map<string, DumpedOpcode> => new Map(dump.opcode.map((each) => [each.name, each]));
  const [now, before] = [byName(current), byName(oldest)];
  const example = (name: string, index: number): DumpedOperand => {
    const operand = now.get(name)?.operands[index];
    if (!operand) throw new Error(`LLVM no longer has operand ${index} of ${name}`);
    return operand;
  };
  const roles = new Map(
    Object.entries(ROLE_EXAMPLES).flatMap(([name, list]) =>
      list.split(' ').flatMap((role, index) => (role === '-' ? [] : [[example(name, index).role, role] as const])),
    ),
  );
  const types = new Map(Object.entries(TYPE_EXAMPLES).map(([type, place]) => [example(...place).type, type]));
  const classBits = new Map([...oldest.class, ...current.class].map(({ name, bits }) => [name, bits]));

  const packOperand = (operand: DumpedOperand): string => {
    const classes = new Set(operand.classes).size > 1 ? operand.classes : operand.classes.slice(0, 1);
    const fields = [roles.get(operand.role) ?? '-', classes.join('/').toLowerCase(), types.get(operand.type) ?? ''];
    const constraint = operand.tiedTo >= 0 ? `=${operand.tiedTo}` : operand.earlyClobber ? '!' : '';
    return fields.join(':').replace(/:+$/, '') + constraint;
  };
  const outline = (opcode: DumpedOpcode | undefined): string | undefined =>
    opcode &&
    [
      // Lane masks were one bit wide in the oldest release, whatever the wave size.
      ...opcode.operands.map(({ classes }) => (classes[0] ? (classBits.get(classes[0]) ?? 0) : 0)),
      lower([...opcode.implicitUses].sort()),
      lower([...opcode.implicitDefs].sort()),
    ]
      .join()
      .replace(/\b1\b/g, '64');
  const packShape = (opcode: DumpedOpcode): StoredShape => {
    const isCurrent = now.has(opcode.name);
    const flags = isCurrent ? Object.entries({ ...FLAG_BITS, ...MEMORY_FLAG_BITS }) : [];
    const traits = [
      ...flags.filter(([, bit]) => (BigInt(opcode.targetFlags) >> BigInt(bit)) & 1n).map(([name]) => name),
      ...DUMPED_TRAITS.filter((trait) => opcode[trait]),
      ...(isCurrent ? [] : ['retired']),
      ...(isCurrent && outline(opcode) === outline(before.get(opcode.name)) ? ['stable'] : []),
    ];
    const isImage = imageFamily(opcode.name) !== undefined;
    const quad = (BigInt(opcode.targetFlags) >> QUAD_FLAG_BIT) & 1n ? ['quad'] : [];
    return {
      defs: opcode.defs,
      bytes: isImage ? 8 : opcode.bytes,
      traits: (isImage
        ? ['image', 'variadic', ...quad, ...DUMPED_TRAITS.filter((trait) => opcode[trait])]
        : traits
      ).join(' '),
      operands: isImage || !isCurrent ? '' : opcode.operands.map(packOperand).join(' '),
      reads: lower(opcode.implicitUses),
      writes: lower(opcode.implicitDefs),
    };
  };

  const shapes = new Map<string, number>();
  const opcodes: Record<string, number> = {};
  for (const opcode of [...now.values(), ...oldest.opcode.filter(({ name }) => !now.has(name))]) {
    const name = imageFamily(opcode.name) ?? opcode.name;
    if (name in opcodes) continue;
    const shape = JSON.stringify(packShape(opcode));
    opcodes[name] = shapes.get(shape) ?? shapes.size;
    shapes.set(shape, opcodes[name]);
  }
  return { shapes: [...shapes.keys()].map((shape) => joinShape(JSON.parse(shape))), opcodes };
}
