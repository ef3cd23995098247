/** Small hand-written functions, optimized and checked. */
import { listRules, optimize } from '../../dist/index.js';
import { reprint } from './llc.js';
import { findProgram, needs } from './programs.js';

const INPUTS = `liveins: $vgpr0, $vgpr1, $vgpr2, $sgpr0_sgpr1, $sgpr2, $sgpr3
    %a:vgpr_32 = COPY $vgpr0
    %b:vgpr_32 = COPY $vgpr1
    %c:vgpr_32 = COPY $vgpr2
    %base:sgpr_64 = COPY $sgpr0_sgpr1
    %s:sreg_32 = COPY $sgpr2
    %t:sreg_32 = COPY $sgpr3`;

/**
 * A function with the inputs %a, %b and %c in VGPRs and %base, %s and %t in SGPRs. A line's last word may be
 * X for its implicit EXEC read, F for the mode and EXEC, C for a dead SCC, or CF for what control flow writes.
 */
export function functionOf(body, header = '') {
  const endings = {
    X: 'implicit $exec',
    F: 'implicit $mode, implicit $exec',
    C: 'implicit-def dead $scc',
    CF: 'implicit-def $exec, implicit-def dead $scc, implicit $exec',
  };
  const lines = body
    .trim()
    .split('\n')
    .map((line) => line.trim().replace(/ (X|F|C|CF)( ::.*)?$/, (_, key, memory = '') => `, ${endings[key]}${memory}`));
  const indented = lines.map((line) => (line.startsWith('bb.') ? `  ${line}` : `    ${line}`));
  return `---\nname: f\ntracksRegLiveness: true\n${header}body: |\n  bb.0:\n    ${INPUTS}\n${indented.join('\n')}\n...\n`;
}

const hasLlc = Boolean(findProgram('llc-22'));
if (needs('llc-22').skip) console.log("# llc-22 is missing, so its verifier's checks are skipped");

export const firedRules = ({ stats }) => stats.passes.flatMap(({ rules }) => Object.keys(rules));

/** Optimizes, and insists that the interpreter and llc's verifier find nothing wrong. */
export function checked(t, code, target, options = {}) {
  const result = optimize({ format: 'mir-text', code, target, verify: true, ...options });
  t.same(
    result.diagnostics.filter(({ severity }) => severity === 'warning'),
    [],
    'no warning',
  );
  if (hasLlc)
    t.doesNotThrow(
      () => reprint(result.code, target, options.features ? [`-mattr=${options.features}`] : []),
      'llc accepts it',
    );
  return result;
}

/** Declares cases for one rewrite: `fires` must match afterwards, and `stays` must be left alone by it. */
export function casesFor(t, rule, defaults = {}) {
  if (!listRules().rules.some(({ name }) => name === rule)) throw new Error(`There is no rule ${rule}.`);
  const run = (name, body, { target = 'gfx900', header, ...options }, check) =>
    t.test(`${rule}: ${name}`, async (t) => check(t, checked(t, functionOf(body, header), target, options)));
  return {
    fires: (name, body, pattern, options = {}) =>
      run(name, body, { ...defaults, ...options }, (t, result) => {
        t.ok(firedRules(result).includes(rule), 'it fires');
        t.match(result.code, pattern);
        t.equal(result.verification[0].verdict, 'equal');
      }),
    stays: (name, body, options = {}) =>
      run(`not ${name}`, body, { ...defaults, ...options }, (t, result) =>
        t.notOk(firedRules(result).includes(rule), 'it does not fire'),
      ),
  };
}
