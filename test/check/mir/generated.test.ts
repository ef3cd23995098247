import t from 'tap';
import { checkBatch, noFindings, TARGETS } from '../../../tools/fuzz/campaign.js';
import { needs } from '../../helpers/programs.js';

const PER_TARGET = 50;

function campaign(t, firstSeed, usesLlc) {
  const findings = noFindings();
  for (const index of TARGETS.keys()) checkBatch(firstSeed + index * PER_TARGET, PER_TARGET, usesLlc, findings);
  t.same(findings.faults, []);
  t.ok(findings.rewrites > findings.programs, `${findings.rewrites} rewrites in ${findings.programs} programs`);
  t.ok(findings.inconclusive < findings.programs / 20);
}

t.test('generated programs keep their meaning', async (t) => campaign(t, 1_000_000, false));
t.test("and pass llc's verifier", needs('llc-22'), async (t) => campaign(t, 2_000_000, true));
