import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import t from 'tap';
import { needs } from '../helpers/programs.js';
import { choose, example, launch, longFunction, open, paste, saved, serve, settled } from './browser.js';

t.test('the page', needs('chromium'), async (t) => {
  const [browser, url] = await Promise.all([launch(t), serve(t)]);
  const { page, faults } = await open(browser, url);
  const text = (selector) => page.locator(selector).innerText();
  const pick = async (id, value) => {
    await page.selectOption(id, value);
    await settled(page);
  };
  await settled(page);

  await t.test('opens on a whole kernel, with the rule behind each change', async (t) => {
    t.match(await text('#status'), /^\d+ → \d+ MIR instructions/);
    t.match(await text('#unit-chart'), /valu\s+\d+ → \d+/);
    t.match(await text('#rule-chart'), /dag-combine: class-or-f32\s+1/);
    // GCNOPT_SCREENSHOT=docs/page.png renews the picture in the README.
    if (process.env.GCNOPT_SCREENSHOT) await page.screenshot({ path: process.env.GCNOPT_SCREENSHOT, fullPage: true });
    await page.getByRole('radio', { name: /^dag-combine/ }).check();
    await page.locator('.cm-merge-b .rule-gutter').getByText('class-or-f32').last().click();
    const { rules } = await (await fetch(`${url}/v1/rules`)).json();
    const { why, proof } = rules.find(({ name }) => name === 'class-or-f32');
    t.match(await text('#rules [aria-current="true"]'), why);
    t.equal(await text('#rules [aria-current="true"] .proof'), proof);
    t.match((await page.locator('.cm-merge-a .cm-changedLine').allInnerTexts()).join(), 'S_OR_B32');
  });

  await t.test('each example shows its pass at work', async (t) => {
    for (const [file, pass] of [
      ['class-tests.json', 'dag-combine'],
      ['global-offset.json', 'isel-offset-fold'],
      ['nibbles.mir', 'simplify'],
      ['max3.mir', 'regbank-combine'],
      ['uniform-select.mir', 'isel-uniform'],
      ['immediates.mir', 'peephole'],
    ]) {
      await pick('#example', file);
      t.match(await text('#rule-chart'), `${pass}: `, file);
      t.equal(await page.locator('#dag').isVisible(), file.endsWith('.json'));
    }
  });

  await t.test('at 1,440 px the graphs fit their frames, and edges carry operand numbers', async (t) => {
    await page.setViewportSize({ width: 1440, height: 1000 });
    await pick('#example', 'global-offset.json');
    const overflows = (frames) =>
      frames.map((it) => it.scrollWidth - it.clientWidth + it.scrollHeight - it.clientHeight);
    t.same(await page.locator('.graph').evaluateAll(overflows), [0, 0]);
    const positions = JSON.parse(example('global-offset.json')).nodes.flatMap(({ operands = [] }) =>
      Object.keys(operands),
    );
    t.same((await page.locator('#dag-before .operand').allTextContents()).sort(), positions.sort());
  });

  await t.test('on a narrow screen the diff is one column of nearly the whole width', async (t) => {
    await pick('#example', 'max3.mir');
    const changes = page.getByLabel('Changes', { exact: true });
    for (const width of [390, 640]) {
      await page.setViewportSize({ width, height: 900 });
      await changes.scrollIntoViewIfNeeded();
      t.ok((await changes.boundingBox()).width > width - 50, `${width} px`);
      t.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, 'nothing sticks out');
    }
    t.match(await changes.locator('.removed[data-rule="max3-u32"]').first().innerText(), /^− .*V_MAX_U32/);
    t.match(await changes.locator('.added[data-rule="max3-u32"]').innerText(), /^\+ .*V_MAX3_U32/);
    await page.getByRole('button', { name: 'Next change' }).click();
    t.match(await text('#rules [aria-current="true"]'), 'max3-u32');
    await page.setViewportSize({ width: 1700, height: 1000 });
    await page.getByLabel('Code after').waitFor();
  });

  await t.test('a DAG is drawn before and after, and passes can be left out', async (t) => {
    const tests = (side) => page.locator(`#dag-${side} text`).getByText('fp_class').count();
    await pick('#example', 'class-tests.json');
    t.same([await tests('before'), await tests('after')], [2, 1]);
    t.equal(await page.locator('#dag-before polyline').count(), 13);
    await page.locator('#passes').getByLabel('dag-combine').uncheck();
    await settled(page);
    t.equal(await tests('after'), 2);
    t.match(await page.inputValue('#curl'), /passes=(?!.*dag-combine)/);
    await page.locator('#passes').getByLabel('dag-combine').check();
    await pick('#target', 'gfx1030');
    await paste(
      page,
      [
        'SelectionDAG has 5 nodes:',
        '  t0: ch,glue = EntryToken',
        '  t2: i32,ch = CopyFromReg # D:1 t0, Register:i32 $vgpr0',
        '  t3: i32 = mul # D:1 t2, t2',
        '  t5: ch,glue = CopyToReg # D:1 t0, Register:i32 $vgpr0, t3',
      ].join('\n'),
    );
    t.match(await page.locator('#dag-before').textContent(), /\bmul\b/);
  });

  await t.test('a DAG without isel stays a DAG, and the page says so', async (t) => {
    await paste(page, example('class-tests.json'));
    const isel = page.locator('#passes').getByLabel('isel', { exact: true });
    await isel.uncheck();
    await settled(page);
    t.match(await text('#status'), 'Without isel the result stays a DAG');
    t.match(await page.inputValue('#curl'), 'emit=dag');
    const { name, text: json } = await saved(page);
    t.equal(name, 'optimized.json');
    t.equal(JSON.parse(json).nodes.filter(({ op }) => op === 'fp_class').length, 1);
    await isel.check();
    await settled(page);
    t.match((await saved(page)).text, 'V_CMP_CLASS_F32');
  });

  await t.test('broken MIR that passes through has its warnings beside the result', async (t) => {
    await paste(page, example('max3.mir').replace('COPY $vgpr1', 'COPY $vgrp1').replace('%4:vgpr_32', '%4:vgpr_33'));
    t.match(await text('#status'), '2 warnings');
    t.match(await text('#diagnostics'), /Line 9: warning: .*mean "\$vgpr1"\?\nLine 12: warning: .*mean "vgpr_32"\?/);
    t.ok(await page.locator('#result').isVisible());
    await page.getByRole('button', { name: 'Line 9' }).click();
    t.match(await text('#editor .fault'), '$vgrp1');
  });

  await t.test('an error points at its line', async (t) => {
    for (const [code, line, shown] of [
      [example('max3.mir').replace('%3, %2', '%3 ? %2'), 12, '%3 ? %2'],
      [example('max3.mir').replace('    %3:', '\t%3:'), 11, '%3:'],
      [example('class-tests.json').replace('"op": "or"', '"op": "orr"'), 11, '"orr"'],
      [example('class-tests.json').replace('"value": 3 }', '"value": 3 ]'), 7, '"value": 3 ]'],
    ]) {
      await paste(page, code);
      t.match(await text('#problem'), new RegExp(`^Line ${line}: .`));
      t.match(await text('#editor .fault'), shown);
      t.notOk(await page.locator('#result').isVisible());
    }
  });

  await t.test('files are taken as editors save them, chosen or dropped', async (t) => {
    await choose(page, 'wide.MIR', Buffer.from(`\uFEFF${example('max3.mir').replaceAll('\n', '\r\n')}`, 'utf16le'));
    t.match(await text('#rule-chart'), 'max3-u32');
    await choose(page, 'kernel.bc', Buffer.from('4243c0de', 'hex'));
    t.match(await text('#problem'), 'This is LLVM bitcode');
    const dataTransfer = await page.evaluateHandle((code) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([code], 'dropped.mir'));
      return transfer;
    }, example('immediates.mir'));
    await page.getByLabel('Input code').dispatchEvent('drop', { dataTransfer });
    await settled(page);
    t.equal(await text('#function'), 'unpack_field');
    t.match(await page.inputValue('#file'), /dropped\.mir$/);
    await choose(page, 'again.mir', example('immediates.mir'));
    await choose(page, 'again.mir', example('max3.mir'));
    t.equal(await text('#function'), 'channel_spread', 'a file can be chosen again');
    await page.reload();
    await settled(page);
    t.match(await page.inputValue('#file'), /again\.mir$/);
  });

  await t.test('the curl command gives what the page offers to save', needs('curl'), async (t) => {
    const name = "größe's $(exit).mir";
    const bothWays = async (bytes) => {
      await choose(page, name, bytes);
      const cwd = t.testdir({ [name]: bytes });
      const env = { ...process.env, no_proxy: '*' };
      const { stdout } = await promisify(exec)(await page.inputValue('#curl'), { cwd, env });
      t.equal((await saved(page)).text, stdout);
      t.equal((await saved(page, '#save-input')).text, bytes);
      return stdout;
    };
    await page.fill('#features', '+wavefrontsize64');
    await page.keyboard.press('Enter');
    t.match(await bothWays(example('max3.mir')), 'V_MAX3_U32');
    const windows = (file) => `\uFEFF${example(file).replaceAll('\n', '\r\n')}`;
    t.match(await bothWays(windows('max3.mir')), /^\uFEFF([^\r\n]*\r\n)+$/);
    await page.getByLabel('Input code').press('ControlOrMeta+End');
    await page.keyboard.type('# a note');
    t.equal((await saved(page, '#save-input')).text, `${windows('max3.mir')}# a note`, 'an edit keeps its form');

    const isel = page.locator('#passes').getByLabel('isel', { exact: true });
    await isel.uncheck();
    t.equal(JSON.parse(await bothWays(windows('class-tests.json'))).name, 'zero_unless_finite');
    await isel.check();
    await page.fill('#features', '');
  });

  await t.test("users' names stay text, and the policy stops injected code", async (t) => {
    const markup = '<img src=x>';
    await paste(
      page,
      example('class-tests.json')
        .replace(/zero_unless_finite|is_bad/g, markup)
        .replaceAll('black', '__proto__'),
    );
    t.equal(await text('#function'), markup);
    t.match(await page.locator('#dag-before').textContent(), markup);
    await paste(page, markup);
    t.match(await text('#problem'), markup);
    t.equal(await page.locator('img[src]').count(), 0);
    t.same(faults, [], 'no error, policy violation or outside request so far');
    await t.rejects(
      page.evaluate((html) => document.body.insertAdjacentHTML('beforeend', html), markup),
      /TrustedHTML/,
    );
    t.match(
      (await fetch(url)).headers.get('content-security-policy'),
      /^default-src 'none'; script-src 'self';(?!.*unsafe)/,
    );
  });

  await t.test('of 5,000 instructions only those in view are drawn, and the last can be reached', async (t) => {
    await paste(page, longFunction(5000));
    t.match(await text('#status'), /^5003 → /);
    t.ok((await page.locator('.cm-line').count()) < 500);
    await page.getByRole('button', { name: 'Previous change' }).click();
    const linedUp = page.waitForFunction(() => {
      const lasts = [...document.querySelectorAll('#diff .cm-line')].filter((line) =>
        /S_ENDPGM/.test(line.textContent),
      );
      const [before, after] = lasts.map((line) => line.getBoundingClientRect().top);
      return Math.abs(before - after) < 3;
    });
    await t.resolves(linedUp, 'the two sides stay level');
    t.match(await page.getByLabel('Code after').innerText(), /%4998:vgpr_32 = V_MAX3_U32/);
  });
});

t.test('the keyboard alone reaches a step and the rule of a line', needs('chromium'), async (t) => {
  const [browser, url] = await Promise.all([launch(t), serve(t)]);
  const { page, faults } = await open(browser, url);
  await settled(page);
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press('Tab');
      if (await page.evaluate((selector) => document.activeElement.matches(selector), selector)) return;
    }
    throw new Error(`Tab never reaches ${selector}`);
  };
  await tabTo('#example');
  await page.keyboard.press('End');
  await settled(page);
  await tabTo('#steps input');
  await page.keyboard.press('ArrowDown');
  t.match(await page.locator('#after-title').innerText(), /^After (?!all passes)/);
  await tabTo('#next-change');
  await page.keyboard.press('Enter');
  t.equal(await page.locator('#rules [aria-current="true"]').count(), 1);
  await tabTo('[aria-label="Code after"]');
  await page.keyboard.press('ControlOrMeta+Home');
  t.equal(await page.locator('#rules [aria-current="true"]').count(), 0);
  await tabTo('#curl');
  const selected = ({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd);
  t.match(await page.locator('#curl').evaluate(selected), /^curl .*'$/);
  t.same(faults, []);
});
