/** MIR as JSON. docs/formats.md describes it with examples. */
import { z } from 'zod';
import { INSTRUCTION_FLAGS, REGISTER_FLAGS } from '../../core/ir/flags.js';

/** Told to stop early, zod would still go on past unknown fields and strings of the wrong form. Here any fault stops it. */
export function listOf<Element extends z.ZodType>(element: Element): z.ZodArray<Element> {
  const abortOnFault = (payload: z.core.ParsePayload): boolean => {
    payload.aborted = payload.issues.length > 0;
    return false;
  };
  return z.array(element.refine(() => true, { when: abortOnFault }));
}

const line = z.string().regex(/^[^\r\n]*$/, 'must be one line');
const word = z.string().regex(/^[\w.$-]+$/, 'must be a plain name');
const count = z.int().nonnegative();

export const integerSchema = z
  .union([z.int(), z.string().regex(/^-?\d+$/, 'must be decimal digits')])
  .meta({ id: 'Integer', description: 'An integer. Beyond 2^53 it is a string of decimal digits.' });

const symbolFields = { name: line, offset: integerSchema.optional(), targetFlags: listOf(word).optional() };

const typedOperandSchema = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('register'),
    name: z.string().regex(/^[%$][\w$-]+$/, 'must be like %5 or $vgpr0'),
    subregister: word.optional(),
    class: word.optional().describe('The register class, or the bank of a generic register.'),
    type: line.optional().describe('The generic type, such as s32.'),
    tiedTo: count.optional(),
    flags: listOf(z.enum([...REGISTER_FLAGS, 'implicit-def'])).optional(),
  }),
  z.strictObject({ kind: z.literal('immediate'), value: integerSchema, comment: line.optional() }),
  z.strictObject({ kind: z.literal('block'), block: count, name: word.optional() }),
  z.strictObject({ kind: z.literal('subregister'), name: word }),
  z.strictObject({ kind: z.literal('stack'), index: count, fixed: z.boolean().optional(), name: word.optional() }),
  z.strictObject({ kind: z.literal('global'), ...symbolFields }),
  z.strictObject({ kind: z.literal('external'), ...symbolFields }),
  z.strictObject({ kind: z.literal('intrinsic'), name: line }),
  z.strictObject({ kind: z.literal('predicate'), type: z.enum(['int', 'float']), name: word }),
  z.strictObject({ kind: z.literal('integer'), type: word, value: z.union([integerSchema, z.boolean()]) }),
  z.strictObject({
    kind: z.literal('float'),
    type: word,
    value: line.describe('As LLVM writes it: 1.0e+00 or 0x3FB99999A0000000.'),
  }),
  z.strictObject({ kind: z.literal('metadata'), text: line }),
  z.strictObject({ kind: z.literal('registerMask'), name: line }),
  z.strictObject({ kind: z.literal('shuffleMask'), elements: listOf(z.int().nullable()) }),
  z.strictObject({ kind: z.literal('other'), text: line }),
]);

const operandSchema = z.union([typedOperandSchema, z.int(), line]).meta({
  id: 'MirOperand',
  description: 'Answers use the typed form. By hand, a number or the operand\'s MIR text ("%0:vgpr_32") will do.',
});

const memorySchema = z
  .union([
    z.strictObject({
      flags: listOf(line).optional(),
      access: z.enum(['load', 'store', 'load store']),
      syncScope: line.optional(),
      orderings: listOf(word).optional(),
      type: line.describe('A generic type such as s32, or unknown-size.'),
      pointer: line.optional(),
      offset: integerSchema.optional(),
      align: count.optional(),
      baseAlign: count.optional(),
      metadata: z.record(word, line).optional(),
      addressSpace: count.optional(),
    }),
    line,
  ])
  .meta({ id: 'MirMemoryOperand', description: 'A memory operand; one in an unusual spelling stays as its text.' });

const instructionFields = {
  opcode: z.string().regex(/^\w+$/, 'must be an opcode name'),
  flags: listOf(z.enum(INSTRUCTION_FLAGS)).optional(),
  defs: listOf(operandSchema).optional().describe('The registers left of the equals sign.'),
  operands: listOf(operandSchema).optional(),
  annotations: z.record(word, line).optional().describe('Such as "debug-location": "!7".'),
  memory: listOf(memorySchema).optional(),
  comment: line.optional(),
  commentsBefore: listOf(line).optional(),
};

const instructionSchema = z
  .strictObject({ ...instructionFields, bundle: listOf(z.strictObject(instructionFields)).optional() })
  .meta({ id: 'MirInstruction' });

const blockSchema = z
  .strictObject({
    id: count,
    name: word.optional(),
    attributes: listOf(line).optional(),
    successors: listOf(z.strictObject({ block: count, probability: word.optional() }))
      .optional()
      .describe('When absent, llc infers them from the branches.'),
    liveIns: listOf(line).optional(),
    comments: listOf(line).optional(),
    instructions: listOf(instructionSchema),
    commentsAfter: listOf(line).optional(),
  })
  .meta({ id: 'MirBlock' });

const functionSchema = z
  .strictObject({
    name: line,
    comments: listOf(line).optional(),
    properties: z
      .record(
        z.string().regex(/^(?!(name|body)$)[A-Za-z_][\w-]*$/, 'must be a MIR key other than name and body'),
        z.unknown(),
      )
      .optional()
      .describe('The other YAML keys of the function, such as tracksRegLiveness, registers and machineFunctionInfo.'),
    bodyComments: listOf(line).optional(),
    blocks: listOf(blockSchema),
  })
  .meta({ id: 'MirFunction' });

export const mirSchema = z
  .strictObject({
    version: z.literal(1).optional(),
    comments: listOf(line).optional(),
    ir: z.string().optional().describe('The embedded LLVM IR module.'),
    functions: listOf(functionSchema),
    commentsAfter: listOf(line).optional(),
  })
  .meta({ id: 'Mir', description: 'A MIR module, structured down to its operands.' });

export type MirJson = z.infer<typeof mirSchema>;
export type FunctionJson = z.infer<typeof functionSchema>;
export type BlockJson = z.infer<typeof blockSchema>;
export type InstructionJson = z.infer<typeof instructionSchema>;
export type OperandJson = z.infer<typeof operandSchema>;
export type MemoryJson = z.infer<typeof memorySchema>;
