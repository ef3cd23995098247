/** Debian's chromium, and pages that note every error and every request that leaves their origin. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { buildApp } from '../../dist/service/http/app.js';
import { findProgram, ROOT } from '../helpers/programs.js';

/** The browser resolves it to loopback, yet takes it for another machine, whose pages over HTTP are not secure. */
export const OTHER_MACHINE = 'gcnopt.test';

export async function launch(t) {
  const browser = await chromium.launch({
    executablePath: findProgram('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--no-proxy-server',
      `--host-resolver-rules=MAP ${OTHER_MACHINE} 127.0.0.1`,
    ],
  });
  t.teardown(() => browser.close());
  return browser;
}

export async function serve(t, options = {}) {
  const app = await buildApp({ workers: 1, ...options });
  t.teardown(() => {
    app.server.closeAllConnections();
    return app.close();
  });
  return app.listen({ host: '127.0.0.1', port: 0 });
}

export async function open(browser, url, options = {}) {
  const permissions = ['clipboard-read', 'clipboard-write'];
  const page = await browser.newPage({ viewport: { width: 1700, height: 1000 }, permissions, ...options });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  // The browser also logs each refusal by the service, and tests provoke those.
  page.on(
    'console',
    (line) =>
      line.type() === 'error' &&
      !/status of 4(00|01|22)/.test(line.text()) &&
      faults.push(`${line.text()} ${line.location().url}`),
  );
  page.on(
    'request',
    (request) => request.url().startsWith(url.split('#')[0]) || faults.push(`request to ${request.url()}`),
  );
  await page.goto(url);
  return { page, faults };
}

/** Waits until the page has shown the answer to what was last done. */
export const settled = (page) => page.locator('#answer[data-state="done"]').waitFor({ state: 'attached' });

export const example = (name) => readFileSync(join(ROOT, 'examples/page', name), 'utf8');

/** Pastes over all of the editor's text. */
export async function replaceCode(page, text) {
  await page.getByLabel('Input code').focus();
  await page.keyboard.press('ControlOrMeta+A');
  await page.getByLabel('Input code').evaluate((editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

export async function paste(page, text) {
  await replaceCode(page, text);
  await page.keyboard.press('Control+Enter');
  await settled(page);
}

export async function choose(page, name, bytes) {
  await page.setInputFiles('#file', { name, mimeType: 'text/plain', buffer: Buffer.from(bytes) });
  await settled(page);
}

/** The file that a Save button gives. */
export async function saved(page, button = '#save-output') {
  const [download] = await Promise.all([page.waitForEvent('download'), page.click(button)]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
}

/** Presses a Copy button. The note beside it may be brief, so the wait for it begins first. */
export async function pressCopy(page, button) {
  const noted = await page.locator(`${button} + span`).evaluateHandle((note) => ({
    done: new Promise((resolve) =>
      new MutationObserver(() => note.textContent && resolve(note.textContent)).observe(note, { childList: true }),
    ),
  }));
  await page.click(button);
  const note = await noted.evaluate(({ done }) => done);
  if (note !== 'Copied.') throw new Error(note);
}

export async function copied(page, button) {
  await pressCopy(page, button);
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Each group of five instructions loses two to max3 and to an inline constant. */
export function longFunction(instructions) {
  const lines = ['%0:vgpr_32 = COPY $vgpr0', '%1:vgpr_32 = COPY $vgpr1'];
  for (let n = 2; n < instructions; n += 5)
    lines.push(
      `%${n}:vgpr_32 = V_MAX_U32_e64 %${n - 1}, %0, implicit $exec`,
      `%${n + 1}:vgpr_32 = V_MAX_U32_e64 %${n}, %1, implicit $exec`,
      `%${n + 2}:vgpr_32 = V_MOV_B32_e32 7, implicit $exec`,
      `%${n + 3}:vgpr_32 = V_MUL_LO_U32_e64 %${n + 1}, %${n + 2}, implicit $exec`,
      `%${n + 4}:vgpr_32 = V_BFREV_B32_e64 %${n + 3}, implicit $exec`,
    );
  lines.push(`S_ENDPGM 0, implicit %${lines.length - 1}`);
  return `name: long\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr1\n    ${lines.join('\n    ')}\n`;
}
