import fc from 'fast-check';
import t from 'tap';
import { editsBetween } from '../../../dist/toolchain/daemon/edits.js';
import { LINE_KINDS } from '../../../dist/toolchain/daemon/messages.js';

const textOf = (blocks) =>
  `---\nname: f\nbody: |\n${blocks.map((lines, number) => `  bb.${number}:\n${lines.map((line) => `    ${line}\n`).join('')}`).join('')}...\n`;

const marked = (text, origin) => `${text}, debug-location !${origin}`;

t.test('the edits lead from what was sent to the answer, and keep each untouched instruction once', async (t) => {
  const sent = Array.from({ length: 8 }, (_, index) => `S_NOP ${index % 3}`);
  const line = fc.record({ origin: fc.nat(7), text: fc.option(fc.constantFrom('S_NOP 1', 'S_SLEEP 2')) });
  const holds = (blocks) => {
    const answer = blocks.map((lines) => lines.map(({ origin, text }) => marked(text ?? sent[origin], origin)));
    const edits = editsBetween(textOf([sent.map(marked)]), textOf(answer));
    if (!edits) return textOf(answer) === textOf([sent.map(marked)]);
    const kept = [];
    const rebuilt = edits.map(({ added, origins, kinds }) => {
      const texts = added.split('\n');
      return origins.map((origin, index) => {
        if (kinds[index] & LINE_KINDS.added) return marked(texts.shift(), origin);
        kept.push(marked(sent[origin], origin));
        return kept.at(-1);
      });
    });
    const untouched = sent.map(marked).filter((text) => answer.flat().includes(text));
    return textOf(rebuilt) === textOf(answer) && kept.sort().join() === untouched.sort().join();
  };
  t.doesNotThrow(() => fc.assert(fc.property(fc.array(fc.array(line), { minLength: 1 }), holds), { seed: 1 }));
});

t.test('what is no change', async (t) => {
  const sent = textOf([[marked('S_CBRANCH_VCCZ %bb.0, implicit $vcc_lo', 0)]]);
  t.equal(editsBetween(sent, sent.replace('$vcc_lo', '$vcc')), undefined, 'the other spelling of VCC');
  t.equal(editsBetween(sent, sent.replace('body', 'alignment: 1\nbody')), undefined, 'the header');
});

t.test('what is no answer', async (t) => {
  const sent = textOf([[marked('S_ENDPGM 0', 0)]]);
  t.throws(() => editsBetween(sent, sent.replace('name: f', 'name: g')), /not for this function/);
  t.throws(() => editsBetween(sent, sent.slice(0, -10)), /cut short/);
  t.throws(() => editsBetween(sent, sent.replace('...', '  bb.0:\n...')), /a block twice/);
  t.throws(() => editsBetween(sent, sent.replace('bb.0:', 'hello')), /in place of a block/);
});
