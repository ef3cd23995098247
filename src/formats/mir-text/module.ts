/** A MIR file, read and written one function at a time so that only one is ever held as IR. */

import { flagBits, UNDEF } from '../../core/ir/flags.js';
import { MachineFunction } from '../../core/ir/function.js';
import type { Value } from '../../core/ir/graph.js';
import { hidesScalarWrite } from '../../core/isa/errata.js';
import { LIBERTIES } from '../../core/semantics/promises.js';
import { releaseNumbered, TABLE_RELEASE } from '../../core/target/releases.js';
import { cpuOfTriple, isAmdGpuTriple, parseTargetId, type Target, targetFor } from '../../core/target/target.js';
import { type Diagnostic, InputError, quote } from '../../support/errors.js';
import type { Source } from '../source.js';
import { type Body, readBody } from './body-reader.js';
import { writeBlocks } from './body-writer.js';
import { type Documents, type FunctionDocument, type Span, splitDocuments, type TextEdit } from './documents.js';
import { attributeOf, type EmbeddedIr, needsCode, readEmbeddedIr, requireClosedStrings } from './embedded-ir.js';
import { allocationOf, Header, traitsOf } from './header.js';
import { repairSpelling } from './repairs.js';
import { opensBlockScalar } from './yaml-lines.js';

export const MOST_INSTRUCTIONS = 1_000_000;

/** The tables leave out LLVM's thousands of pairs. */
const isDualOpcode = (name: string): boolean => name.startsWith('V_DUAL_');

export interface ReadOptions {
  /** A name from `parseTargetId`; it serves the functions that name no CPU themselves. */
  readonly cpu?: string | undefined;
  readonly features?: string | undefined;
  readonly beforeMachineCse?: boolean | undefined;
  readonly floatFlagsHold?: boolean | undefined;
  /** The compiler's major release, where the caller knows it. Otherwise the text tells. */
  readonly llvm?: number | undefined;
  readonly foreignOpcodes?: ReadonlySet<string>;
  readonly beforeVopd?: boolean | undefined;
  readonly mostInstructions?: number | undefined;
  /** False leaves a function as it is written unless a pass changes it. */
  readonly resume?: boolean;
}

export interface ReadFunction {
  readonly fn: MachineFunction;
  readonly header: Header;
  readonly body: Body;
  readonly lines: Span;
  /** Whether the passes for SSA form may run. */
  readonly isOptimizable: boolean;
  readonly diagnostics: Diagnostic[];
}

export class MirModule {
  readonly documents: Documents;
  readonly ir: EmbeddedIr;
  readonly lineBreak: string;

  /** Where the source is only some of a module's functions, `whole` tells of the rest. */
  constructor(
    readonly source: Source,
    private readonly options: ReadOptions,
    whole?: Pick<MirModule, 'ir' | 'lineBreak'>,
  ) {
    this.documents = splitDocuments(source);
    this.ir = whole?.ir ?? readEmbeddedIr(source, this.documents.ir);
    this.lineBreak = whole?.lineBreak ?? (source.text.charAt(source.nextLine(0) - 2) === '\r' ? '\r\n' : '\n');
    const { functions, isClosed } = this.documents;
    if (functions.length === 0 && (!isClosed || [...this.ir.functions.values()].some(needsCode))) {
      const message = 'The MIR is cut off: no function follows its IR. Send the whole file.';
      throw source.error('invalid-mir', message, source.text.length);
    }
    if (this.ir.isFromLlc && this.documents.ir) requireClosedStrings(source, this.documents.ir);
    if (this.ir.triple && !isAmdGpuTriple(this.ir.triple)) {
      const message = `This MIR is for ${quote(this.ir.triple)}; only amdgcn and amdgpu triples are supported.`;
      throw source.error('unknown-target', message, source.text.indexOf(this.ir.triple));
    }
  }

  read(document: FunctionDocument): ReadFunction {
    const { source } = this;
    const header = new Header(source, document);
    const diagnostics: Diagnostic[] = [];
    const report = (severity: Diagnostic['severity'], code: string, message: string, offset: number): void => {
      diagnostics.push({ severity, code, message, function: header.name, ...source.placeOf(offset) });
    };
    const target = this.targetOf(header);
    if (this.options.cpu && target.cpu !== this.options.cpu) {
      const message = `The function's own target-cpu, ${target.cpu}, wins over the requested ${this.options.cpu}, as in llc.`;
      report('warning', 'target-overridden', message, document.start);
    }
    const fn = new MachineFunction(header.name, target);
    fn.traits = traitsOf(header, this.ir, target);
    fn.traits.trueFlags = this.options.beforeMachineCse ? -1 : this.options.floatFlagsHold ? flagBits(...LIBERTIES) : 0;
    fn.traits.isForResumedLlc = this.options.resume !== false;
    header.declareRegisters(fn);
    const lines = this.bodyLines(header);
    const body = readBody(source, lines, fn, this.options.mostInstructions ?? MOST_INSTRUCTIONS);
    if (this.options.resume === false) fn.isChanged = false;
    this.requireDefinitions(fn, header);
    this.settleRelease(fn);
    body.typos.checkClasses(fn, document);
    // A compiler that names its release has made no typo: a name that we lack is one of that release.
    const mayHaveTypos = !this.options.llvm;
    if (mayHaveTypos) body.typos.checkHeader(document);
    if (mayHaveTypos) body.typos.checkIrNames(fn, this.ir);
    for (const [name, offset] of body.unknownOpcodes)
      if (mayHaveTypos && !isDualOpcode(name)) body.typos.addOpcode(name, offset);
      else
        report(
          'note',
          'unknown-opcode',
          `gcnopt's tables lack ${quote(name)}; such instructions are kept as they are.`,
          offset,
        );
    for (const { code, message, offset } of body.typos.found) report('warning', code, message, offset);

    if (this.options.beforeVopd) {
      fn.traits.allocation = fn.values.length === 0 ? allocationOf(header, this.ir) : undefined;
      const message =
        'beforeVopd needs a function with noVRegs and tracksRegLiveness, so this one is not optimized. Stop llc before gcn-create-vopd.';
      if (!fn.traits.allocation) report('note', 'not-allocated', message, document.start);
      return { fn, header, body, lines, isOptimizable: false, diagnostics };
    }
    const notSsa = /^false$/i.test(header.value('isSSA'))
      ? { reason: 'its header says so', offset: document.start }
      : body.notSsa;
    if (notSsa) {
      const message = `The function is not in SSA form (${notSsa.reason}) and is not optimized. Stop llc after si-shrink-instructions or earlier.`;
      // llc refuses a function whose header says otherwise.
      report(mayHaveTypos && header.flag('isSSA') ? 'warning' : 'note', 'not-ssa', message, notSsa.offset);
    }
    const assembly = body.assemblies.find((each) => hidesScalarWrite(each, target));
    if (assembly) {
      const message =
        'This inline assembly writes an SGPR from the vector unit. llc adds no wait states behind it, so the function is not optimized.';
      report('note', 'hidden-hazard', message, assembly.origin);
    }
    return { fn, header, body, lines, isOptimizable: !notSsa && !assembly, diagnostics };
  }

  /** What has to change in the source for it to hold the function as it is now. */
  editsFor({ fn, header, body, lines }: ReadFunction): TextEdit[] {
    const start = body.preamble.end;
    const indent = /^[ \t]*/.exec(this.source.restOfLine(start))?.[0] ?? '';
    const written = fn.isChanged
      ? writeBlocks(fn, this.source.text, { indent, lineBreak: this.lineBreak }, body.lineEnds)
      : this.source.text.slice(start, lines.end);
    // Text that a person wrote shows no release, and has nothing in it that only an old llc writes.
    const release = this.ir.isFromLlc ? header.release(this.ir) : TABLE_RELEASE;
    const text = this.options.resume === false ? written : repairSpelling(written, release);
    return fn.isChanged || text !== written ? [{ start, end: lines.end, text }] : [];
  }

  /** The source with the edits applied, in pieces. */
  write(edits: readonly TextEdit[], { start, end }: Span = { start: 0, end: this.source.text.length }): string[] {
    const pieces: string[] = [];
    let copied = start;
    for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
      pieces.push(this.source.text.slice(copied, edit.start), edit.text);
      copied = edit.end;
    }
    pieces.push(this.source.text.slice(copied, end));
    return pieces;
  }

  targetOf(header: Header): Target {
    const irFunction = this.ir.functions.get(header.name);
    const own = attributeOf(irFunction, 'target-cpu') ?? cpuOfTriple(this.ir.triple);
    const cpu = own && own !== this.options.cpu ? this.ownCpu(own, irFunction?.offset ?? 0) : this.options.cpu;
    if (!cpu) {
      const message = `The function ${quote(header.name)} names no CPU. Give a target, such as gfx1100.`;
      throw this.source.error('missing-target', message, header.document.start);
    }
    return targetFor(cpu, `${attributeOf(irFunction, 'target-features') ?? ''},${this.options.features ?? ''}`);
  }

  private settleRelease({ traits, values, blocks }: MachineFunction): void {
    const { llvm, foreignOpcodes = traits.foreignOpcodes } = this.options;
    // Only the tables' release and later ones give a true16 opcode a 16-bit register.
    const isTrue16 = ({ registerClass, definition }: Value): boolean =>
      registerClass?.bits === 16 && definition?.isOpaque === false;
    if (llvm) traits.release = releaseNumbered(llvm);
    else if (traits.release.major < TABLE_RELEASE.major && values.some(isTrue16)) traits.release = TABLE_RELEASE;
    traits.foreignOpcodes = foreignOpcodes;
    for (const block of foreignOpcodes.size > 0 ? blocks : [])
      for (let each = block.first; each; each = each.next) each.isOpaque ||= foreignOpcodes.has(each.opcode.name);
  }

  private ownCpu(name: string, offset: number): string {
    try {
      return parseTargetId(name).cpu;
    } catch (error) {
      throw error instanceof InputError ? this.source.error(error.code, error.message, offset) : error;
    }
  }

  private bodyLines(header: Header): Span {
    const section = header.document.sections.get('body');
    const { end } = header.document;
    if (!section || !opensBlockScalar(this.source.restOfLine(section.valueStart))) return { start: end, end };
    return { start: this.source.nextLine(section.valueStart), end: section.end };
  }

  /** Refuses what llc refuses: without liveness tracking, a register that has a class needs no definition. */
  private requireDefinitions(fn: MachineFunction, header: Header): void {
    const isStrict = header.flag('tracksRegLiveness') && !header.flag('failsVerification');
    for (const value of fn.values) {
      const hasClass = value.className !== '' || value.type !== '';
      if (hasClass && (value.definition || !isStrict || !value.firstUse)) continue;
      const user = value.definition ?? value.uses().findLast(({ flags }) => !hasClass || !(flags & UNDEF))?.instruction;
      if (!user) continue;
      const column = this.source
        .restOfLine(user.origin)
        .search(new RegExp(`%${value.name.replaceAll('$', '\\$')}(?![\\w-])`));
      const offset = user.origin + Math.max(0, column);
      throw value.definition
        ? this.source.error(
            'invalid-mir',
            `%${value.name} has no register class: write one, as in %${value.name}:vgpr_32.`,
            offset,
          )
        : this.source.error(
            'undefined-register',
            `%${value.name} is used but never defined in ${quote(fn.name)}.`,
            offset,
          );
    }
  }
}
