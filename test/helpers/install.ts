/** For tests that install packages. */
import { mkdtempSync, rmSync } from 'node:fs';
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

export function mustRun(program, args, cwd) {
  const env = { ...PLAIN_ENV, npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  const { status, stdout, stderr } = run(program, args, { cwd, env });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}
