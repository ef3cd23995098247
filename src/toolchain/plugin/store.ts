/** The plugins in the user's cache. All of it may be deleted at any time, and is then made again under the same names. */
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import pRetry from 'p-retry';
import { Failure } from '../../support/errors.js';
import { packageFile } from '../../support/package-files.js';
import { buildId } from '../../support/version.js';
import type { Stamp } from '../daemon/messages.js';
import { CompileError, Stopped } from '../llvm/program.js';
import { type BuildSettings, decidingVariablesOf } from '../settings.js';
import { compilePlugin, fingerprintOf, hasHeaders, type Llvm, llvmOf, NoPlugin, requireSupport } from './build.js';
import { selfTest } from './self-test.js';

export const SCRIPT = fileURLToPath(packageFile('dist/cli/main.js'));

/** As in plugin/daemon-line.h. */
const BLANK = { text: "gcnopt's stamp goes here", bytes: 1 << 15 };
const MOST_TRIES = 3;

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

/** Each installation has its own daemon, so that no build is served by another. */
export const daemonName = (): string => digestOf([buildId(), process.execPath, SCRIPT]);

async function makeOnce(path: string, make: (draft: string) => void | Promise<void>): Promise<void> {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const { lock } = await import('proper-lockfile');
  // One process of a parallel build does the work. A dead holder's lock lapses in ten seconds, and should a stalled one
  // lose it, the work is merely done twice.
  const release = await pRetry(() => lock(path, { realpath: false, onCompromised: () => {} }), {
    ...{ retries: 6000, factor: 1, minTimeout: 100 },
    shouldRetry: ({ error }) => (error as NodeJS.ErrnoException).code === 'ELOCKED',
  });
  const draft = `${path}.${randomUUID()}`;
  try {
    if (existsSync(path)) return;
    await make(draft);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
    await release().catch(() => {});
  }
}

/** Does the work once, and from then on throws the lasting fault that it has met, if any. */
async function passOnce(verdict: string, work: () => Promise<void>): Promise<void> {
  await makeOnce(verdict, async (draft) => {
    const fault = await work().catch((error) => (error instanceof CompileError ? error : Promise.reject(error)));
    writeFileSync(
      draft,
      JSON.stringify(fault ? { message: fault.message, hasPlugin: !(fault instanceof NoPlugin) } : {}),
    );
  });
  const { message, hasPlugin } = JSON.parse(readFileSync(verdict, 'utf8'));
  if (message) throw hasPlugin ? new CompileError(message) : new NoPlugin(message);
}

/** The build and the settings are in both the path and the content, since a compiler cache may go by either. */
async function stampedCopy(blank: string, settings: BuildSettings): Promise<string> {
  const stamp: Stamp = {
    build: buildId(),
    compiler: basename(dirname(blank)),
    node: process.execPath,
    script: SCRIPT,
    socket: daemonName(),
    variables: decidingVariablesOf(settings),
  };
  const path = join(dirname(blank), `${stamp.build}-${digestOf(stamp)}`, 'gcnopt.so');
  await makeOnce(path, (draft) => {
    const [bytes, text] = [readFileSync(blank), Buffer.from(`${JSON.stringify(stamp)}\0`)];
    if (text.length > BLANK.bytes) throw new Failure('the settings are too long');
    bytes.set(text, bytes.indexOf(BLANK.text));
    writeFileSync(draft, bytes);
  });
  return path;
}

async function provide(llvm: Llvm, folder: string, settings: BuildSettings): Promise<string> {
  const blank = join(folder, 'blank.so');
  if (!existsSync(blank)) {
    await requireSupport(llvm);
    const build = () => makeOnce(blank, (draft) => compilePlugin(llvm, draft));
    // The second is for a plugin that was deleted without its verdict.
    await passOnce(join(folder, 'built.json'), build).then(build);
  }
  const verdict = join(folder, `${basename(llvm.host)}-${buildId()}.json`);
  await passOnce(verdict, () => selfTest(llvm, () => stampedCopy(blank, {})));
  return stampedCopy(blank, settings);
}

/**
 * The path of a plugin that fits a clang, llc or lld and holds these settings. Once that is made, this runs no program.
 * A `NoPlugin` says that the compiler can have none, and another `CompileError` that it has failed the self-test.
 */
export async function pluginFor(program: string, settings: BuildSettings = {}): Promise<string> {
  const llvm = await llvmOf(program);
  if (!hasHeaders(llvm)) await requireSupport(llvm);
  const folder = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gcnopt', fingerprintOf(llvm));
  for (let tries = 1; ; tries++) {
    try {
      return await provide(llvm, folder, settings);
    } catch (error) {
      if (error instanceof CompileError || error instanceof Stopped) throw error;
      const { message, syscall, code } = error as NodeJS.ErrnoException;
      const wasDeleted = syscall ? code === 'ENOENT' : !existsSync(folder);
      if (wasDeleted && tries < MOST_TRIES) continue;
      throw syscall ? new Failure(`cannot keep the plugin: ${message}. Set XDG_CACHE_HOME to another folder`) : error;
    }
  }
}
