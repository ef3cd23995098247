/** A module gets the same answer on one thread and on several. */
import { MessageChannel } from 'node:worker_threads';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { help, lead } from '../../dist/service/threads/spread.js';
import { metric, until } from '../helpers/daemons.js';
import { call, serviceFor } from '../helpers/http.js';
import { chain, EXAMPLE } from '../helpers/workloads.js';

const [one, three] = await Promise.all([serviceFor(t), serviceFor(t, ['--workers', '3'])]);
const timeless = (text) => text.replaceAll(/"timeMs":[\d.e-]+/g, '');
const helped = () => metric(three.url, 'gcnopt_helped_parts_total');

/** Long comments make it many parts. Its kernel needs the IR and a repair, and each other function gets a note. */
function moduleWith(change = (text, _index) => text) {
  const start = EXAMPLE.indexOf('\n---\n') + 1;
  const filler = (index) => chain(`f${index}`, 3).replace('S_ENDPGM', 'NO_SUCH_OPCODE\n    S_ENDPGM');
  const fillers = Array.from({ length: 24 }, (_, index) => `${change(filler(index), index)}# é${'-'.repeat(45_000)}\n`);
  return EXAMPLE.slice(0, start) + fillers.join('') + EXAMPLE.slice(start);
}

t.test('the answer is the same, byte for byte', async (t) => {
  const code = moduleWith();
  const requests = {
    plain: { code },
    CRLF: { code: code.replaceAll('\n', '\r\n') },
    'with findings': { code, remarks: true, trace: true, verify: true },
    'with a limit': { code, maxRewrites: 40 },
  };
  for (const [name, fields] of Object.entries(requests)) {
    const request = { format: 'mir-text', target: 'gfx1100', ...fields };
    const expected = timeless(JSON.stringify(optimize(request)));
    for (const { url } of [one, three])
      t.ok(timeless((await call(`${url}/v1/optimize`, request)).text) === expected, name);
  }
  const alone = await call(`${three.url}/v1/optimize?target=gfx1100`, code);
  t.ok(alone.text === optimize({ format: 'mir-text', target: 'gfx1100', code }).code, 'as code alone');
  await t.resolves(until(helped), 'though other threads did some of it');
});

t.test('and so is the first fault', async (t) => {
  for (const broken of [[23], [1, 23], [20, 22]]) {
    const code = moduleWith((text, index) => (broken.includes(index) ? text.replace('%2, %0', '%2, %999') : text));
    const [alone, spread] = await Promise.all(
      [one, three].map(({ url }) => call(`${url}/v1/optimize?target=gfx1100`, code)),
    );
    t.match(alone.json, { code: 'undefined-register', detail: `"f${broken[0]}"` });
    t.same(spread.json, alone.json);
  }
});

t.test('what a helper leaves undone, the leader does', async (t) => {
  const by = (who, index) => ({ code: new Uint8Array(1), who, index });
  const work = { count: 4, setting: {}, describe: (index) => index, do: (index) => by('leader', index) };
  async function doers(waiting, doPiece) {
    const { port1, port2 } = new MessageChannel();
    const helping = help(port2, Int32Array.of(waiting), (_, index) => doPiece(index));
    const results = await lead([port1], work);
    port1.close();
    await helping;
    t.same(
      results.map(({ index }) => index),
      [0, 1, 2, 3],
    );
    return results.map(({ who }) => who);
  }
  t.equal((await doers(0, (index) => by('helper', index))).at(-1), 'helper');
  t.notOk((await doers(1, (index) => by('helper', index))).includes('helper'), 'another request waits');
  const failing = (index) => (index === 3 ? JSON.parse('') : by('helper', index));
  t.notOk((await doers(0, failing)).includes('helper'), 'the helper fails');
});
