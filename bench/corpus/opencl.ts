/** The OpenCL programs of the corpus, and the options with which their applications build them. */
import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { buildFromLibrary, buildOpenCl, findDeviceLibraries, type Program, suiteOf } from './opencl-build.js';
import type { Packages } from './packages.js';
import { LLVM } from './toolchain.js';

const defining = (macros: Record<string, string | number>): string[] =>
  Object.entries(macros).map(([name, value]) => `-D${name}=${value}`);

/** A photo editor's filters: floats and images, under relaxed math. */
async function darktable(packages: Packages): Promise<Program[]> {
  const libraries = await findDeviceLibraries(packages);
  const folder = join(await packages.debian('darktable'), 'usr/share/darktable/kernels');
  const flags = ['-cl-fast-relaxed-math', ...defining({ AMD: 1 }), `-I${folder}`];
  return (await readdir(folder))
    .filter((file) => file.endsWith('.cl'))
    .map((file) => ({
      name: basename(file, '.cl'),
      build: async () => buildOpenCl(await readFile(join(folder, file)), flags, libraries),
    }));
}

/** Each program is the last of its files. */
const PYFAI_PROGRAMS = [
  ['bitonic'],
  ['memset'],
  ['preprocess'],
  ['preprocess', 'ocl_azim_CSR'],
  ['preprocess', 'ocl_azim_CSR', 'peak_finder'],
  ['preprocess', 'ocl_azim_LUT'],
  ['separate'],
  ['sigma_clip'],
  ['simple_peak_picker'],
];

/** Diffraction image analysis: strict floats, local memory and atomics. */
async function pyfai(packages: Packages): Promise<Program[]> {
  const libraries = await findDeviceLibraries(packages);
  const python = 'usr/lib/python3/dist-packages';
  const folder = join(await packages.debian('python3-pyfai'), python, 'pyFAI/resources/openCL');
  const doubleWord = join(await packages.debian('python3-silx'), python, 'silx/resources/opencl/doubleword.cl');
  const flags = defining({ NBINS: 1000, BINS: 1000, NIMAGE: 2048 * 2048, WORKGROUP_SIZE: 256, NLUT: 64, ON_CPU: 0 });
  return PYFAI_PROGRAMS.map((files) => ({
    name: files.at(-1) ?? '',
    build: async () => {
      const paths = [doubleWord, ...files.map((file) => join(folder, `${file}.cl`))];
      const texts = await Promise.all(paths.map((path) => readFile(path, 'latin1')));
      // The application concatenates the files in place of including them.
      const source = Buffer.from(texts.join('\n').replace(/^#include.*/gm, ''), 'latin1');
      const isOwn = (kernel: string): boolean => new RegExp(`\\bvoid\\s+${kernel}\\s*\\(`).test(texts.at(-1) ?? '');
      return buildOpenCl(source, flags, libraries, isOwn);
    },
  }));
}

const HASH_MODES = [0, 100, 200, 900, 1400, 10100, 11500, 18700, 25700, 27900];

/** Hash functions: long blocks of integer and bit operations. */
async function hashcat(packages: Packages): Promise<Program[]> {
  const libraries = await findDeviceLibraries(packages);
  const folder = join(await packages.debian('hashcat-data'), 'usr/share/hashcat/OpenCL');
  const macros = {
    ...{ KERNEL_STATIC: 1, INCLUDE_PATH: basename(folder), 'XM2S(x)': '#x', 'M2S(x)': 'XM2S(x)' },
    ...{ VENDOR_ID: 1, DEVICE_TYPE: 4, LOCAL_MEM_TYPE: 1, VECT_SIZE: 1 },
    ...{ DGST_R0: 0, DGST_R1: 3, DGST_R2: 2, DGST_R3: 1, DGST_ELEM: 4 },
    ...{ ATTACK_EXEC: 11, ATTACK_KERN: 3, ATTACK_MODE: 3 },
  };
  const program = (name: string, file: string, mode: number, isWanted?: (kernel: string) => boolean): Program => {
    const flags = [`-I${folder}`, `-I${dirname(folder)}`, ...defining({ ...macros, KERN_TYPE: mode })];
    return { name, build: async () => buildOpenCl(await readFile(join(folder, file)), flags, libraries, isWanted) };
  };
  const hashes = HASH_MODES.map((mode) => {
    const name = `m${String(mode).padStart(5, '0')}`;
    // The kernels for longer inputs repeat these.
    return program(name, `${name}_a3-optimized.cl`, mode, (kernel) => /_[ms]04$/.test(kernel));
  });
  return [...hashes, ...['markov_le', 'shared'].map((name) => program(name, `${name}.cl`, 0))];
}

/** The names, and the mangled parameter lists with which each is taken. */
const MATH_FUNCTIONS = [
  ['acos acosh asinh atan atanh cbrt cospi erf exp10 expm1 ilogb log1p logb round sign sin sinh tanh', 'f d'],
  ['atan2 fdim fmod hypot maxmag nextafter pow remainder', 'ff dd'],
  ['acosh atan cbrt erf logb round sign tanh', 'Dh'],
] as const;

/** A math library: callable functions with many tests for special values. */
async function libclc(packages: Packages): Promise<Program[]> {
  const library = join(await packages.debian(`libclc-${LLVM}`), 'usr/lib/clc/amdgcn-amd-amdhsa.bc');
  const functions = MATH_FUNCTIONS.flatMap(([names, overloads]) =>
    names.split(' ').flatMap((name) => overloads.split(' ').map((types) => `_Z${name.length}${name}${types}`)),
  );
  return [{ name: 'math', build: () => buildFromLibrary(library, functions) }];
}

export const OPENCL = {
  darktable: suiteOf(darktable),
  hashcat: suiteOf(hashcat),
  libclc: suiteOf(libclc),
  pyfai: suiteOf(pyfai),
};
