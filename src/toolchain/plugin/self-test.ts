/** A plugin must prove itself in its compiler, since AMD's builds of LLVM differ from those that gcnopt is tested with. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { argumentsFor } from '../llvm/back-end.js';
import {
  CompileError,
  type Ended,
  errorOf,
  execute,
  lasting,
  locate,
  PassingFault,
  runProgram,
} from '../llvm/program.js';
import { shortfallsOf } from '../module-record.js';
import { type Llvm, NoPlugin } from './build.js';
import { runWithPlugin } from './ledger.js';

/** One with 64 lanes, and one with 32 and dual issue, for which a function is sent a second time. */
const CPUS = ['gfx90a', 'gfx1100'];

/** Its address gains on every GPU, also after the optimizations that a linker runs first. */
const KERNEL = `target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @scatter(ptr addrspace(1) %out, ptr addrspace(1) %places) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %places, i32 %lane
  %place = load i32, ptr addrspace(1) %own
  %target = getelementptr i32, ptr addrspace(1) %out, i32 %place
  store i32 1, ptr addrspace(1) %target
  ret void
}
`;

/** Gives a listing of the test's kernel. */
type Generate = (cpu: string, plugin?: string, env?: NodeJS.ProcessEnv) => Promise<Ended>;

async function generatorFor(host: string, scratch: string): Promise<Generate> {
  if (!basename(host).startsWith('lld')) {
    const backEnd = { program: host, version: '', isClang: basename(host).startsWith('clang') };
    return (cpu, plugin, env) => {
      const flags = ['-O3', '-mtriple=amdgcn-amd-amdhsa', `-mcpu=${cpu}`, '-verify-machineinstrs'];
      return execute([host, ...argumentsFor(backEnd, [...flags, ...(plugin ? [`-load=${plugin}`] : [])])], {
        input: KERNEL,
        env,
      });
    };
  }
  const [bitcode, output] = [join(scratch, 'test.bc'), join(scratch, 'test')];
  const clang = locate(join(dirname(host), 'clang'));
  const toBitcode = ['-cc1', '-triple', 'amdgcn-amd-amdhsa', '-emit-llvm-bc', '-x', 'ir', '-'];
  await runProgram(clang ?? join(dirname(host), 'opt'), [...(clang ? toBitcode : []), '-o', bitcode], {
    input: KERNEL,
  }).catch((error) =>
    Promise.reject(new PassingFault(`the self-test of ${host} needs clang or opt beside it: ${error.message}`)),
  );
  return async (cpu, plugin, env) => {
    const flags = [
      '-shared',
      '--lto-emit-asm',
      `-plugin-opt=mcpu=${cpu}`,
      ...(plugin ? [`--load-pass-plugin=${plugin}`] : []),
    ];
    const ended = await execute([host, '-flavor', 'gnu', ...flags, bitcode, '-o', output], { env });
    // LLVM 19 adds nothing to the name.
    const listing = locate(`${output}.lto.s`) ?? output;
    return ended.ending === 0 ? { ...ended, stdout: readFileSync(listing) } : ended;
  };
}

/** lld writes no comments, so only the instructions are compared. */
const codeOf = (listing: Buffer | string): string[] =>
  (String(listing).match(/^\t[sv]_[^;\n]*/gm) ?? []).map((line) => line.trim());

async function faultOn(host: string, cpu: string, generate: Generate, plugin: () => Promise<string>): Promise<string> {
  const plain = await generate(cpu);
  if (plain.ending !== 0) return lasting(errorOf(host, plain)).message;
  const ours = await runWithPlugin({
    plugin,
    settings: { verify: true, fallback: false },
    run: (...given) => generate(cpu, ...given),
  });
  // A statically linked LLVM may keep its symbols to itself.
  const missing = /undefined symbol: \S+/.exec(ours.stderr)?.[0];
  if (missing) throw new NoPlugin(`${host} cannot load the plugin: ${missing}`);
  const [record] = ours.records;
  const complaint = /\bgcnopt: (.*)|(?:Error opening|(?:unable|failed) to load).*/i.exec(ours.stderr);
  if (ours.wasCutOff || (complaint && !ours.hasCrashed))
    throw new PassingFault(complaint?.[1] ?? complaint?.[0] ?? `${host} was cut off in the plugin's self-test`);
  if (ours.ending !== 0) return lasting(errorOf(host, ours)).message;
  if (!record) return 'its code generator does not call the plugin';
  const [kernel] = record.functions;
  const [shortfall] = shortfallsOf(record);
  if (shortfall) return shortfall;
  if (!isDeepStrictEqual(codeOf(record.plainListing), codeOf(plain.stdout)))
    return "a trial's code is not the compiler's";
  if (Object.keys(kernel?.rules ?? {}).length === 0) return 'no rule fires';
  if (kernel?.verification?.verdict !== 'equal') return 'the code is not verified';
  return isDeepStrictEqual(codeOf(ours.stdout), codeOf(plain.stdout))
    ? 'the optimized code does not reach the output'
    : '';
}

/** Throws a `CompileError` only for a fault that lasts. */
export async function selfTest({ host }: Llvm, plugin: () => Promise<string>): Promise<void> {
  const scratch = mkdtempSync(resolve(tmpdir(), 'gcnopt-test-'));
  try {
    const generate = await generatorFor(host, scratch);
    for (const cpu of CPUS) {
      const attempt = () => faultOn(host, cpu, generate, plugin);
      const fault = (await attempt()) && (await attempt());
      if (fault) throw new CompileError(`the plugin fails its self-test in ${host}, for ${cpu}: ${fault}`);
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
