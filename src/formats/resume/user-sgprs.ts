/** MIR does not hold the count of user SGPRs. A resumed llc adds it up from `argumentInfo`. */
import type { Repair, Subject } from './subject.js';

const COUNTED_SGPRS = Object.entries({
  privateSegmentBuffer: 4,
  dispatchPtr: 2,
  queuePtr: 2,
  kernargSegmentPtr: 2,
  dispatchID: 2,
  flatScratchInit: 2,
  implicitBufferPtr: 2,
});

/**
 * A kernel's workgroup id follows its last user SGPR. A gap before it holds preloaded arguments, or the padding that
 * works around a fault of some gfx11 chips. Declared as preloaded, padding gives the descriptor of a direct compile.
 */
export function keepKernelUserSgprs(subject: Subject): Repair | undefined {
  const { header, module } = subject;
  if (!subject.isKernel || header.argument('firstKernArgPreloadReg')) return undefined;
  const counted = COUNTED_SGPRS.reduce((sum, [name, size]) => sum + (header.argument(name) ? size : 0), 0);
  const gap = Number(header.argument('workGroupIDX')?.register.slice('sgpr'.length)) - counted;
  if (!(gap > 0)) return undefined;
  const target = module.targetOf(header);
  const isPadding = target.has('user-sgpr-init16-bug');
  if (!isPadding && !target.has('kernarg-preload')) return undefined;
  if (!isPadding || !header.release(module.ir).statesPreloadedSgprs)
    subject.refuse(
      `its MIR does not state ${gap} user SGPRs that hold ${isPadding ? 'padding' : 'preloaded arguments'} on ` +
        `${target.cpu}, so the kernel would read the wrong registers`,
      'Use LLVM 22, whose MIR can state them, or compile this module with llc alone.',
    );
  const info = subject.section('machineFunctionInfo');
  return {
    code: 'user-sgpr-padding-repaired',
    message: `Declared ${gap} padding user SGPRs as preloaded, so that llc keeps the kernel descriptor on resuming.`,
    edits: [
      info.set('firstKernArgPreloadReg', `{ reg: '$sgpr${counted}' }`, 'workGroupIDX', module.lineBreak),
      info.set('numKernargPreloadSGPRs', gap, 'argumentInfo', module.lineBreak),
    ],
  };
}

/** The input that the calling convention puts in a fixed place, which llc knows without its entry and does not count. */
function fixedInputOf({ irFunction, module, header }: Subject): string | undefined {
  const prefix = irFunction?.prefix ?? '';
  if (/\bamdgpu_(cs_chain|gfx)/.test(prefix)) return 'privateSegmentBuffer';
  const isMerged = /\bamdgpu_[gh]s\b/.test(prefix) && module.targetOf(header).generation >= 9;
  return isMerged ? 'privateSegmentWaveByteOffset' : undefined;
}

export function keepShaderSgprs(subject: Subject): Repair | undefined {
  const input = fixedInputOf(subject);
  const entry = input && subject.section('machineFunctionInfo').find(input, String.raw`\s*(\{[^}]*\}|reg:.*),?`);
  if (!entry) return undefined;
  return {
    code: 'shader-sgprs-repaired',
    message: `Took ${input} out of argumentInfo, where llc would count it among the preloaded SGPRs.`,
    edits: [{ ...entry, text: '' }],
  };
}
