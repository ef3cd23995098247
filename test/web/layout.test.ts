import t from 'tap';
import { needs } from '../helpers/programs.js';
import { example, launch, open, paste, serve, settled } from './browser.js';

const LAPTOP = { width: 1280, height: 800 };

/** The old lines of each pair wrap more often than the new, and the lines between them wrap at some widths. */
function wrappingFunction() {
  const lines = ['%0:vgpr_32 = COPY $vgpr0', '%1:sreg_32 = S_MOV_B32 7', '%2:sreg_32 = COPY $sgpr0'];
  const name = (n) => `%a_constant_with_a_name_that_is_long_enough_to_take_a_row_${n}`;
  for (let n = 0; n < 3; n++) lines.push(`${name(n)}:sreg_32 = S_MOV_B32 ${n + 11}`);
  lines.push('S_NOP 0');
  for (let n = 0; n < 3; n++) lines.push(`%${n + 3}:sreg_32 = S_MUL_I32 %${n + 2}, ${name(n)}`);
  lines.push('S_ENDPGM 0, implicit %5, implicit %0, implicit %1');
  return `name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $sgpr0\n    ${lines.join('\n    ')}\n`;
}

/** A sum of many inputs, which is far wider than its frame. */
function wideDag() {
  const nodes = [{ id: 'entry', op: 'EntryToken', types: ['ch'] }];
  const add = (node) => String(nodes.push({ id: String(nodes.length + 1), ...node }));
  const sums = Array.from({ length: 12 }, (_, n) =>
    add({ op: 'CopyFromReg', types: ['i32', 'ch'], operands: ['entry'], reg: `$vgpr${n}` }),
  );
  while (sums.length > 1) sums.push(add({ op: 'xor', types: ['i32'], operands: sums.splice(0, 2) }));
  const root = add({ op: 'CopyToReg', types: ['ch'], operands: ['entry', sums[0]], reg: '$vgpr0' });
  return JSON.stringify({ root, nodes });
}

t.test('the page on a laptop', needs('chromium'), async (t) => {
  const [browser, url] = await Promise.all([launch(t), serve(t)]);
  const { page, faults } = await open(browser, url, { viewport: LAPTOP });
  await settled(page);
  await page.selectOption('#target', 'gfx1030');

  await t.test('the diff starts above the fold, whatever else there is to say', async (t) => {
    const doubts = Array.from({ length: 15 }, (_, n) => `noSuchKey${n}: 1\n`).join('');
    await page.check('#verify');
    await paste(page, example('max3.mir').replace('body:', `${doubts}$&`) + example('immediates.mir'));
    t.equal(await page.locator('#diagnostics li').count(), 15);
    t.ok((await page.locator('#rules li').count()) > 1);
    const top = await page.locator('#diff').evaluate((diff) => diff.getBoundingClientRect().top + scrollY);
    t.ok(top < LAPTOP.height - 250, `at ${top} px`);
    await page.uncheck('#verify');
  });

  await t.test('lines that belong together stand side by side, however they wrap', async (t) => {
    await paste(page, wrappingFunction());
    await page.locator('#diff').scrollIntoViewIfNeeded();
    const widths = await page.locator('#diff .cm-content').evaluateAll((all) => all.map((it) => it.clientWidth));
    t.equal(widths[0], widths[1]);
    const level = page.waitForFunction(() => {
      const [before, after] = ['a', 'b'].map((side) =>
        [...document.querySelectorAll(`.cm-merge-${side} .cm-line`)]
          .filter((line) => /S_MUL_I32|S_ENDPGM/.test(line.textContent))
          .map((line) => line.getBoundingClientRect().top),
      );
      return before.length === 4 && before.every((top, index) => Math.abs(top - after[index]) < 2);
    });
    await t.resolves(level);
  });

  await t.test('a large DAG is drawn so that it can be read, and can be zoomed', async (t) => {
    await paste(page, wideDag());
    const graph = page.locator('#dag-before');
    const scale = () => graph.locator('svg').evaluate((picture) => picture.getScreenCTM().a);
    const overflow = () =>
      graph.locator('.graph').evaluate((it) => it.scrollWidth - it.clientWidth + it.scrollHeight - it.clientHeight);
    const press = async (name) => {
      await graph.getByRole('button', { name }).click();
      return scale();
    };
    const first = await scale();
    t.ok(first > 0.85 && (await overflow()) > 0);
    t.ok((await press('Zoom in')) > first);
    const fitted = await press('Fit');
    t.equal(await overflow(), 0);
    t.ok((await press('Zoom out')) < fitted);
  });
  t.same(faults, []);
});
