/** What instruction selection learns from a function's LDS variables, and MIR has no field for. */
import type { Repair, Subject } from './subject.js';

/** An array whose size is set at launch. With any other alignment, `dynLDSAlign` shows its use. */
const isUnalignedDynamic = (definition: string): boolean =>
  /^external [\w ]*addrspace\(3\) global (\[0 x|\{\s*\})/.test(definition) && !/, align (?!1\b)/.test(definition);

const escapeName = (name: string): string =>
  name.replace(/["\\\p{Cc}]/gu, (c) => encodeURIComponent(c).replaceAll('%', '\\'));

/**
 * A kernel that uses dynamic LDS gets the argument hidden_dynamic_lds_size, though not from GlobalISel. llc also
 * gives it to a kernel that has a global of a fixed name, which puts nothing in the output.
 */
export function keepDynamicLds(subject: Subject): Repair | undefined {
  const { header, module } = subject;
  const { ir, documents, source, lineBreak } = module;
  if (!ir.hasExternalLds || !subject.isKernel || !ir.triple.includes('amdhsa')) return undefined;
  const marker = `llvm.amdgcn.${header.name}.dynlds`;
  if (ir.globals.has(marker) || (header.flag('legalized') && !header.flag('failedISel'))) return undefined;
  const isAligned = subject.section('machineFunctionInfo').number('dynLDSAlign') > 1;
  if (!documents.ir || !(isAligned || subject.usesGlobal(isUnalignedDynamic))) return undefined;
  const [indent] = source.restOfLine(subject.irFunction?.offset ?? 0).split('define', 1);
  const text = `${indent}@"${escapeName(marker)}" = external addrspace(3) global [0 x i8]${lineBreak}`;
  return {
    code: 'dynamic-lds-repaired',
    message: 'Marked the kernel as a user of dynamic LDS, so that llc keeps its hidden_dynamic_lds_size argument.',
    edits: [{ start: documents.ir.end, end: documents.ir.end, text }],
  };
}

export function refuseNamedBarriers(subject: Subject): undefined {
  if (
    subject.module.ir.hasNamedBarriers &&
    subject.usesGlobal((definition) => /^[\w ]*addrspace\(3\)/.test(definition))
  )
    subject.refuse('MIR does not hold the count of named barriers, so the kernel would be launched with none');
}
