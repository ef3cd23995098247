import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { stop } from '../../helpers/llc.js';
import { needs, ROOT } from '../../helpers/programs.js';
import { CALLER_FIRST } from './kernels.js';

const EXAMPLE = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
const send = (code, request) => optimize({ target: 'gfx900', format: 'mir-text', code, passes: [], ...request });

/** The places, at the end and in the middle of each line, at which the text can be cut without an error. */
function acceptedCuts(mir, request) {
  const ends = Array.from(mir.matchAll(/\n/g), ({ index }) => [index - 3, index + 1]).flat();
  return ends.filter((end) => {
    try {
      send(mir.slice(0, end), request);
      return true;
    } catch (error) {
      if (error.name !== 'InputError') throw error;
      return false;
    }
  });
}

t.test('MIR that is cut off is an error', async (t) => {
  const codeEnd = EXAMPLE.lastIndexOf('S_ENDPGM 0');
  t.same(
    acceptedCuts(EXAMPLE).filter((end) => end < codeEnd),
    [],
  );
  const irEnd = EXAMPLE.indexOf('\n---\n');
  t.same(acceptedCuts(EXAMPLE.slice(0, irEnd + 5), { resume: false }), [], 'inside the IR, for every caller');
  t.throws(() => send(EXAMPLE.slice(0, irEnd - 50)), { code: 'invalid-mir', message: /cut off/ });
});

t.test('so is a module that is cut off between two functions', needs('llc-22'), async (t) => {
  const mir = stop(CALLER_FIRST, 'gfx900', 'late');
  t.throws(() => send(mir.slice(0, mir.lastIndexOf('---\n'))), { message: /"caller".*no MIR.*cut off/ });
  t.same(
    acceptedCuts(mir).filter((end) => end < mir.lastIndexOf('S_ENDPGM 0')),
    [],
  );
});

t.test('a module that defines no function is whole', needs('llc-22'), async (t) => {
  const mir = stop('@count = addrspace(1) global i32 1', 'gfx900', 'late');
  t.equal(send(mir).code, mir);
});

t.test('a tab may indent YAML, as in llc', async (t) => {
  const tabbed = EXAMPLE.replace(/^machineFunctionInfo:\n( .*\n)+|^registers:\n( .*\n)+/gm, (section) =>
    section.replace(/^( {2})+/gm, (indent) => '\t'.repeat(indent.length / 2)),
  );
  t.not(tabbed, EXAMPLE);
  t.same(send(tabbed, { emit: 'mir' }).code, send(EXAMPLE, { emit: 'mir' }).code);
});

t.test('a Markdown fence is named', async (t) => {
  t.throws(() => send(`\`\`\`yaml\n${EXAMPLE}\`\`\`\n`), { message: /Markdown fence/ });
});
