import { once } from 'node:events';
import { createServer, request } from 'node:http';
import t from 'tap';
import { needs } from '../helpers/programs.js';
import { choose, copied, example, launch, OTHER_MACHINE, open, pressCopy, saved, serve, settled } from './browser.js';

const TOKEN = 'a-token-made-up-for-this-test';
const PREFIX = '/tools/gcnopt';

/** Serves the service under a prefix, as a reverse proxy does. Without `keepsHost` it sends the service's own name. */
async function proxy(t, url, keepsHost) {
  const server = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(`${PREFIX}/`)) return outgoing.writeHead(404).end();
    const headers = { ...incoming.headers, ...(!keepsHost && { host: new URL(url).host }) };
    const forwarded = request(url + incoming.url.slice(PREFIX.length), { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded).on('error', () => outgoing.destroy());
  });
  t.teardown(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}${PREFIX}/`;
}

t.test('reaching the page', needs('chromium'), async (t) => {
  const [browser, url] = await Promise.all([launch(t), serve(t)]);

  await t.test('a token is asked for, a file waits for it, and nothing gives it away', async (t) => {
    const { page, faults } = await open(browser, await serve(t, { tokens: [TOKEN] }));
    const enter = async (text) => {
      await page.getByLabel('This service needs a token').fill(text);
      await page.keyboard.press('Enter');
      await settled(page);
    };
    await settled(page);
    const ir =
      '--- |\n  define void @channel_spread() #0 { ret void }\n  attributes #0 = { "target-cpu"="gfx900" }\n...\n';
    await choose(page, 'early.mir', ir + example('max3.mir'));
    for (const wrong of ['wrong', 'größe 1']) {
      await enter(wrong);
      t.match(await page.locator('#problem').innerText(), 'This token is wrong');
    }
    await enter(TOKEN);
    t.equal(await page.inputValue('#function'), 'channel_spread');
    t.match(await page.inputValue('#curl'), '-H "authorization: Bearer $GCNOPT_TOKEN" --data-binary @early.mir');
    const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
    for (const text of [await page.content(), await page.inputValue('#curl'), await copied(page, '#copy-link'), stored])
      t.notMatch(text, TOKEN);
    t.same(faults, []);
    await page.close();
  });

  for (const keepsHost of [true, false])
    await t.test(`behind a reverse proxy that ${keepsHost ? 'keeps' : 'rewrites'} the host`, async (t) => {
      const front = await proxy(t, url, keepsHost);
      const { page, faults } = await open(browser, front);
      await settled(page);
      t.match(await page.locator('#status').innerText(), /MIR instructions/);
      t.match(await page.inputValue('#curl'), `${front}v1/optimize?`);
      t.match(await copied(page, '#copy-link'), `${front}#`);
      t.same(faults, [], 'no request leaves the prefix');
      await page.close();
    });

  await t.test(
    'the first "Try it out" in the API\'s page works, also behind a proxy, and a link leads back',
    async (t) => {
      const front = await proxy(t, url, true);
      const { page } = await open(browser, front);
      await page.getByRole('link', { name: 'API' }).click();
      await page.locator('.opblock-summary-control').first().click();
      await page.getByRole('button', { name: 'Try it out' }).click();
      const [answer] = await Promise.all([
        page.waitForResponse((response) => response.request().method() === 'POST'),
        page.getByRole('button', { name: 'Execute' }).click(),
      ]);
      t.match(answer.url(), `${front}v1/optimize`);
      t.equal(answer.status(), 200);
      t.match(await answer.text(), 'V_MAX3_I32');
      const back = await page.getByRole('link', { name: 'Back to the page' }).evaluate(({ href }) => href);
      t.equal(back, front);
      await page.close();
    },
  );

  await t.test('on an origin that is not secure, each Copy button works', async (t) => {
    const front = (await proxy(t, url, true)).replace('127.0.0.1', OTHER_MACHINE);
    const { page, faults } = await open(browser, front, { permissions: [] });
    await settled(page);
    t.same(await page.evaluate(() => [isSecureContext, 'clipboard' in navigator]), [false, false]);
    await page.evaluate(() => document.body.append(Object.assign(document.createElement('textarea'), { id: 'pad' })));
    const pasted = async (button) => {
      await pressCopy(page, button);
      await page.fill('#pad', '');
      await page.press('#pad', 'ControlOrMeta+V');
      return page.inputValue('#pad');
    };
    t.equal(await pasted('#copy-output'), (await saved(page)).text);
    t.equal(await pasted('#copy-curl'), await page.inputValue('#curl'));
    t.match(await pasted('#copy-link'), `${front}#`);
    t.same(faults, []);
    await page.close();
  });

  await t.test("a proxy's own answer is named as such, with any status and on any route", async (t) => {
    const { page } = await open(browser, url);
    const login = { status: 200, contentType: 'text/html', body: '<!doctype html><h1>Sign in</h1>' };
    const optimize = () => page.click('#optimize');
    await settled(page);
    for (const [address, answer, act, words] of [
      ['**/v1/optimize?*', { ...login, status: 502 }, optimize, "(status 502, text/html) is not gcnopt's"],
      ['**/v1/optimize?*', login, optimize, "(status 200, text/html) is not gcnopt's"],
      ['**/v1/optimize?*', { contentType: 'application/json', body: '{"for' }, optimize, 'cut off'],
      ['**/examples/*', login, () => page.selectOption('#example', 'max3.mir'), "is not gcnopt's"],
      ['**/v1/rules', login, () => page.reload(), "is not gcnopt's"],
    ]) {
      await page.route(address, (route) => route.fulfill(answer));
      await act();
      await settled(page);
      t.match(await page.locator('#problem').innerText(), words, address);
      await page.unroute(address);
    }
    await page.close();
  });
});
