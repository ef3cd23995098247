/** Has Mesa's Vulkan driver compile a shader twice, with no GPU: to LLVM IR, and with its own compiler, ACO. */
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CompileError, runProgram } from '../../src/toolchain/llvm/program.js';
import type { Packages } from './packages.js';
import { leaveOut, llvm, type Suite, sourcePath, tooLong, type Workshop } from './toolchain.js';

export interface Shader {
  readonly name: string;
  /** SPIR-V, or the GLSL of a fragment shader. */
  readonly code: Buffer | string;
}

/** Mesa 22.3's IR depends on the GPU, and is made for this one. */
export const SHADER_CPU = 'gfx1030';
const FAMILY = 'navi21';

/** ACO's listing lies beside the IR, under this extension. */
export const ACO_EXTENSION = '.aco';

const MOST_PER_SUITE = 48;
const DRIVER = `mesa-vulkan-drivers libllvm15 libdrm-amdgpu1 libdrm2 libelf1 libwayland-client0 libx11-xcb1
  libxcb-dri3-0 libxcb-present0 libxcb-randr0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxshmfence1`.split(/\s+/);
const STAGE_NAMES = { vert: 'vertex', frag: 'fragment', comp: 'compute' };
type Stage = keyof typeof STAGE_NAMES;

/** VkDescriptorType, by spirv-cross's name for the resource. */
const DESCRIPTORS = { separate_samplers: 0, textures: 1, separate_images: 2, images: 3, ubos: 6, ssbos: 7 };
type Resources = Partial<Record<string, { set: number; binding: number; array?: number[] }[]>>;

/** A vertex or fragment shader is linked to a partner that supplies, or consumes, every varying. */
const varyings = (text: (index: number) => string): string => Array.from({ length: 16 }, (_, i) => text(i)).join('');
const SUPPLIER = `${varyings((i) => `layout(location=${i}) in vec4 a${i}; layout(location=${i}) out vec4 v${i};`)}
  void main() { gl_Position = a0; ${varyings((i) => `v${i} = a${i};`)} }`;
const CONSUMER = `${varyings((i) => `layout(location=${i}) in vec4 v${i};`)}
  layout(set=7, binding=0) buffer Sink { vec4 sink[]; };
  void main() { ${varyings((i) => `sink[${i}] = v${i};`)} }`;
const SINK_BINDING = ['7 0', `${DESCRIPTORS.ssbos} 1`] as const;

/** As compile-pipeline.c reads them. */
function bindingsOf(resources: Resources): string {
  const own = Object.entries(DESCRIPTORS).flatMap(([kind, type]) =>
    (resources[kind] ?? []).map(
      ({ set, binding, array }) => [`${set} ${binding}`, `${type} ${array?.[0] || 1}`] as const,
    ),
  );
  return [...new Map([...own, SINK_BINDING])].map((parts) => parts.join(' ')).join('\n');
}

/** ACO fuses multiplies and adds and uses the hardware's square root, as Vulkan allows. Mesa's IR permits neither. */
const withLiberties = (ir: string): string =>
  ir.replace(/= (fmul|fadd|fsub) /g, '= $1 contract ').replaceAll('call float @llvm.sqrt', 'call afn float @llvm.sqrt');

async function librariesOf({ debian }: Packages, name: string): Promise<string[]> {
  const lib = join(await debian(name), 'usr/lib');
  return (await readdir(lib)).map((architecture) => join(lib, architecture));
}

async function openDriver({ packages, scratch }: Workshop) {
  const glslang = join(await packages.debian('glslang-tools'), 'usr/bin/glslangValidator');
  const spirvCross = join(await packages.debian('spirv-cross'), 'usr/bin/spirv-cross');
  const headers = join(await packages.debian('libvulkan-dev'), 'usr/include');
  const libraries = await Promise.all(DRIVER.map((name) => librariesOf(packages, name)));
  const program = join(scratch, 'compile-pipeline');
  await llvm('clang', [`-I${headers}`, sourcePath('compile-pipeline.c'), '-o', program]);

  async function spirvFile({ name, code }: Shader, stage: Stage = 'frag'): Promise<string> {
    const path = join(scratch, `${name}.spv`);
    const flags = ['--stdin', '-S', stage, '-V', '-R', '--amb', '--aml', '-o', path];
    if (typeof code === 'string') await runProgram(glslang, flags, { input: `#version 450\n${code}` });
    else await writeFile(path, code);
    return path;
  }
  const supplier = await spirvFile({ name: 'supplier', code: SUPPLIER }, 'vert');
  const consumer = await spirvFile({ name: 'consumer', code: CONSUMER });

  return async (shader: Shader) => {
    const path = await spirvFile(shader);
    const facts = JSON.parse((await runProgram(spirvCross, [path, '--reflect'])).stdout.toString());
    const stage: Stage = facts.entryPoints[0].mode;
    const pipeline = { comp: [path], vert: [path, consumer], frag: [supplier, path] }[stage];
    const dumped = async (backEnd: string, dump: RegExp, ofFragment: RegExp): Promise<string> => {
      const env = {
        LD_LIBRARY_PATH: libraries.flat().join(':'),
        RADV_FORCE_FAMILY: FAMILY,
        MESA_SHADER_CACHE_DISABLE: 'true',
        // NGG culling would add the same few hundred instructions to every vertex shader.
        RADV_DEBUG: `nonggc,shaders,${backEnd}`,
      };
      const { stderr } = await runProgram(program, pipeline, { input: bindingsOf(facts), env });
      const found = stderr.match(dump)?.find((text) => ofFragment.test(text) === (stage === 'frag'));
      if (!found) throw new CompileError('the driver printed no code');
      return found;
    };
    const ir = await dumped(
      'llvm',
      /^target triple.*?^\}\n(?:(?:declare |attributes |; |!)[^\n]*\n|\n)*/gms,
      /amdgpu_ps/,
    );
    const aco = await dumped('', /^[^\n]*Shader[^\n]*\ndisasm:\n.*?\n\n/gms, /^.*Pixel/);
    return { stem: `${shader.name}-${STAGE_NAMES[stage]}`, ir: withLiberties(ir.replace(/\+DumpCode,?/g, '')), aco };
  };
}

export const suiteOf = (shadersOf: (packages: Packages) => Promise<Shader[]>): Suite =>
  async function* (workshop) {
    const compile = await openDriver(workshop);
    const all = await shadersOf(workshop.packages);
    const count = Math.min(all.length, MOST_PER_SUITE);
    const spread = Array.from({ length: count }, (_, index) => all[Math.floor((index * all.length) / count)] ?? []);
    const seen = new Set<string>();
    for (const shader of spread.flat()) {
      try {
        const { stem, ir, aco } = await compile(shader);
        const reason = seen.has(ir) ? 'an earlier shader has the same IR' : tooLong(ir);
        if (reason) throw new CompileError(reason);
        seen.add(ir);
        yield [`${stem}.ll`, ir];
        yield [stem + ACO_EXTENSION, aco];
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
        leaveOut(shader.name, error.message);
      }
    }
    if (seen.size === 0) throw new CompileError('the driver compiled no shader');
  };

/** Every instruction but the padding, as in llc's listing. */
export const instructionsOfAco = (listing: string): number =>
  listing.match(/^\t(?!s_code_end)[a-z].*; [0-9a-f ]+$/gm)?.length ?? 0;
