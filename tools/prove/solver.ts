/** Z3, asked one question at a time. */
import { init, killThreads } from 'z3-solver';
import { type Bits, bitsOf } from '../../dist/meaning/bits.js';
import type { Term } from '../../dist/meaning/term.js';
import { formulaOf } from './smt.js';

export type Answer = { kind: 'never' } | { kind: 'unknown' } | { kind: 'example'; inputs: Bits[] };

export interface Solver {
  /** Looks for inputs that make a 1-bit term true. */
  satisfy(term: Term): Promise<Answer>;
  close(): Promise<void>;
}

/** A limit in Z3's own units of work, so that every machine gives the same answers. The time limit is a backstop. */
const WORK_LIMIT = 40_000_000;
const TIME_LIMIT_MS = 120_000;

export async function startSolver(): Promise<Solver> {
  const { Z3, em } = await init();
  const answers = new Map<string, Answer>();

  async function ask(text: string, inputs: ReadonlyMap<number, number>): Promise<Answer> {
    const config = Z3.mk_config();
    const context = Z3.mk_context(config);
    Z3.del_config(config);
    try {
      const limits = `(set-option :rlimit ${WORK_LIMIT}) (set-option :timeout ${TIME_LIMIT_MS})`;
      const verdict = (await Z3.eval_smtlib2_string(context, `${limits}\n${text}\n(check-sat)`)).trim();
      if (verdict === 'unsat') return { kind: 'never' };
      if (verdict === 'unknown' || /canceled|resource limit/.test(verdict)) return { kind: 'unknown' };
      if (verdict !== 'sat') throw new Error(`Z3 says: ${verdict}`);
      const values: Bits[] = [];
      for (const [position, bits] of inputs) {
        const [, digits] =
          /#([xb][\da-f]+)/.exec(await Z3.eval_smtlib2_string(context, `(get-value (input${position}))`)) ?? [];
        values[position] = bitsOf(BigInt(`0${digits}`), bits);
      }
      return { kind: 'example', inputs: values };
    } finally {
      Z3.del_context(context);
    }
  }

  return {
    async satisfy(term) {
      const { text, inputs } = formulaOf(term);
      const answer = answers.get(text) ?? (await ask(text, inputs));
      answers.set(text, answer);
      return answer;
    },
    close: () => killThreads(em),
  };
}
