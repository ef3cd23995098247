/** A SelectionDAG as JSON, with LLVM's node names. docs/formats.md lists the nodes. */
import { z } from 'zod';
import { INSTRUCTION_FLAGS } from '../../core/ir/flags.js';
import { integerSchema, listOf } from '../mir-json/schema.js';
import { CALLING_CONVENTIONS } from './types.js';

const text = z.string().min(1).max(200);

const nodeSchema = z
  .strictObject({
    id: text,
    op: text.describe("LLVM's name for the node, such as add, CopyFromReg or fp_class, in any case."),
    types: listOf(text).max(8).describe('The type of each result, such as i32, v2f32 or ch.'),
    operands: listOf(text).optional().describe('Each is "id" or "id:result".'),
    flags: listOf(z.enum(INSTRUCTION_FLAGS)).optional(),
    divergent: z.boolean().optional().describe('The value differs between lanes even if its operands do not.'),
    reg: text
      .optional()
      .describe('For CopyFromReg and CopyToReg: $vgpr0, $sgpr0_sgpr1, or a virtual register such as %3.'),
    value: z
      .union([z.number(), z.boolean(), text])
      // Written as JSON again, the number would lose its sign.
      .overwrite((value) => (Object.is(value, -0) ? '-0' : value))
      .optional()
      .describe('For Constant and ConstantFP. Integers beyond 2^53 are strings.'),
    bits: integerSchema
      .or(z.string().regex(/^0x[\da-f]{1,16}$/i))
      .optional()
      .describe('For ConstantFP, in place of value: the bit pattern.'),
    cc: text.optional().describe('For setcc and select_cc, such as setult.'),
    from: text.optional().describe('For sign_extend_inreg and AssertZext: the narrow type, such as i8.'),
    symbol: text.optional().describe('For GlobalAddress: the name of the variable, without the @.'),
    offset: z.int32().optional().describe('For GlobalAddress: the bytes to add.'),
    memory: z
      .strictObject({
        addressSpace: z.int().nonnegative().describe('0 flat, 1 global, 3 LDS, 4 constant.'),
        align: z.int().positive().optional().describe('In bytes. By default the size of one element.'),
        type: text.optional().describe('The type in memory, where it is narrower than the value.'),
        extension: z.enum(['zext', 'sext', 'anyext']).optional(),
        volatile: z.boolean().optional(),
        invariant: z.boolean().optional(),
      })
      .optional(),
  })
  .meta({ id: 'DagNode' });

export const dagSchema = z
  .strictObject({
    version: z.literal(1).optional(),
    name: z.string().max(1000).optional(),
    callingConvention: z
      .enum(CALLING_CONVENTIONS)
      .optional()
      .describe('Of the function that wraps the DAG. By default amdgpu_cs.'),
    mode: z
      .strictObject({
        ieee: z.boolean().optional(),
        dx10Clamp: z.boolean().optional(),
        f32Denormals: z.boolean().optional(),
        f16f64Denormals: z.boolean().optional(),
      })
      .optional()
      .describe(
        'The floating-point mode. By default denormals are kept, and ieee is off in shaders without _ieee nodes.',
      ),
    tables: listOf(
      z.strictObject({
        symbol: text,
        align: z
          .literal(Array.from({ length: 17 }, (_, power) => 2 ** power))
          .optional()
          .describe('In bytes. By default 16.'),
        bytes: z
          .hex()
          .refine(({ length }) => length % 2 === 0, 'needs two digits for each byte')
          .describe('In hexadecimal, lowest address first.'),
      }),
    )
      .optional()
      .describe('Constant data for GlobalAddress nodes. Any other symbol is left to the linker.'),
    root: text,
    nodes: listOf(nodeSchema),
  })
  .meta({ id: 'Dag', description: 'One basic block as a SelectionDAG.' });

export type DagJson = z.infer<typeof dagSchema>;
export type NodeJson = z.infer<typeof nodeSchema>;
