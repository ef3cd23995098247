/** For tests that install packages. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PLAIN_ENV, run } from './programs.js';

/** These tests take a minute and may need the registry, so they run in CI, and elsewhere on request. */
export const installing = () => (process.env.CI ? {} : { skip: 'installs packages; set CI=true to run it' });

/** A folder outside the checkout, where nothing is found in the checkout's node_modules by accident. */
export function scratchFor(t) {
  const folder = mkdtempSync(join(tmpdir(), 'gcnopt-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** How the README installs from a checkout, after `npm ci`. */
export const INSTALL_STEPS = ['npm pack', 'npm install --global ./gcnopt-*.tgz'];

export function mustRun(program, args, cwd) {
  const env = { ...PLAIN_ENV, npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  const { status, stdout, stderr } = run(program, args, { cwd, env });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

/** Debian's HIP is older than its clang 22, and its CMake package does not lie where its CMake looks. */
export function debianRocm(folder) {
  const config = join(folder, 'lib/cmake/hip-lang');
  mkdirSync(config, { recursive: true });
  writeFileSync(
    join(config, 'hip-lang-config.cmake'),
    `add_library(hip-lang::device INTERFACE IMPORTED)
    target_link_libraries(hip-lang::device INTERFACE amdhip64)
    set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)`,
  );
  const libraries = mustRun('sh', ['-c', 'echo /usr/lib/*/amdgcn/bitcode']).trim();
  const flags = `--rocm-path=/usr --hip-version=5.2.0 --rocm-device-lib-path=${libraries} -mcode-object-version=5`;
  return [
    '-DCMAKE_HIP_COMPILER=clang++-22',
    `-DCMAKE_HIP_COMPILER_ROCM_ROOT=${folder}`,
    `-DCMAKE_HIP_FLAGS=${flags} -D__HIP_PLATFORM_AMD__ -D__AMDGCN_WAVEFRONT_SIZE=32`,
  ];
}
