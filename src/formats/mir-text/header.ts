/** The YAML keys of a function, read only as far as the optimizer needs them. */

import {
  type Allocation,
  DEFAULT_MODE,
  DEFAULT_TRAITS,
  type Denormals,
  type FloatMode,
  type FunctionTraits,
  type MachineFunction,
} from '../../core/ir/function.js';
import { type Release, releaseShowing, TABLE_RELEASE } from '../../core/target/releases.js';
import type { Target } from '../../core/target/target.js';
import type { Source } from '../source.js';
import type { FunctionDocument } from './documents.js';
import { attributeOf, type EmbeddedIr, type IrFunction } from './embedded-ir.js';
import { declareRegisters, pinRegisters } from './register-list.js';

const withoutComments = (yaml: string): string => (yaml.includes('#') ? yaml.replace(/(^|\s)#.*/g, '$1') : yaml);

const fieldPatterns = new Map<string, RegExp>();

/** The scalar after the first `key:` in a piece of YAML, in flow or block style. */
export function fieldOf(yaml: string, key: string): string | undefined {
  let pattern = fieldPatterns.get(key);
  if (!pattern) {
    pattern = new RegExp(`(?<![\\w-])${key}['"]?[ \\t]*:[ \\t]*['"]?([^'",}\\s]*)`);
    fieldPatterns.set(key, pattern);
  }
  return pattern.exec(yaml)?.[1];
}

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** Undoes the escapes that llc writes. Loading the YAML library for that would slow every first request. */
const unquoted = (scalar: string): string =>
  scalar
    .slice(1, -1)
    .replace(/\\(?:x(\w\w)|u(\w{4})|(.))/g, (_, byte, unit, other) =>
      other ? (ESCAPES[other] ?? other) : String.fromCharCode(Number.parseInt(byte ?? unit, 16)),
    );

const isTrue = (scalar: string | undefined): boolean => /^(true|yes|on|y)$/i.test(scalar ?? '');

export class Header {
  readonly name: string;
  /** The text of `machineFunctionInfo`. */
  readonly info: string;

  constructor(
    private readonly source: Source,
    readonly document: FunctionDocument,
  ) {
    const name = this.rawValue('name').trim();
    if (/^[[{]/.test(name) || name === '')
      throw source.error(
        'invalid-mir',
        "A function's name is a word or a quoted string.",
        document.sections.get('name')?.valueStart ?? 0,
      );
    const [, single, double] = /^'((?:[^']|'')*)'|^("(?:[^"\\]|\\.)*")/.exec(name) ?? [];
    this.name = single?.replaceAll("''", "'") ?? (double ? unquoted(double) : withoutComments(name).trim());
    this.info = this.value('machineFunctionInfo');
  }

  private rawValue(key: string): string {
    const section = this.document.sections.get(key);
    return section ? this.source.text.slice(section.valueStart, section.end) : '';
  }

  value(key: string): string {
    return withoutComments(this.rawValue(key)).trim();
  }

  flag(key: string): boolean {
    return isTrue(this.value(key));
  }

  get isEntryFunction(): boolean {
    return isTrue(fieldOf(this.info, 'isEntryFunction'));
  }

  release({ dataLayout }: EmbeddedIr): Release {
    return releaseShowing(dataLayout, this.info);
  }

  /** Where `argumentInfo` puts a special input such as `workGroupIDX`. */
  argument(name: string): { register: string; isMasked: boolean } | undefined {
    const start = this.info.indexOf(`${name}:`);
    if (start < 0) return undefined;
    const fields = /^\w+:[\s{]*((?:(?:reg|mask|offset): *[^\s,}]+[\s,]*)+)/.exec(this.info.slice(start))?.[1] ?? '';
    const register = fieldOf(fields, 'reg')?.slice(1);
    return register ? { register, isMasked: fields.includes('mask') } : undefined;
  }

  /** Gives the classes of `registers:` to their values, and pins those that other keys refer to. */
  declareRegisters(fn: MachineFunction): void {
    const registers = this.value('registers');
    const repeated = declareRegisters(registers, fn);
    if (repeated) {
      const [, second] = this.rawValue('registers').matchAll(
        new RegExp(`\\bid['"]?\\s*:[\\s'"]*${repeated.name}\\b`, 'g'),
      );
      const offset = (this.document.sections.get('registers')?.valueStart ?? 0) + (second?.index ?? 0);
      throw this.source.error('invalid-mir', `%${repeated.name} is listed twice under "registers".`, offset);
    }
    for (const yaml of [registers, this.value('liveins'), this.info]) pinRegisters(yaml, fn);
  }
}

/** As `output,input`. LLVM 23 writes `denormal_fpenv(a|b, float: c|d)` for the two attributes of earlier releases. */
function denormalModes(irFunction: IrFunction | undefined): { f32: string; others: string } {
  const environment = /\bdenormal_fpenv\(([^)]*)\)/.exec(irFunction?.attributes ?? '')?.[1] ?? '';
  const [general, f32] = environment.replaceAll(/[ ,]/g, '').replaceAll('|', ',').split('float:');
  const others = general || attributeOf(irFunction, 'denormal-fp-math') || 'ieee';
  return { f32: f32 || attributeOf(irFunction, 'denormal-fp-math-f32') || others, others };
}

/** Anything else is `dynamic`, or new to us. */
const FIXED_DENORMALS = /^((ieee|preserve-?sign|positive-?zero),?){1,2}$/;

function denormalsOf(modes: string): Denormals {
  const [output, input = output] = modes.split(',');
  return { input: input === 'ieee', output: output === 'ieee' };
}

function modeOf(header: Header, irFunction: IrFunction | undefined): FloatMode {
  // As in llc: a machineFunctionInfo, however short, replaces what the IR implies.
  if (header.document.sections.has('machineFunctionInfo')) {
    const isOn = (key: string): boolean => isTrue(fieldOf(header.info, key) ?? 'true');
    const denormals = (types: string): Denormals => ({
      input: isOn(`${types}-input-denormals`),
      output: isOn(`${types}-output-denormals`),
    });
    return {
      ieee: isOn('ieee'),
      dx10Clamp: isOn('dx10-clamp'),
      f32Denormals: denormals('fp32'),
      otherDenormals: denormals('fp64-fp16'),
    };
  }
  if (!irFunction) return DEFAULT_MODE;
  const isShader = /\bamdgpu_(vs|gs|ps|cs|hs|es|ls|cs_chain\w*)\b/.test(irFunction.prefix);
  const { f32, others } = denormalModes(irFunction);
  return {
    ieee: (attributeOf(irFunction, 'amdgpu-ieee') ?? String(!isShader)) === 'true',
    dx10Clamp: attributeOf(irFunction, 'amdgpu-dx10-clamp') !== 'false',
    f32Denormals: denormalsOf(f32),
    otherDenormals: denormalsOf(others),
  };
}

/** From gfx12 on the two mode bits are gone: min and max ignore every NaN, and clamp turns NaN into 0. */
export const modeOn = (target: Target, mode: FloatMode): FloatMode =>
  target.generation >= 12 ? { ...mode, ieee: false, dx10Clamp: true } : mode;

const LARGEST_WORKGROUP = 1024;

function workItemLimits(header: Header, irFunction: IrFunction | undefined): Map<string, number> {
  const limits = new Map<string, number>();
  if (!header.isEntryFunction) return limits;
  const size = Number(attributeOf(irFunction, 'amdgpu-flat-work-group-size')?.split(',')[1]) || LARGEST_WORKGROUP;
  for (const axis of 'XYZ') {
    const id = header.argument(`workItemID${axis}`);
    if (id && !id.isMasked) limits.set(id.register, size - 1);
  }
  return limits;
}

/** Every version of the code object has at least this many bytes of hidden arguments. */
const LEAST_HIDDEN_BYTES = 56;

function kernelArgumentBytes(header: Header, ir: EmbeddedIr, irFunction: IrFunction | undefined): number {
  const explicit = Number(fieldOf(header.info, 'explicitKernArgSize')) || 0;
  const hasHidden =
    ir.triple.endsWith('amdhsa') && irFunction && !irFunction.attributes.includes('"amdgpu-no-implicitarg-ptr"');
  const hidden = hasHidden ? Number(attributeOf(irFunction, 'amdgpu-implicitarg-num-bytes') ?? LEAST_HIDDEN_BYTES) : 0;
  return hidden ? 8 * Math.ceil(explicit / 8) + hidden : 4 * Math.ceil(explicit / 4);
}

/** Undefined unless the header says that registers are allocated, and that the lists of live ones hold. */
export function allocationOf(header: Header, ir: EmbeddedIr): Allocation | undefined {
  if (!header.flag('noVRegs') || !header.flag('tracksRegLiveness')) return undefined;
  const { isEntryFunction: isEntry, info } = header;
  const irFunction = ir.functions.get(header.name);
  const isLimited = attributeOf(irFunction, 'amdgpu-num-vgpr') || Number(fieldOf(info, 'dynamicVGPRBlockSize'));
  return {
    isEntry,
    ownsItsVgprs: isEntry && !isLimited,
    hasWholeWaveVgprs: /wwmReservedRegs:(?!\s*\[\s*\])/.test(info),
  };
}

export function traitsOf(header: Header, ir: EmbeddedIr, target: Target): FunctionTraits {
  const irFunction = ir.functions.get(header.name);
  const prefix = irFunction?.prefix ?? '';
  const firstId = header.argument('workItemIDX');
  return {
    ...DEFAULT_TRAITS,
    mode: modeOn(target, modeOf(header, irFunction)),
    hasDynamicMode:
      /\bstrictfp\b/.test(irFunction?.attributes ?? '') ||
      !Object.values(denormalModes(irFunction)).every((modes) => FIXED_DENORMALS.test(modes)),
    release: target.has('gfx1250-insts') ? TABLE_RELEASE : header.release(ir),
    isLegalized: header.flag('legalized'),
    returnsHalfRegister: / (i16|half|bfloat) $/.test(` ${prefix}`) && !/\b(zeroext|signext)\b/.test(prefix),
    isPixelShader: irFunction === undefined || /\bamdgpu_ps\b/.test(prefix),
    kernelArgumentBytes: kernelArgumentBytes(header, ir, irFunction),
    entryLimits: workItemLimits(header, irFunction),
    kernelArguments: header.isEntryFunction ? header.argument('kernargSegmentPtr')?.register : undefined,
    packedWorkItemIds: firstId?.isMasked ? firstId.register : undefined,
  };
}
