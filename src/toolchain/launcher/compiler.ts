/** Finds the compiler in a command. Only a compiler is asked for its plan: any other program would do its work twice. */
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { isCompilerCache } from '../llvm/compiler-caches.js';
import { type Command, locate } from '../llvm/program.js';

const CLANG = /^([\w.-]+-)?(amd)?clang(\+\+|-cl)?(-[\d.]+)?$|^hipcc(\.\w+)?$/;
/** These may be or run a clang, and so may a script that names one. */
const MAYBE_CLANG = /^([\w.-]+-)?(cc|CC|c\+\+|mpi(cc|CC|cxx|c\+\+))$/;
const GPU_FLAG = /^--?(offload-arch|cuda-gpu-arch|amdgpu-target|hip-link|(target=)?amd(gcn|gpu))|^amd(gcn|gpu[\d.]+)-/;
const LONGEST_SCRIPT = 1 << 16;

export const namesGpu = (command: Command): boolean => command.some((word) => GPU_FLAG.test(word));

function realFileOf(word: string): string | undefined {
  const path = locate(word);
  return path && realpathSync(path);
}

function isScriptAroundClang(path: string): boolean {
  const text = statSync(path).size < LONGEST_SCRIPT ? readFileSync(path, 'latin1') : '';
  return text.startsWith('#!') && /clang|hipcc/.test(text);
}

/** The command without the wrappers in front, such as ccache. `env` stays, because its variables steer hipcc. */
export function compilerCommandIn(command: Command): Command | undefined {
  const mayBeForGpu = namesGpu(command) || command.some((word) => /^@|\.hip$|^-?x?hip$/.test(word));
  const isCompiler = (word: string, index: number): boolean => {
    const [name, file] = [basename(word), word.startsWith('-') ? undefined : realFileOf(word)];
    if (!file) return false;
    if (CLANG.test(name) || CLANG.test(basename(file))) return true;
    const isProgram = index === 0 || isCompilerCache(command[index - 1] ?? '');
    return isProgram && mayBeForGpu && (MAYBE_CLANG.test(name) || isScriptAroundClang(file));
  };
  const at = command.findIndex(isCompiler);
  if (at < 0) return undefined;
  const wrappers = command.slice(0, at).filter((word) => !isCompilerCache(word));
  const isEnv = basename(wrappers[0] ?? '') === 'env' && wrappers.slice(1).every((word) => /^\w+=/.test(word));
  return [...(isEnv ? wrappers : []), ...command.slice(at)] as unknown as Command;
}

/** A cache may also stand in the PATH under the compiler's name. */
export function isCached(command: Command): boolean {
  const options = command.findIndex((word) => word.startsWith('-'));
  return command.slice(0, options < 0 ? undefined : options).some((word) => isCompilerCache(realFileOf(word) ?? ''));
}
