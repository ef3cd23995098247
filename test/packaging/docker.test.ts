/** Checks docker/ without an engine: the Dockerfile's steps are replayed in folders that stand for its stages. */
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { serveCommand } from '../../dist/cli/serve.js';
import { workerCommand } from '../../dist/cli/worker.js';
import { LIMITS } from '../../dist/service/limits.js';
import { Daemon, freePort, listening } from '../helpers/daemons.js';
import { bearer, call, optimized } from '../helpers/http.js';
import { installing, mustRun, scratchFor } from '../helpers/install.js';
import { needs, PLAIN_ENV, ROOT, run } from '../helpers/programs.js';
import { chain } from '../helpers/workloads.js';

// The replay installs and builds the package.
t.setTimeout(900_000);

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const CONTEXT = read('.dockerignore').match(/(?<=^!).*/gm);

function copy(words, stage, stages) {
  const from = words[0].startsWith('--from=') ? stages.get(words.shift().slice('--from='.length)).root : undefined;
  const destination = join(stage.cwd, words.pop());
  for (const source of words) {
    if (!from && !CONTEXT.includes(source)) throw new Error(`.dockerignore leaves out ${source}`);
    const target = destination.endsWith('/') ? join(destination, basename(source)) : destination;
    cpSync(join(from ?? ROOT, source), target, { recursive: true, verbatimSymlinks: true });
  }
}

/** Gives the last stage, with the instructions that only describe it under their names. */
function replay(folder) {
  const stages = new Map();
  let stage = {};
  for (const [, instruction, rest] of read('docker/Dockerfile').matchAll(/^([A-Z]+) (.*)/gm)) {
    const words = rest.split(' ');
    if (instruction === 'FROM') {
      stage = { root: join(folder, String(stages.size)) };
      stages.set(words[2], stage);
    } else if (instruction === 'WORKDIR') {
      stage.cwd = join(stage.root, rest);
      mkdirSync(stage.cwd, { recursive: true });
    } else if (instruction === 'COPY') copy(words, stage, stages);
    else if (instruction === 'RUN') mustRun('sh', ['-c', rest], stage.cwd);
    else if (instruction === 'ENV') stage.ENV = Object.fromEntries(words.map((pair) => pair.split('=')));
    else stage[instruction] = rest.endsWith(']') ? JSON.parse(rest.slice(rest.indexOf('['))) : rest;
  }
  return stage;
}

t.test("the Dockerfile's steps give a service that works", installing(), async (t) => {
  const image = replay(scratchFor(t));
  t.equal(image.USER, 'node');
  t.notOk(existsSync(join(image.cwd, 'node_modules/typescript')), 'without the development packages');
  const env = { ...image.ENV, GCNOPT_HOST: '127.0.0.1', GCNOPT_PORT: await freePort(), GCNOPT_TOKENS: 'key' };
  const [checker, ...check] = image.HEALTHCHECK;
  const isHealthy = () => run(checker, check, { env: { ...PLAIN_ENV, ...env } }).status === 0;
  t.notOk(isHealthy());
  const [program, script] = image.ENTRYPOINT;
  const service = await listening(new Daemon(program, [join(image.cwd, script), ...image.CMD], env));
  t.teardown(() => service.stop());
  t.ok(isHealthy());
  t.equal(
    (await call(`${service.url}/v1/optimize?target=gfx900`, chain('f'), bearer('key'))).text,
    optimized(chain('f')),
  );
  for (const page of ['/', '/docs']) t.equal((await call(service.url + page)).status, 200, page);
});

t.test('the compose file names only commands, settings and services that exist', async (t) => {
  const { services } = parse(read('docker/compose.yaml'), { merge: true });
  for (const [name, command] of Object.entries({ api: serveCommand, worker: workerCommand })) {
    const { build, environment, depends_on, stop_grace_period, ...service } = services[name];
    const settings = command.options.map(({ envVar }) => envVar);
    t.same(service.command, [command.name()]);
    t.same(
      Object.keys(environment).filter((variable) => !settings.includes(variable)),
      [],
    );
    t.ok(existsSync(join(ROOT, 'docker', build.context, build.dockerfile)));
    const { hostname } = new URL(environment.GCNOPT_REDIS_URL);
    t.ok(hostname in depends_on);
    t.match(services[hostname].command.join(' '), '--appendonly yes');
    t.ok(Number.parseInt(stop_grace_period, 10) > LIMITS.shutdownGrace.fallback);
  }
});

t.test('Compose accepts the file, and asks for a token', needs('docker-compose'), async (t) => {
  const check = (GCNOPT_TOKENS) =>
    run('docker-compose', ['-f', join(ROOT, 'docker/compose.yaml'), 'config', '-q'], {
      env: { ...PLAIN_ENV, GCNOPT_TOKENS },
    });
  t.has(check('key'), { status: 0, stderr: '' });
  t.match(check('').stderr, /set GCNOPT_TOKENS/);
});
