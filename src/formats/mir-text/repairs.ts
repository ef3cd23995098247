/** What llc gets wrong when it reads its own MIR back; docs/llc.md describes each fault. */
import type { Diagnostic } from '../../errors.js';
import { DEF, IMPLICIT, type Operand, physical } from '../../ir/operand.js';
import type { Opcode } from '../../target/opcodes.js';
import type { Target } from '../../target/target.js';
import type { Source } from '../source.js';
import type { Span } from './documents.js';
import type { EmbeddedIr } from './embedded-ir.js';
import { fieldOf, type Header } from './header.js';

/**
 * In wave32 llc prints an opcode's own implicit VCC operand as `$vcc_lo`, but its parser demands `$vcc`.
 * Renames it in `operands`, and tells whether it did.
 */
export function repairImplicitVcc(opcode: Opcode, operands: Operand[]): boolean {
  let isRepaired = false;
  for (const [listed, flags] of [
    [opcode.writes, IMPLICIT | DEF],
    [opcode.reads, IMPLICIT],
  ] as const) {
    if (!listed.includes('vcc')) continue;
    const find = (name: string): number =>
      operands.findIndex(
        (each) => each.kind === 'physical' && each.name === name && (each.flags & (IMPLICIT | DEF)) === flags,
      );
    const index = find('vcc_lo');
    const operand = operands[index];
    if (operand?.kind !== 'physical' || find('vcc') >= 0) continue;
    operands[index] = physical('vcc', operand.flags, operand.suffix);
    isRepaired = true;
  }
  return isRepaired;
}

export interface TextEdit extends Span {
  readonly text: string;
}

const USER_SGPRS = [
  'privateSegmentBuffer',
  'dispatchPtr',
  'queuePtr',
  'kernargSegmentPtr',
  'dispatchID',
  'flatScratchInit',
  'privateSegmentSize',
  'LDSKernelId',
];
const SYSTEM_SGPRS = ['workGroupIDX', 'workGroupIDY', 'workGroupIDZ', 'workGroupInfo'];

/** The unused user SGPRs that llc put before the system SGPRs, as a hardware workaround. */
function userSgprPadding(header: Header): { first: number; count: number } | undefined {
  const numbers = (names: string[]): number[] =>
    names.flatMap(
      (name) =>
        header
          .argument(name)
          ?.register.match(/(?<=sgpr)\d+/g)
          ?.map(Number) ?? [],
    );
  const first = Math.max(-1, ...numbers(USER_SGPRS)) + 1;
  const count = Math.min(...numbers(SYSTEM_SGPRS)) - first;
  return count > 0 && Number.isFinite(count) ? { first, count } : undefined;
}

/** Sets a key of the mapping that holds `sibling`, which is written in flow style or one key a line. */
function addKey(source: Source, within: Span, sibling: string, entry: string, lineBreak: string): TextEdit {
  const start = within.start + source.text.slice(within.start, within.end).indexOf(`${sibling}:`);
  const indent = source.text.slice(source.text.lastIndexOf('\n', start) + 1, start);
  return { start, end: start, text: entry + (indent.trim() ? ', ' : lineBreak + indent) };
}

/**
 * The padding has no MIR field, so a resumed kernel would read its workgroup ids from the wrong registers.
 * Declaring the padding as preloaded arguments gives the descriptor of a direct compile.
 */
export function repairUserSgprCount(
  source: Source,
  header: Header,
  ir: EmbeddedIr,
  target: Target,
  lineBreak: string,
): { edits: TextEdit[]; diagnostic: Diagnostic } | undefined {
  const info = header.document.sections.get('machineFunctionInfo');
  const isKernel = /\b(amdgpu|spir)_kernel\b/.test(ir.functions.get(header.name)?.prefix ?? 'amdgpu_kernel');
  if (!info || !target.has('user-sgpr-init16-bug') || !header.isEntryFunction || !isKernel) return undefined;
  const padding = userSgprPadding(header);
  const preloaded = fieldOf(header.info, 'numKernargPreloadSGPRs');
  if (!padding || header.argument('firstKernArgPreloadReg') || Number(preloaded ?? 0) > 0) return undefined;
  const place = { function: header.name, ...source.placeOf(info.start) };
  if (!header.isCurrentDialect(ir)) {
    const message =
      `llc will forget this ${target.cpu} kernel's ${padding.count} padding user SGPRs on resuming, and the kernel will read ` +
      'wrong workgroup ids. MIR from before LLVM 22 has no key that can repair this: compile it without the round trip.';
    return { edits: [], diagnostic: { severity: 'warning', code: 'user-sgpr-padding-lost', message, ...place } };
  }
  const firstSystem = SYSTEM_SGPRS.find((name) => header.argument(name)) ?? '';
  const count = `numKernargPreloadSGPRs: ${padding.count}`;
  const written = /numKernargPreloadSGPRs: *0/.exec(source.text.slice(info.start, info.end));
  const edits = [
    addKey(source, info, firstSystem, `firstKernArgPreloadReg: { reg: '$sgpr${padding.first}' }`, lineBreak),
    written
      ? { start: info.start + written.index, end: info.start + written.index + written[0].length, text: count }
      : addKey(source, info, 'argumentInfo', count, lineBreak),
  ];
  const message = `Declared ${padding.count} padding user SGPRs as preloaded, so that llc keeps the kernel descriptor on resuming.`;
  return { edits, diagnostic: { severity: 'note', code: 'user-sgpr-padding-repaired', message, ...place } };
}

export function dynamicLdsWarning(source: Source, ir: EmbeddedIr): Diagnostic | undefined {
  if (ir.dynamicLdsOffset < 0) return undefined;
  const message =
    'This module uses extern dynamic LDS. On resuming, llc drops hidden_dynamic_lds_size from the metadata of the ' +
    'kernels that use it, which the service does not repair. If they read that size, use gcnopt compile, which does.';
  return { severity: 'warning', code: 'dynamic-lds', message, ...source.placeOf(ir.dynamicLdsOffset) };
}
