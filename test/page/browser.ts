/** Debian's chromium, and pages that note every error and every request that leaves their origin. */
import { chromium } from 'playwright-core';
import { buildApp } from '../../dist/service/http/app.js';
import { findProgram } from '../support/programs.js';

export async function launch(t) {
  const browser = await chromium.launch({
    executablePath: findProgram('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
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
  const page = await browser.newPage({ viewport: { width: 1700, height: 1000 }, ...options });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  // The browser also logs each refusal by the service, and tests provoke those.
  page.on(
    'console',
    (line) => line.type() === 'error' && !/status of 4(00|01|22)/.test(line.text()) && faults.push(line.text()),
  );
  page.on('request', (request) => request.url().startsWith(url) || faults.push(`request to ${request.url()}`));
  await page.goto(url);
  return { page, faults };
}

/** Waits until the page has shown the answer to what was last done. */
export const settled = (page) => page.locator('#result[aria-busy="false"]').waitFor({ state: 'attached' });
