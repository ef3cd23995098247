/** The shaders of the corpus, taken from the programs that ship them. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runProgram } from '../../src/toolchain/llvm/program.js';
import { findFile, type Packages } from './packages.js';
import { type Shader, suiteOf } from './radv.js';
import { compressedModulesIn, modulesIn } from './spirv.js';
import { llvm } from './toolchain.js';

async function embedded(root: string, file: string, prefix: string, find = modulesIn): Promise<Shader[]> {
  return find(await readFile(await findFile(root, file)))
    .filter((code, index, all) => all.findIndex((other) => other.equals(code)) === index)
    .map((code, index) => ({ name: prefix + String(index).padStart(2, '0'), code }));
}

/** Post-processing: anti-aliasing, sharpening, debanding. */
const vkbasalt = async ({ debian }: Packages) => embedded(await debian('vkbasalt'), 'libvkbasalt.so', 'effect');

/** A compositor in compute shaders: upscaling and blur. */
const gamescope = async ({ debian }: Packages) => embedded(await debian('gamescope'), 'games/gamescope', 'composite');

/** Mesa's builder of ray-tracing trees: radix sort, atomics, 64-bit addresses. */
async function bvh({ debian }: Packages): Promise<Shader[]> {
  const all = await embedded(await debian('mesa-vulkan-drivers'), 'libvulkan_radeon.so', 'build');
  // Its four scatter passes are alike, and of one length.
  return all.filter((shader) => all.find(({ code }) => code.length === shader.code.length) === shader);
}

const QT_LIBRARIES = [
  ['libqt6quick6', 'libQt6Quick.so.6', 'quick'],
  ['libqt6multimedia6', 'libQt6Multimedia.so.6', 'video'],
  ['libqt6quick3druntimerender6', 'libQt6Quick3DRuntimeRender.so.6', 'scene'],
  ['qml6-module-qt5compat-graphicaleffects', 'libqtgraphicaleffectsplugin.so', 'effect'],
] as const;

/** User interface, video, effects and 3D helpers: small shaders. */
async function qt({ debian }: Packages): Promise<Shader[]> {
  const each = QT_LIBRARIES.map(async ([name, file, prefix]) =>
    embedded(await debian(name), file, prefix, compressedModulesIn),
  );
  return (await Promise.all(each)).flat();
}

const LLAMA_OPERATORS = [
  'dequant_(q4_0|q8_0|iq4_nl|mxfp4)',
  'cpy_f32_(q4_0|q8_0)',
  'get_rows_(f16|q5_1|q4_k|q6_k)',
  'rope_(norm|neox|multi)_f32',
  '(gelu|gelu_erf|silu|swiglu|tanh)_f16',
  '(norm|group_norm|l2_norm|rms_norm|rms_norm_back|concat|pad|pool2d|upscale|roll|repeat|acc)_f32',
  '(conv2d_dw_whcn|opt_step_adamw|timestep_embedding|geglu|softplus|add_f16_f32)_f32',
  'mul_mat_vec_(f16|q4_0|q4_k|q6_k|q8_0)_f32_f32',
];

/** Operators of neural networks: index arithmetic, 8- and 16-bit types, shared memory. */
async function llama({ conda, debian }: Packages): Promise<Shader[]> {
  const library = join(await conda('llama.cpp=9222'), 'lib/libggml-vulkan.so');
  const spirvOpt = join(await debian('spirv-tools'), 'usr/bin/spirv-opt');
  const binary = await readFile(library);
  const symbol = new RegExp(`^(\\w+) (\\w+) \\w (${LLAMA_OPERATORS.join('|')})_data$`, 'gm');
  const symbols = (await llvm('llvm-nm', ['-DS', library])).toString().matchAll(symbol);
  const each = [...symbols].map(async ([, start, size, name = '']) => {
    const input = binary.subarray(Number(`0x${start}`)).subarray(0, Number(`0x${size}`));
    if (!name.startsWith('mul_mat_vec')) return { name, code: input };
    // The workgroup size and the rows are 1 unless the application sets them.
    const args = ['--skip-validation', '--set-spec-const-default-value=0:64 1:2', '-', '-o', '-'];
    return { name, code: (await runProgram(spirvOpt, args, { input })).stdout };
  });
  return Promise.all(each);
}

/** Video transitions: short fragment shaders, full of branches and selects. */
async function transitions({ npm }: Packages): Promise<Shader[]> {
  const path = join(await npm('gl-transitions@1.71.0'), 'gl-transitions.json');
  const all: { name: string; glsl: string }[] = JSON.parse(await readFile(path, 'utf8'));
  return all.map(({ name, glsl }) => ({
    name,
    code: `in vec2 _uv; out vec4 _color; uniform sampler2D from, to; uniform float progress, ratio;
      vec4 getFromColor(vec2 uv) { return texture(from, uv); }
      vec4 getToColor(vec2 uv) { return texture(to, uv); }
      ${glsl.replaceAll('texture2D', 'texture')}
      void main() { _color = transition(_uv); }`,
  }));
}

export const SHADERS = {
  bvh: suiteOf(bvh),
  gamescope: suiteOf(gamescope),
  llama: suiteOf(llama),
  qt: suiteOf(qt),
  transitions: suiteOf(transitions),
  vkbasalt: suiteOf(vkbasalt),
};
