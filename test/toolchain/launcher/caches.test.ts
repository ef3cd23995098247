/** ccache and sccache hit for the same build and settings, and miss otherwise. */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Daemon, freePort } from '../../helpers/daemons.js';
import { scratchFor } from '../../helpers/install.js';
import { CLI } from '../../helpers/programs.js';
import { CC, HIP, HIP_FLAGS, needsPlugin, serverFor, start } from '../plugin/support.js';

const CLANG = ['clang++-22', '-x', 'hip', ...HIP_FLAGS, '--offload-arch=gfx1030', '-c', 'a.hip', '-o', 'a.o'];

const ENVIRONMENTS = {
  ccache: async (t) => ({ CCACHE_DIR: scratchFor(t) }),
  async sccache(t) {
    const env = { SCCACHE_DIR: scratchFor(t), SCCACHE_SERVER_PORT: String(await freePort()) };
    const server = new Daemon('sccache', [], {
      ...env,
      SCCACHE_START_SERVER: '1',
      SCCACHE_NO_DAEMON: '1',
      SCCACHE_LOG: 'info',
    });
    t.teardown(() => server.stop());
    await server.saying(/listening on/);
    return env;
  },
};

for (const [cache, environmentFor] of Object.entries(ENVIRONMENTS))
  t.test(cache, needsPlugin(cache, 'ld.lld-22', 'clang-offload-bundler-22'), async (t) => {
    const cwd = t.testdir({ 'a.hip': HIP });
    const server = await serverFor(t);
    const shared = { ...(await environmentFor(t)), ...server.env };
    /** A compile that the cache answers asks the server nothing. */
    async function build(command, env = {}) {
      rmSync(join(cwd, 'a.o'), { force: true });
      const asked = server.requests.length;
      const { status, stderr } = await start(command, { cwd, env: { ...shared, ...env } });
      const object = status === 0 && readFileSync(join(cwd, 'a.o'), 'base64');
      return { status, stderr, object, isHit: server.requests.length === asked };
    }
    const launched = [...CC, cache, ...CLANG];
    const flagged = async (env = {}) => {
      const { stdout } = await start([process.execPath, CLI, 'plugin', '--compiler', 'clang++-22'], { env });
      return [cache, ...CLANG, '-DFLAG', `-fpass-plugin=${stdout.trim()}`];
    };
    const [{ object: plain }, { object: ours }] = [await build(CLANG), await build([...CC, ...CLANG])];
    const none = { GCNOPT_MAX_REWRITES: '0' };
    for (const commandFor of [async () => launched, flagged]) {
      t.has(await build(await commandFor()), { object: ours, isHit: false, stderr: '' });
      t.has(await build(await commandFor(none), none), { object: plain, isHit: false, stderr: '' });
      t.has(await build(await commandFor(), { GCNOPT_TIMEOUT: '99' }), { object: ours, isHit: true, stderr: '' });
    }
    t.has(await build(launched, { GCNOPT_RELAX_FLOATS: '1' }), { status: 0, isHit: false });
    t.match(await build(launched, { GCNOPT_REPORT: 'figures' }), { isHit: true, stderr: /--report got nothing/ });
    t.has(await build(launched, { GCNOPT_VERIFY: '1' }), { isHit: false, stderr: '' });
    t.match(await build(launched, { GCNOPT_VERIFY: '1' }), { isHit: true, stderr: /--verify got nothing/ });
    const unseen = await build([...(await flagged()), '-O2'], none);
    t.match(unseen, { status: 1, stderr: `${cache} does not see the GCNOPT_ variables` });

    const down = { GCNOPT_SERVER: `http://127.0.0.1:${await freePort()}` };
    t.match(await build([...launched, '-fno-ident'], down), { status: 0, stderr: /cannot reach/ });
    t.has(await build([...launched, '-fno-ident']), { isHit: true, stderr: '' }, 'an outage is not remembered');
  });

t.test('a cache in front of the launcher is refused', needsPlugin('ccache'), async (t) => {
  const cwd = t.testdir({ 'a.hip': HIP });
  writeFileSync(join(cwd, 'prefix'), `#!/bin/sh\nexec "${CC.join('" "')}" "$@"\n`, { mode: 0o755 });
  const env = { CCACHE_DIR: scratchFor(t), CCACHE_PREFIX: join(cwd, 'prefix') };
  t.match(await start(['ccache', ...CLANG], { cwd, env }), { status: 1, stderr: /gcnopt cc ccache COMPILER/ });
});
