import t from 'tap';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { LinearForms, termsKey } from '../../../dist/core/analysis/linear.js';
import { slice } from '../../../dist/core/semantics/operation.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { Dice } from '../../../tools/fuzz/dice.js';
import { casesFor, functionOf } from '../../helpers/mir.js';

const end = (...names) => `S_ENDPGM 0, ${names.map((name) => `implicit %${name}`)}`;

const products = (high = 'V_MUL_HI_U32_e64 %a, %b', between = '') => `%low:vgpr_32 = V_MUL_LO_U32_e64 %b, %a X
  ${between}
  %high:vgpr_32 = ${high} X
  ${end('low', 'high')}`;
const wide = casesFor(t, 'wide-product');
wide.fires('unsigned', products(), /^(?!.*V_MUL).*V_MAD_U64_U32/s);
wide.fires('signed', products('V_MUL_HI_I32_e64 %a, %b'), /^(?!.*V_MUL).*V_MAD_I64_I32/s);
wide.fires('with the form that gfx11 needs', products(), 'early-clobber', { target: 'gfx1100' });
wide.stays('other factors', products('V_MUL_HI_U32_e64 %a, %c'));
wide.stays('in more lanes', products(undefined, '$exec = S_MOV_B64 -1'));
wide.stays('before gfx9', products(), { target: 'gfx803' });

const matching = ({ bit = 'V_BFE_U32_e64 %a, 3, 1', tested = 8, between = '', less = -1 } = {}) => `
  %picked:vgpr_32 = V_AND_B32_e32 ${tested}, %a X
  %votes:sreg_64 = V_CMP_NE_U32_e64 0, %picked X
  ${between}
  %bit:vgpr_32 = ${bit} X
  %inverse:vgpr_32 = V_ADD_U32_e32 ${less}, %bit X
  %sign:vgpr_32 = V_ASHRREV_I32_e32 31, %inverse X
  %low:vgpr_32 = V_XOR_B32_e32 %votes.sub0, %inverse X
  %high:vgpr_32 = V_XOR_B32_e32 %votes.sub1, %sign X
  ${end('low', 'high')}`;
const mask = casesFor(t, 'bit-mask', { target: 'gfx942' });
mask.fires('a fixed bit', matching(), /^(?!.*V_(AND|ADD|ASHR)).*V_BFE_I32_e64 %a, 3, 1/s);
mask.fires(
  'a bit that a loop steps through',
  `%one:sreg_32 = S_LSHL_B32 1, %s C
  %picked:vgpr_32 = V_AND_B32_e32 %one, %a X
  %clear:sreg_64_xexec = V_CMP_EQ_U32_e64 0, %picked X
  %inverse:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, -1, %clear X
  %low:vgpr_32 = V_XOR_B32_e32 %b, %inverse X
  ${end('low')}`,
  'V_BFE_I32_e64 %a, %s, 1',
);
mask.fires('apart from the test of another bit', matching({ tested: 4 }), 'V_AND_B32_e32 4');
mask.fires('apart from the test of two', matching({ tested: 24 }), 'V_AND_B32_e32 24');
mask.stays('two bits', matching({ bit: 'V_BFE_U32_e64 %a, 3, 2' }));
mask.stays('another sum', matching({ less: -2 }));
mask.stays('in more lanes', matching({ between: '$exec = S_MOV_B64 -1' }));

const searching = (shift = 'V_LSHLREV_B32_e32 2, %a', between = '') => `%front:vgpr_32 = ${shift} X
  ${between}
  %inverted:vgpr_32 = V_NOT_B32_e32 %a X
  %back:vgpr_32 = V_LSHL_ADD_U32_e64 %inverted, 2, %b X
  ${end('front', 'back')}`;
const inverted = casesFor(t, 'inverted-index');
inverted.fires('beside the shifted index', searching(), 'V_XAD_U32_e64 %front, -4, %b');
inverted.stays('beside another shift', searching('V_LSHLREV_B32_e32 3, %a'));
inverted.stays('in more lanes', searching(undefined, '$exec = S_MOV_B64 -1'));

const flat = (name, place, shift = 2) => `%${name}s:vgpr_32 = V_LSHLREV_B32_e32 ${shift}, %a X
  %${name}:vgpr_32 = V_ADD_U32_e32 ${place}, %${name}s X`;
/** The remainder of a signed division by 12, and by 64. */
const byMultiply = (name, place, factor = 0x2aaaaaab, shift = 2) => `${flat(`${name}x`, place, shift)}
  %${name}f:sreg_32 = S_MOV_B32 ${factor}
  %${name}h:vgpr_32 = V_MUL_HI_I32_e64 %${name}x, %${name}f X
  %${name}n:vgpr_32 = V_LSHRREV_B32_e32 31, %${name}h X
  %${name}d:vgpr_32 = V_ASHRREV_I32_e32 1, %${name}h X
  %${name}q:vgpr_32 = V_ADD_U32_e32 %${name}d, %${name}n X
  %${name}m:vgpr_32 = V_MUL_LO_U32_e64 %${name}q, 12 X
  %${name}:vgpr_32 = V_SUB_U32_e32 %${name}x, %${name}m X`;
const byShift = (name, place) => `${flat(`${name}x`, place)}
  %${name}n:vgpr_32 = V_ASHRREV_I32_e32 31, %${name}x X
  %${name}b:vgpr_32 = V_LSHRREV_B32_e32 26, %${name}n X
  %${name}u:vgpr_32 = V_ADD_U32_e32 %${name}x, %${name}b X
  %${name}m:vgpr_32 = V_AND_B32_e32 -64, %${name}u X
  %${name}:vgpr_32 = V_SUB_U32_e32 %${name}x, %${name}m X`;
const load = (index, base = '%base', offset = 0) => `%${index}t:vgpr_32 = V_ASHRREV_I32_e32 31, %${index} X
  %${index}w:vreg_64_align2 = REG_SEQUENCE %${index}, %subreg.sub0, %${index}t, %subreg.sub1
  %${index}p:vreg_64_align2 = V_LSHL_ADD_U64_e64 %${index}w, 2, ${base} X
  %${index}v:vgpr_32 = GLOBAL_LOAD_DWORD %${index}p, ${offset}, 0 X :: (load (s32), addrspace 1)`;
const two = (index, first, second, ...rest) =>
  [index('i', first, ...rest), load('i'), index('j', second, ...rest), load('j'), end('iv', 'jv')].join('\n');
const guarded = (first) => `%p:sreg_64 = V_CMP_LT_U32_e64 %b, %c X
  %q:sreg_64 = V_CMP_GT_U32_e64 %b, %c X
  %saved:sreg_64 = SI_IF %p, %bb.2 CF
  bb.1:
  ${first}
  bb.2:
  %x:vgpr_32 = PHI %b, %bb.0, %iv, %bb.1
  SI_END_CF %saved CF
  %again:sreg_64 = SI_IF %q, %bb.4 CF
  bb.3:
  ${flat('j', 1)}
  ${load('j')}
  bb.4:
  %y:vgpr_32 = PHI %b, %bb.2, %jv, %bb.3
  SI_END_CF %again CF
  ${end('x', 'y')}`;

const address = casesFor(t, 'neighbour-address', { target: 'gfx942', passes: ['isel-offset-fold'] });
address.fires('within an aligned group', two(flat, 0, 3), 'DWORD %ip, 12,');
address.fires('backwards', two(flat, 7, 5), 'DWORD %ip, -8,');
address.fires('behind a division', two(byMultiply, 1, 3), 'DWORD %ip, 8,');
const unsigned = (factor) => (name, place) =>
  byMultiply(name, place, factor)
    .replace('HI_I32', 'HI_U32')
    .replace('ASHRREV_I32_e32 1', 'LSHRREV_B32_e32 3')
    .replace(/V_LSHRREV_B32_e32 31, %\w+/, 'V_MOV_B32_e32 0');
address.fires('behind an unsigned division, the first too', two(unsigned(0xaaaaaaab | 0), 0, 3), 'DWORD %ip, 12,');
address.stays('for a factor that divides only small words', two(unsigned(0xaaaaaaac | 0), 0, 3));
address.fires('behind a division by a power of two', two(byShift, 1, 2), 'DWORD %ip, 4,');
address.fires(
  'in a range that cannot wrap',
  two(
    (name, place) =>
      `%${name}s:vgpr_32 = V_ASHRREV_I32_e32 1, %a X\n%${name}:vgpr_32 = V_ADD_U32_e32 ${place}, %${name}s X`,
    -9,
    100,
  ),
  'DWORD %ip, 436,',
);
address.fires('behind guards', guarded(`${flat('i', 0)}\n${load('i')}`), /%ip:.*SI_IF %p.*DWORD %ip, 4,/s);
address.stays('where the index may wrap', two(flat, 3, 4));
address.stays('for the first of a row, which may be negative', two(byMultiply, 0, 1));
address.stays('the same with a power of two', two(byShift, 0, 1));
address.stays('for a group that a row may end in', two(byMultiply, 1, 7, undefined, 3));
address.stays('for a factor that is no divisor', two(byMultiply, 1, 3, 0x2aaaaaff));
address.stays('beyond the offset field', two(flat, 0, 1024, 11));
address.stays(
  'with another base',
  `%other:sreg_64 = S_NOT_B64 %base C\n${two(flat, 0, 1).replace('2, %base', '2, %other')}`,
);
address.stays(
  'where the first address has another use for its carry',
  guarded(`%is:vgpr_32 = V_LSHLREV_B32_e32 2, %a X
  %i:vgpr_32, %carry:sreg_64_xexec = V_ADD_CO_U32_e64 2, %is, 0 X
  S_NOP 0, implicit %carry
  ${load('i')}`),
);

const buffered = (
  first,
  second,
  between = '',
) => `%d:sgpr_128 = REG_SEQUENCE %base, %subreg.sub0_sub1, %base, %subreg.sub2_sub3
  ${byShift('i', first)}
  ${between}
  ${byShift('j', second)}
  %p:sreg_64_xexec = V_CMP_LT_U32_e64 %b, %c X
  %chosen:vgpr_32 = V_CNDMASK_B32_e64 0, -1, 0, %j, %p X
  %iv:vgpr_32 = BUFFER_LOAD_UBYTE_OFFEN %i, %d, 0, 0, 0, 0 X :: (load (s8), addrspace 8)
  %jv:vgpr_32 = BUFFER_LOAD_UBYTE_OFFEN %chosen, %d, 0, 0, 0, 0 X :: (load (s8), addrspace 8)
  ${end('iv', 'jv')}`;
const offset = casesFor(t, 'neighbour-offset', { passes: ['isel-offset-fold'] });
offset.fires('behind a division and a choice', buffered(1, 3), /%j:vgpr_32 = V_ADD_U32\w+ (2, %i|%i, 2)/);
offset.stays('for the first of a row', buffered(0, 3));
offset.stays('in more lanes', buffered(1, 3, '$exec = S_MOV_B64 -1'));

const tiled = ({ step = 10, mask = 1023, join = 'V_ADD_U32_e32', more = 0, far = 0 } = {}) => `
  %tile:sreg_32 = S_LSHL_B32 %s, ${step} C
  %other:sreg_64 = S_NOT_B64 %base C
  %own:vgpr_32 = V_AND_B32_e32 ${mask}, %a X
  %sum:vgpr_32 = ${join} %tile, %own X
  %i:vgpr_32 = V_ADD_U32_e32 ${more}, %sum X
  %sign:vgpr_32 = V_ASHRREV_I32_e32 31, %i X
  %wide:vreg_64 = REG_SEQUENCE %i, %subreg.sub0, %sign, %subreg.sub1
  %bytes:vreg_64 = V_LSHLREV_B64_e64 2, %wide X
  ${['base', 'other']
    .map(
      (name) => `%${name}l:vgpr_32, %${name}c:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 %${name}.sub0, %bytes.sub0, 0 X
  %${name}h:vgpr_32, %${name}d:sreg_32_xm0_xexec = V_ADDC_U32_e64 %${name}.sub1, %bytes.sub1, %${name}c, 0 X
  %${name}m:vgpr_32, %${name}e:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 ${-far}, %${name}l, 0 X
  %${name}n:vgpr_32, %${name}f:sreg_32_xm0_xexec = V_ADDC_U32_e64 ${far ? -1 : 0}, %${name}h, %${name}e, 0 X
  %${name}p:vreg_64 = REG_SEQUENCE %${name}m, %subreg.sub0, %${name}n, %subreg.sub1
  %${name}v:vgpr_32 = GLOBAL_LOAD_DWORD %${name}p, 0, 0 X`,
    )
    .join('\n')}
  ${end('basev', 'otherv')}`;
const tile = casesFor(t, 'scalar-base', { target: 'gfx1100', passes: ['isel-offset-fold'] });
tile.fires('a signed index into a tile, for two arrays', tiled(), /^(?!.*(V_ASHR|S_ASHR.*S_ASHR)).*_SADDR.*_SADDR/s);
tile.fires('joined by or', tiled({ join: 'V_OR_B32_e32' }), '_SADDR');
tile.fires('with a constant inside the tile', tiled({ mask: 511, more: 512 }), /_SADDR %\w+, %\w+, 2048/);
tile.fires('with a constant for each base', tiled({ far: 65536 }), /(S_ADD_U32 [^\n]*-6\d{4}.*){2}/s);
tile.stays('an index that may leave its tile', tiled({ step: 9 }));
tile.stays('a constant that may', tiled({ more: 1 }));
tile.stays('a negative constant', tiled({ more: -1, mask: 511 }));
tile.stays('an offset that may not fit a word', tiled({ step: 31, mask: 2 ** 31 - 1 }));

t.test('words with the same terms differ by their constants', async (t) => {
  const dice = new Dice(1);
  const high = (x, k) => Number((BigInt(x) * BigInt(k)) >> 32n);
  const steps = {
    V_ADD_U32_e32: [[1, 2, 3, -1, 64], (x, k) => x + k],
    V_OR_B32_e32: [[1, 3], (x, k) => x | k],
    V_AND_B32_e32: [[-64, -4, 0xfffff8, 7], (x, k) => x & k],
    V_LSHLREV_B32_e32: [[1, 2, 6], (x, k) => x << k],
    V_ASHRREV_I32_e32: [[1, 2, 7, 31], (x, k) => x >> k],
    V_LSHRREV_B32_e32: [[1, 2, 7, 26, 30, 31], (x, k) => x >>> k],
    V_MUL_I32_I24_e32: [[12, 768, -3], (x, k) => Math.imul((x << 8) >> 8, k)],
    V_MUL_U32_U24_e32: [[12, 768], (x, k) => Math.imul(x & 0xffffff, k)],
    V_MUL_HI_I32_e64: [[0x2aaaaaab, 0x2aaaaaaa, 0x66666667, 0x55555556, 0x40000001], high],
    V_MUL_HI_U32_e64: [[0xaaaaaaab, 0x2aaaaaab, 0x5397829d, 0xcccccccd], (x, k) => high(x >>> 0, k)],
  };
  const inputs = [0, 1, 3, 192, 2 ** 29, 2 ** 29 - 1, 3 * 2 ** 27, 2 ** 22].flatMap((x) => [x, -x, -3 * x, 15 * x]);
  let alike = 0;
  for (let round = 0; round < 400; round++) {
    const recipe = Array.from({ length: 6 }, (_, index) => {
      const name = dice.pick([...Object.keys(steps), 'V_SUB_U32_e32', 'SUM']);
      return {
        name,
        from: dice.oneIn(3) ? dice.below(index + 1) : index,
        k: dice.pick(steps[name]?.[0] ?? [dice.below(index + 1)]),
      };
    });
    const words = new Map();
    const lines = [0, 1, 2, 3, 4].flatMap((place) => {
      const at = (index) => `v${place}_${index}`;
      words.set(
        at(0),
        inputs.map((x) => ((x << 2) + place) | 0),
      );
      const rest = recipe.map(({ name, from, k }, index) => {
        const apply = (x, lane) => steps[name]?.[1](x, k) ?? words.get(at(k))[lane] + (name === 'SUM' ? x : -x);
        words.set(
          at(index + 1),
          words.get(at(from)).map((x, lane) => apply(x, lane) | 0),
        );
        return `%${at(index + 1)}:vgpr_32 = ${name.replace('SUM', 'V_ADD_U32_e32')} ${steps[name] ? k : `%${at(k)}`}, %${at(from)} X`;
      });
      return [flat(at(0), place), ...rest];
    });
    const code = functionOf(`${lines.join('\n')}\nS_ENDPGM 0`);
    const analysis = new Analysis(readForComparison({ format: 'mir-text', target: 'gfx1030', code })[0]);
    const [forms, seen] = [new LinearForms(analysis), new Map()];
    for (const maker of analysis.filter((each) => words.has(each.result()?.name))) {
      const sum = forms.of(slice(maker.result(), 0, 32), analysis.at(maker));
      const terms = String(words.get(maker.result().name).map((word) => (word - sum.constant) | 0));
      alike += seen.has(termsKey(sum));
      if ((seen.get(termsKey(sum)) ?? terms) !== terms) t.fail(`%${maker.result().name} in\n${code}`);
      seen.set(termsKey(sum), terms);
    }
  }
  t.ok(alike > 4000, `${alike} words were found alike`);
});
