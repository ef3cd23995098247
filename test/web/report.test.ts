import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { HOSTILE_NAME, measured, saved } from '../cli/report/runs.js';
import { gcnopt, needs } from '../helpers/programs.js';
import { launch, open } from './browser.js';

t.test('the HTML report stands alone, and sorts', needs('chromium'), async (t) => {
  const modules = [
    measured('a.ll', 100, 95, { rules: { fuse: 3 } }),
    measured('b.ll', 100, 103),
    measured('c.ll', 1000, 880, { rules: { fuse: 1, fold: 9 } }),
    measured(HOSTILE_NAME, 100, 100),
  ];
  const cwd = t.testdir({ 'run.json': saved(modules) });
  gcnopt(['report', 'run.json', '-o', 'run.html'], { cwd });
  const { page, faults } = await open(await launch(t), pathToFileURL(join(cwd, 'run.html')).href);
  const text = (selector) => page.locator(selector).innerText();
  t.match(await text('#spread'), /10 to 15% fewer\s+1\s.*4 to 6% fewer\s+1\s.*no change\s+1\s.*2 to 4% more\s+1$/s);
  t.match(await text('#rules'), /fold\s+9 in 1 module\s+fuse\s+4 in 2 modules/);
  const order = async () =>
    (await page.locator('#modules td:first-child').allInnerTexts()).map((name) => name[0]).join('');
  await page.locator('#modules').getByRole('button', { name: 'Instructions' }).press('Enter');
  t.equal(await order(), 'ca=b');
  await page.keyboard.press('Enter');
  t.equal(await order(), 'b=ac');
  t.equal(await page.title(), 'gcnopt report');
  t.equal(await page.locator('img').count(), 0);
  t.same(faults, []);
});
