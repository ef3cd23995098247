/** `gcnopt verify` on listings, and `--verify` in a compilation. */
import { join } from 'node:path';
import t from 'tap';
import { mix, pick } from '../../../dist/check/machine/random.js';
import { InputError } from '../../../dist/support/errors.js';
import { judgeUnit } from '../../../dist/toolchain/fallback/fallback.js';
import { gcnopt } from '../../helpers/programs.js';
import { kernel, LOAD, STORE, verdictOf } from './listings.js';

const PLAIN = kernel(`${LOAD}v_add_u32 v1, v1, v1\nv_add_u32 v1, s8, v1${STORE}`);
const fused = (count) => PLAIN.replace(/v_add_u32.*\n.*/, `v_lshl_add_u32 v1, v1, ${count}, s8`);

t.test('the command', async (t) => {
  const folder = t.testdir({
    'plain.s': PLAIN,
    'right.s': `\ufeff${fused(1).replaceAll('\n', '\r\n')}`,
    'wrong.s': fused(2),
    'unknown.s': fused('nonsense'),
    'broken.s': PLAIN.replace('.args:', '.args: ['),
    'other.mir': '---\nname: k\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n',
  });
  const verify = (after, ...flags) => gcnopt(['verify', join(folder, 'plain.s'), join(folder, after), ...flags]);
  t.match(verify('right.s'), {
    status: 0,
    stdout: /^k: equal: .*\n.*synthetic inputs: instructions 20 -> 18, valu 8 -> 6/,
  });
  t.match(verify('wrong.s'), { status: 1, stdout: /^k: different: global .*\n {2}group size = / });
  t.match(verify('unknown.s'), { status: 2, stdout: /^k: inconclusive: line 10 .*"nonsense" is no operand/ });
  t.match(verify('broken.s').stderr, /broken\.s.*metadata/);
  t.match(verify('other.mir', '-t', 'gfx900').stderr, /only be compared with assembly/);
});

t.test("a compilation keeps the compiler's code if ours gives other results", async (t) => {
  const judged = (ours, policy) =>
    judgeUnit(
      { cpu: 'gfx900', results: new Map(), failures: [], assemble: async (left) => (left === 'all' ? PLAIN : ours) },
      policy,
    );
  t.has(await judged(fused(2), {}), { compiled: { kept: { isOurs: true } } }, 'the judge alone sees only a gain');
  for (const fallback of [true, false])
    t.match(await judged(fused(2), { fallback, verify: true }), {
      leftAlone: 'all',
      compiled: { outcome: 'failed', reason: /^the final code of k gives different results/, kept: { isOurs: false } },
    });
  t.has((await judged(fused(1), { verify: true })).compiled.functions, [
    { verification: { verdict: 'equal' }, before: { executed: 20 }, after: { executed: 18, executedValu: 6 } },
  ]);
});

t.test('code that took a float liberty must be exact without it, and close with it', async (t) => {
  const computing = (lines) => kernel(`${LOAD}v_cvt_f32_u32 v1, v1\n${lines}${STORE}`);
  const plain = computing('v_mul_f32 v2, 0x3dcccccd, v1\nv_add_f32 v1, v2, v1\ns_nop 0');
  const exact = plain.replace('s_nop 0', '');
  const relaxed = computing('v_fmac_f32 v1, 0x3dcccccd, v1');
  const wrong = computing('v_fmac_f32 v1, 0x3dd00000, v1');
  const outcome = async (ours, withoutLiberties) => {
    const assemble = async (left) => (left === 'all' ? plain : ours);
    const unit = { cpu: 'gfx900', results: new Map(), failures: [], assemble, assembleExact: () => withoutLiberties };
    return (await judgeUnit(unit, { verify: true })).compiled.outcome;
  };
  t.equal(await outcome(relaxed, exact), 'optimized');
  t.equal(await outcome(relaxed, undefined), 'failed', 'with no liberty taken, a rounding counts');
  t.equal(await outcome(relaxed, `${relaxed}\n`), 'failed', 'and so it does in the exact code');
  t.equal(await outcome(wrong, exact), 'failed');

  const folder = t.testdir({ plain, relaxed, wrong });
  const status = (after, ...flags) => gcnopt(['verify', join(folder, 'plain'), join(folder, after), ...flags]).status;
  t.same([status('relaxed'), status('relaxed', '--tolerant'), status('wrong', '--tolerant')], [1, 0, 1]);
});

t.test('a damaged listing gets a verdict or a clear error', async (t) => {
  const pieces = [
    '',
    '[',
    ')',
    ',',
    '-',
    '|',
    ' :: ',
    'v999',
    's[9:2]',
    'constructor',
    '1e999',
    '@rel32@lo',
    '"',
    '0x',
    'v[0:200]',
    'off',
    '\n',
  ];
  const words = PLAIN.split(/(?<=\s)/);
  const outcomes = new Set();
  for (let seed = 0; seed < 300; seed++) {
    const at = mix(seed, 1) % words.length;
    const damaged = words.with(at, pick([...pieces, ...words.slice(6, 30)], mix(seed, 2)) + words[at].at(-1)).join('');
    try {
      outcomes.add(verdictOf(...(seed % 2 ? [PLAIN, damaged] : [damaged, PLAIN])).verdict);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      outcomes.add('error');
    }
  }
  t.same([...outcomes].sort(), ['different', 'equal', 'error', 'inconclusive']);
});
