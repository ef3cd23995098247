/** Wraps a selected DAG in a whole MIR module, which `llc -start-after=finalize-isel` compiles. */

import type { Denormals, MachineFunction } from '../../core/ir/function.js';
import { writeBlocks } from '../mir-text/body-writer.js';
import { globalsAsIr, symbolsOf } from './globals.js';
import type { DagFunction } from './reader.js';
import type { DagJson } from './schema.js';

const denormalAttribute = ({ input }: Denormals): string => (input ? 'ieee,ieee' : 'preserve-sign,preserve-sign');

/** Up to gfx10, llc spills through a buffer descriptor, whose place it would have chosen before the point of resuming. */
function spillKeys({ blocks: [block], target }: MachineFunction, isEntry: boolean): string {
  if (!block || target.generation > 10 || target.has('architected-flat-scratch')) return '';
  const numbersIn = (names: string[]): number[] =>
    names.flatMap((name) => name.match(/(?<=sgpr)\d+/g)?.map(Number) ?? []);
  const inputs = numbersIn(block.liveIns);
  if (isEntry) {
    // The first SGPR points to the table that holds the descriptor.
    const waveOffset = `privateSegmentWaveByteOffset: { reg: '$sgpr${Math.max(0, ...inputs) + 1}' }`;
    return `\n  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'\n  argumentInfo:\n    ${waveOffset}`;
  }
  const results = numbersIn(block.last?.operands.flatMap((each) => (each.kind === 'physical' ? each.name : [])) ?? []);
  return [...inputs, ...results].some((number) => number < 4) ? '' : "\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'";
}

export function writeModule({ fn, callingConvention }: DagFunction, dag: DagJson, features: string): string {
  const { mode } = fn.traits;
  // The name must read the same to the IR and the YAML parser, and must not pass for an intrinsic.
  let name = fn.name.replace(/[^\w.$-]/g, '_').replace(/^(?![A-Za-z_])|^(?=llvm\.)/, '_');
  for (const taken = new Set(symbolsOf(dag)); taken.has(name); ) name += '_';
  const globals = globalsAsIr(dag).map((line) => `  ${line}\n`);
  const attributes = {
    'target-cpu': fn.target.cpu,
    'target-features': features,
    'denormal-fp-math': denormalAttribute(mode.otherDenormals),
    'denormal-fp-math-f32': denormalAttribute(mode.f32Denormals),
  };
  const written = Object.entries(attributes).flatMap(([key, value]) => (value ? `"${key}"="${value}"` : []));
  const isEntry = callingConvention !== 'ccc';
  const hasResults = fn.blocks[0]?.last?.opcode.name === 'SI_RETURN_TO_EPILOG';
  return `--- |
  target triple = "amdgcn-amd-amdpal"
${globals.join('')}
  define ${callingConvention} void @${name}() #0 {
    ret void
  }

  attributes #0 = { ${written.join(' ')} }
...
---
name: '${name}'
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: ${isEntry}
  returnsVoid: ${!hasResults}
  stackPtrOffsetReg: '$sgpr32'${isEntry ? '' : "\n  frameOffsetReg: '$sgpr33'"}${spillKeys(fn, isEntry)}
  mode:
    ieee: ${mode.ieee}
    dx10-clamp: ${mode.dx10Clamp}
    fp32-input-denormals: ${mode.f32Denormals.input}
    fp32-output-denormals: ${mode.f32Denormals.output}
    fp64-fp16-input-denormals: ${mode.otherDenormals.input}
    fp64-fp16-output-denormals: ${mode.otherDenormals.output}
body: |
${writeBlocks(fn, '', { indent: '  ', lineBreak: '\n' })}...
`;
}
