import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { compareVersions, readForComparison } from '../../dist/optimizer/verify.js';
import { needs, ROOT } from '../helpers/programs.js';
import {
  choose,
  copied,
  example,
  launch,
  longFunction,
  open,
  paste,
  replaceCode,
  saved,
  serve,
  settled,
} from './browser.js';

const TWO_FUNCTIONS = `${example('immediates.mir')}${example('max3.mir')}# größe\n`;
const OPTIMIZE_ROUTE = '**/v1/optimize?*';

const DIVERGENT_IF = `---
name: divergent_if
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1, %bb.2
    liveins: $vgpr0, $vgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:sreg_64 = V_CMP_GT_U32_e64 %0, %1, implicit $exec
    %3:sreg_64 = SI_IF %2, %bb.2, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
    S_BRANCH %bb.1
  bb.1:
    successors: %bb.2
    %4:vgpr_32 = V_XOR_B32_e64 %0, %1, implicit $exec
  bb.2:
    %5:vgpr_32 = PHI %0, %bb.0, %4, %bb.1
    SI_END_CF %3, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
    $vgpr0 = COPY %5
    SI_RETURN implicit $vgpr0
...
`;

t.test('working in the page', needs('chromium'), async (t) => {
  const [browser, url] = await Promise.all([launch(t), serve(t)]);

  /** Each test has a tab of its own, which has shown the first example. */
  const inNewTab = (name, body) =>
    t.test(name, async (t) => {
      const { page, faults } = await open(browser, url);
      const then = async (action) => {
        await action;
        await settled(page);
      };
      await settled(page);
      await body(t, { page, then, text: (selector) => page.locator(selector).innerText() });
      t.same(faults, []);
      await page.close();
    });

  const shown = async (page) => ({
    input: await saved(page, '#save-input'),
    curl: await page.inputValue('#curl'),
    ticked: await page
      .locator('#request input[type=checkbox]')
      .evaluateAll((all) => all.map((it) => it.checked).join()),
    function: await page.inputValue('#function'),
    step: await page.locator('#after-title').innerText(),
  });

  await inNewTab(
    'the code and every setting outlast an option, a reload and Back, and go in a link',
    async (t, tab) => {
      const { page, then } = tab;
      await then(page.selectOption('#target', 'gfx1030'));
      await choose(page, 'two.mir', TWO_FUNCTIONS);
      const peephole = page.locator('#passes').getByLabel('peephole');
      await then(peephole.uncheck());
      t.equal(await page.locator('#function :checked').innerText(), 'unpack_field (unchanged)');
      await then(peephole.check());
      await page.selectOption('#function', 'channel_spread');
      await page.getByRole('radio', { name: /^regbank-combine/ }).check();
      await then(page.getByRole('button', { name: 'Switch off min3-u32' }).click());
      await then(page.locator('#passes').getByLabel('dce').uncheck());
      await page.click('#options summary');
      for (const box of ['#verify', '#remarks', '#resume', '#beforeMachineCse']) await then(page.click(box));
      await page.fill('#features', '+wavefrontsize64');
      await then(page.keyboard.press('Enter'));
      const work = await shown(page);
      t.has(work, { function: 'channel_spread', step: 'After regbank-combine' });
      t.same(work.input, { name: 'two.mir', text: TWO_FUNCTIONS });
      t.match(
        work.curl,
        /gfx1030.*size64&passes=.*disable=min3-u32&verify=true&remarks=true&resume=false&beforeMachineCse=true/,
      );

      await then(page.reload());
      t.same(await shown(page), work, 'after a reload');
      await page.goto('about:blank');
      await then(page.goBack());
      t.same(await shown(page), work, 'after Back');

      const link = await copied(page, '#copy-link');
      t.ok(link.startsWith(`${url}/#`), 'all of it is in the fragment');
      const { page: other } = await open(browser, link);
      await settled(other);
      t.same(await shown(other), work, 'in another browser');

      await replaceCode(other, example('max3.mir'));
      await other.reload();
      await settled(other);
      t.equal(
        (await saved(other, '#save-input')).text,
        example('max3.mir'),
        'an edit that never ran wins over the link',
      );
      await other.goto(link.slice(0, -20));
      await other.getByText('cut off or damaged').waitFor();
      t.equal((await saved(other, '#save-input')).text, example('max3.mir'), 'a damaged link loses nothing');
      await other.close();
    },
  );

  await inNewTab("a link never replaces the user's code unasked", async (t, { page, then }) => {
    const code = async () => (await saved(page, '#save-input')).text;
    const question = page.locator('#link-question');
    await then(page.selectOption('#example', 'max3.mir'));
    const link = await copied(page, '#copy-link');
    await replaceCode(page, TWO_FUNCTIONS);
    await page.goto(link);
    await question.waitFor();
    t.equal(await code(), TWO_FUNCTIONS);
    await then(page.reload());
    t.equal(await code(), TWO_FUNCTIONS, 'nor does a reload before the answer');
    await page.getByRole('button', { name: 'Keep my code' }).click();
    await then(page.reload());
    t.same([await code(), await question.isVisible()], [TWO_FUNCTIONS, false]);

    await page.goto('about:blank');
    await then(page.goto(link));
    await then(page.getByRole('button', { name: "Replace my code with the link's" }).click());
    t.same([await code(), await question.isVisible()], [example('max3.mir'), false]);
  });

  await inNewTab('every remark can be found and saved', async (t, { page, then, text }) => {
    const code = `${example('max3.mir')}---\n${longFunction(1000)}`;
    const { remarks } = optimize({ format: 'mir-text', code, target: 'gfx1030', remarks: true });
    const counted = (isWanted) => `of ${remarks.filter(isWanted).length} shown.`;
    const rows = page.locator('#remark-list li');
    await then(page.selectOption('#target', 'gfx1030'));
    await then(page.check('#remarks'));
    await paste(page, code);
    await page.selectOption('#function', 'long');
    t.equal(await text('#remark-count'), `300 ${counted((each) => each.function === 'long')}`);
    t.match(await rows.first().innerText(), /^applied/);
    t.same(JSON.parse((await saved(page, '#save-remarks')).text), remarks);

    await page.getByLabel('All functions').check();
    await page.selectOption('#remark-kind', 'applied');
    while (await page.isVisible('#more-remarks')) await page.click('#more-remarks');
    t.equal(await text('#remark-count'), `${await rows.count()} ${counted(({ kind }) => kind === 'passed')}`);
    t.equal(await rows.count(), remarks.filter(({ kind }) => kind === 'passed').length);
    await page.fill('#remark-filter', 'MIN3-u32 channel');
    t.match(await rows.allInnerTexts(), { length: 1, 0: /in channel_spread: min3-u32/ });
  });

  await inNewTab('a rule is switched off and on, and remarks are listed', async (t, { page, then, text }) => {
    await then(page.selectOption('#example', 'max3.mir'));
    await page.click('#rule-summary');
    await page.getByLabel('Find a rule').fill('MAX3-U32');
    await then(page.locator('#rule-switches label:visible', { hasText: /^ max3-u32 / }).click());
    t.ok((await page.locator('#rule-switches label:visible').count()) < 10, 'the list is filtered');
    t.match((await saved(page)).text, /^(?!.*V_MAX3).*V_MIN3/s);
    await then(page.locator('#rules-off').getByText('max3-u32').click());
    t.match((await saved(page)).text, 'V_MAX3');

    t.notOk(await page.locator('#remark-section').isVisible());
    await then(page.selectOption('#example', 'brightest.mir'));
    await then(page.check('#remarks'));
    const code = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
    const { remarks } = optimize({ format: 'mir-text', code, target: 'gfx1100', remarks: true });
    t.equal(await page.locator('#remark-list li').count(), remarks.length);
    for (const kind of ['passed', 'missed']) {
      const { line, rule, pass, message } = remarks.find((remark) => remark.kind === kind);
      t.ok((await text('#remark-list')).includes(`Line ${line}: ${rule} (${pass}): ${message}`), kind);
    }
  });

  await inNewTab('Verify gives a verdict, and a different one has its inputs', async (t, { page, then, text }) => {
    await then(page.check('#verify'));
    t.match(await text('#verification'), /1 equal\s+equal\s*brightest: the same results in \d+ trials/);

    // No rule is known to be wrong, so the answer gets the interpreter's verdict on a wrong pair.
    const read = (code) => readForComparison({ format: 'mir-text', code, target: 'gfx1030' });
    const [wrong] = compareVersions(read(example('max3.mir')), read(example('max3.mir').replace('V_MAX', 'V_MIN')));
    await page.route(OPTIMIZE_ROUTE, async (route) => {
      const answer = await (await route.fetch()).json();
      await route.fulfill({ json: { ...answer, verification: [...answer.verification, wrong] } });
    });
    await then(page.click('#optimize'));
    t.equal(await text('#verdict'), 'Verified: 1 different, 1 equal');
    await page.getByText('The inputs of trial').click();
    const first = await text('#verdicts li:first-child');
    t.match(first, `channel_spread: ${wrong.reason}. It comes back unoptimized.`);
    t.match(first, Object.values(wrong.inputs.registers)[0].join(' '));
  });

  await inNewTab("the steps' figures are the statistics", async (t, { page, then, text }) => {
    await then(page.selectOption('#target', 'gfx900'));
    await paste(page, DIVERGENT_IF);
    const { stats, trace } = optimize({ format: 'mir-text', code: DIVERGENT_IF, target: 'gfx900', trace: true });
    const gain = stats.before.instructions - stats.after.instructions;
    const [before, after] = [trace[0].before, trace[0].steps.at(-1).code].map((code) => code.split('\n').length);
    t.not(before - after, gain, 'the listing loses labels too');
    t.match(await text('#status'), `${stats.before.instructions} → ${stats.after.instructions} `);
    const figures = await page.locator('#steps .growth').allInnerTexts();
    const [all, ...each] = figures.map((figure) => Number(figure.replace('−', '-').replace('±', '')));
    t.same([all, each.reduce((sum, growth) => sum + growth)], [-gain, -gain]);
  });

  await inNewTab('Save and Copy never give the result of earlier input', async (t, { page, then }) => {
    const offered = async () => [await page.isEnabled('#save-output'), await page.isEnabled('#copy-output')];
    await then(page.selectOption('#target', 'gfx1030'));
    await replaceCode(page, example('immediates.mir'));
    t.same(await offered(), [false, false], 'after a paste');
    t.equal((await saved(page, '#save-input')).text, example('immediates.mir'));

    // The request gets no answer.
    await page.route(OPTIMIZE_ROUTE, () => {});
    await Promise.all([page.waitForRequest(OPTIMIZE_ROUTE), page.click('#optimize')]);
    t.same(await offered(), [false, false], 'during a run');
    await Promise.all([page.waitForEvent('requestfailed'), replaceCode(page, example('max3.mir'))]);
    t.same(await offered(), [false, false], 'an edit calls the run off');
    await page.unroute(OPTIMIZE_ROUTE);

    await then(page.click('#optimize'));
    const { text } = await saved(page);
    t.match(text, 'V_MAX3_U32');
    t.equal(await copied(page, '#copy-output'), text);
  });

  await inNewTab("an example gives the user's code no target, and never replaces it unasked", async (t, tab) => {
    const { page, then, text } = tab;
    const own = `--- |
  define void @channel_spread() #0 { ret void }
  attributes #0 = { "target-cpu"="gfx900" }
...
${example('max3.mir')}`;
    await choose(page, 'own.mir', own);
    t.notMatch(await page.inputValue('#curl'), 'target=');
    t.notMatch(await text('#status'), 'warning');

    await page.locator('#example').press('ArrowDown');
    t.equal((await saved(page, '#save-input')).text, own);
    await page.selectOption('#example', 'max3.mir');
    await then(page.getByRole('button', { name: 'Replace my code' }).click());
    t.equal(await page.inputValue('#target'), 'gfx1030');
    await page.getByLabel('Input code').press('ControlOrMeta+Z');
    t.equal((await saved(page, '#save-input')).text, own, 'undo brings it back');

    await page.selectOption('#example', 'max3.mir');
    await then(page.getByRole('button', { name: 'Replace my code' }).click());
    await page.getByLabel('Input code').press('ControlOrMeta+End');
    await page.keyboard.type('# a note');
    t.equal(await page.inputValue('#target'), 'gfx1030', 'a small edit keeps the target');
    await paste(page, example('immediates.mir'));
    t.match(await text('#problem'), 'names no CPU');
  });

  await inNewTab('code that llc cannot resume can still be looked at', async (t, { page, then, text }) => {
    await then(page.selectOption('#target', 'gfx1030'));
    await paste(page, example('max3.mir').replace('    %3:', '    %9:sreg_64 = CONVERGENCECTRL_ENTRY\n$&'));
    t.match(await text('#problem'), 'channel_spread');
    await then(page.getByRole('button', { name: 'Optimize it anyway' }).click());
    t.match(await text('#rule-chart'), 'max3-u32');
    t.notOk(await page.isChecked('#resume'));
    t.ok(await page.getByText('llc may then compile it wrongly').isVisible());
  });
});
