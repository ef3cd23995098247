/** The request and the answer of an optimization, shared by the service, the CLI and the library. */

import { z } from 'zod';
import { UNITS, type Unit } from '../core/target/opcodes.js';
import { dagSchema } from '../formats/dag/schema.js';
import { mirSchema } from '../formats/mir-json/schema.js';
import { OUTPUT_FORMATS } from '../formats/names.js';
import { PASS_NAMES } from '../opt/passes/catalog.js';

const MOST_LISTED_PASSES = 64;
const name = z.string().max(200);

export const optionsSchema = z.object({
  target: name
    .optional()
    .describe(
      'An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any case.',
    )
    .meta({ examples: ['gfx1100'] }),
  features: z.string().max(4000).optional().describe('As -mattr, such as "+wavefrontsize64".'),
  emit: z
    .enum(OUTPUT_FORMATS)
    .optional()
    .describe('The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.'),
  passes: z
    .array(name)
    .max(MOST_LISTED_PASSES)
    .optional()
    .describe('The passes to run, in order. By default, all. An empty list only applies the llc repairs.'),
  disable: z
    .array(name)
    .max(1000)
    .optional()
    .describe(
      'Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and afn each for the rules that take that liberty.',
    ),
  relaxFloats: z
    .boolean()
    .optional()
    .describe(
      "Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn flags allow. By default it changes nothing.",
    ),
  maxRewrites: z
    .int()
    .nonnegative()
    .optional()
    .describe('Stop after this many rewrites. Bisecting it finds the one behind a change.'),
  resume: z
    .boolean()
    .optional()
    .describe(
      'By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False does neither.',
    ),
  beforeMachineCse: z
    .boolean()
    .optional()
    .describe(
      "Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be relied on.",
    ),
  splitBlocks: z
    .boolean()
    .optional()
    .describe(
      'Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the final code.',
    ),
  floatFlagsHold: z
    .boolean()
    .optional()
    .describe(
      'Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run. The plugin sees to that.',
    ),
  beforeVopd: z
    .boolean()
    .optional()
    .describe(
      "Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue changes it. Needs resume to be false.",
    ),
  llvm: z
    .int()
    .min(1)
    .optional()
    .describe('The major release of the LLVM that made this MIR and reads the answer. By default the text tells.'),
  foreignOpcodes: z
    .array(name)
    .max(20_000)
    .optional()
    .describe(
      "Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor written.",
    ),
  verify: z
    .boolean()
    .optional()
    .describe(
      'Run each changed function before and after in the interpreter. One that differs comes back unoptimized.',
    ),
  remarks: z.boolean().optional().describe('List each rewrite, and each near miss with what stopped it.'),
  trace: z.boolean().optional().describe('Give the code of each function after each pass that changed it.'),
});

export const requestSchema = z
  .discriminatedUnion('format', [
    z.strictObject({
      ...optionsSchema.shape,
      format: z.literal('mir-text'),
      code: z.string().describe('MIR as llc writes it.'),
    }),
    z.strictObject({ ...optionsSchema.shape, format: z.literal('mir'), code: mirSchema }),
    z.strictObject({ ...optionsSchema.shape, format: z.literal('dag'), code: dagSchema }),
    z.strictObject({
      ...optionsSchema.shape,
      format: z.literal('dag-text'),
      code: z.string().describe("LLVM's SelectionDAG dump."),
    }),
  ])
  .meta({ id: 'OptimizeRequest' });

export const placeFields = {
  line: z.int().optional().describe('The line of the input text, from 1.'),
  column: z.int().optional(),
  pointer: z.string().optional().describe('A JSON pointer into the request.'),
};

const diagnosticSchema = z
  .object({
    severity: z.enum(['note', 'warning']),
    code: z.string(),
    message: z.string(),
    function: z.string().optional(),
    ...placeFields,
  })
  .meta({ id: 'Diagnostic' });

const sizeSchema = z
  .object({
    instructions: z.int().describe('MIR instructions, without debug instructions.'),
    byUnit: z.object(Object.fromEntries(UNITS.map((unit) => [unit, z.int()])) as Record<Unit, z.ZodInt>),
    bytes: z.int().describe('An estimate of the final size, without waits.'),
    cycles: z.int().describe('An estimate of the issue cycles if every instruction ran once.'),
    peakSgprs: z
      .int()
      .describe('An estimate of the most SGPRs live at once in any function; 0 for code that is not in SSA form.'),
    peakVgprs: z.int(),
  })
  .meta({ id: 'CodeSize' });

export const statisticsSchema = z
  .object({
    functions: z.int(),
    before: sizeSchema,
    after: sizeSchema,
    passes: z.array(
      z.object({
        name: z.enum(PASS_NAMES),
        rewrites: z.int(),
        rules: z.record(z.string(), z.int()).describe('How often each rule fired.'),
        instructionsBefore: z.int(),
        instructionsAfter: z.int(),
        timeMs: z.number(),
      }),
    ),
  })
  .meta({ id: 'Statistics' });

const remarkSchema = z
  .object({
    kind: z.enum(['passed', 'missed']),
    pass: z.enum(PASS_NAMES),
    rule: z.string(),
    function: z.string(),
    message: z.string().describe('Why the rule holds, or what stopped it.'),
    ...placeFields,
  })
  .meta({ id: 'Remark' });

const changedLines = z.array(z.object({ line: z.int(), rule: z.string() }));

const traceSchema = z
  .object({
    function: z.string(),
    before: z.string().describe('Its blocks as MIR text, without comments and debug instructions.'),
    steps: z.array(
      z.object({
        pass: z.enum(PASS_NAMES),
        code: z.string(),
        added: changedLines.describe("Lines of this step's code, from 1."),
        removed: changedLines.describe('Lines of the code before this step.'),
      }),
    ),
  })
  .meta({ id: 'FunctionTrace' });

const verificationSchema = z
  .object({
    function: z.string(),
    verdict: z.enum(['equal', 'different', 'inconclusive']),
    reason: z.string().optional().describe('What differed, or why no trial counted.'),
    inputs: z
      .object({
        trial: z.int(),
        exec: z.string(),
        registers: z
          .record(z.string(), z.array(z.string()))
          .describe('One word for an SGPR, and one for each lane of a VGPR.'),
        memory: z.record(z.string(), z.string()).describe('The first words that were read.'),
      })
      .optional()
      .describe('The inputs on which the versions differ.'),
    trials: z.int(),
    rewritten: z.int().describe('The instructions that only one version has.'),
    executed: z.int().describe('How many of those ran.'),
  })
  .meta({ id: 'Verification' });

const answerFields = {
  verification: z.array(verificationSchema).optional(),
  stats: statisticsSchema,
  diagnostics: z.array(diagnosticSchema),
  remarks: z.array(remarkSchema).optional(),
  trace: z.array(traceSchema).optional(),
};

export const resultSchema = z
  .discriminatedUnion('format', [
    z.object({ format: z.literal('mir-text'), code: z.string(), ...answerFields }),
    z.object({ format: z.literal('mir'), code: mirSchema, ...answerFields }),
    z.object({ format: z.literal('dag'), code: dagSchema, ...answerFields }),
  ])
  .meta({ id: 'OptimizeResult' });

export type OptimizeOptions = z.infer<typeof optionsSchema>;
export type OptimizeRequest = z.infer<typeof requestSchema>;
export type OptimizeResult = z.infer<typeof resultSchema>;
export type Format = OptimizeRequest['format'];
export type Remark = z.infer<typeof remarkSchema>;
export type FunctionTrace = z.infer<typeof traceSchema>;
export type Verification = z.infer<typeof verificationSchema>;
