/** Wraps a selected DAG in a whole MIR module, which `llc -start-after=finalize-isel` compiles. */
import type { Denormals } from '../../ir/function.js';
import { writeBlocks } from '../mir-text/body-writer.js';
import type { DagFunction } from './reader.js';

const denormalAttribute = ({ input }: Denormals): string => (input ? 'ieee,ieee' : 'preserve-sign,preserve-sign');

export function writeModule({ fn, callingConvention }: DagFunction, features: string): string {
  const { mode } = fn.traits;
  // The name must read the same to the IR and the YAML parser, and must not pass for an intrinsic.
  const name = fn.name.replace(/[^\w.$-]/g, '_').replace(/^(?![A-Za-z_])|^(?=llvm\.)/, '_');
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
  stackPtrOffsetReg: '$sgpr32'${isEntry ? '' : "\n  frameOffsetReg: '$sgpr33'"}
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
