/** Z3, asked one question at a time. */
import { init, killThreads, Z3_error_code, Z3_lbool } from 'z3-solver';
import { type Bits, bitsOf } from '../../dist/core/semantics/bits.js';
import type { Term } from '../../dist/core/semantics/term.js';
import { formulaOf } from './smt.js';

export type Answer = { kind: 'never' } | { kind: 'unknown' } | { kind: 'example'; inputs: Bits[] };

export interface Solver {
  /** Looks for inputs that make a 1-bit term true. */
  satisfy(term: Term): Promise<Answer>;
  close(): Promise<void>;
}

/** A limit in Z3's own units of work, so that every machine gives the same answers. The time limit is a backstop. */
const WORK_LIMIT = 20_000_000;

export async function startSolver(timeLimitMs: number, workLimit = WORK_LIMIT): Promise<Solver> {
  const { Z3, em } = await init();
  Z3.global_param_set('rlimit', String(workLimit));
  Z3.global_param_set('timeout', String(timeLimitMs));
  const answers = new Map<string, Answer>();

  async function ask(text: string, inputs: ReadonlyMap<number, number>): Promise<Answer> {
    const config = Z3.mk_config();
    const context = Z3.mk_context(config);
    Z3.del_config(config);
    try {
      const solver = Z3.mk_solver(context);
      Z3.solver_from_string(context, solver, text);
      if (Z3.get_error_code(context) !== Z3_error_code.Z3_OK)
        throw new Error(Z3.get_error_msg(context, Z3.get_error_code(context)));
      const verdict = await Z3.solver_check(context, solver);
      if (verdict !== Z3_lbool.Z3_L_TRUE) return { kind: verdict === Z3_lbool.Z3_L_FALSE ? 'never' : 'unknown' };
      // Printing the whole model, with its functions, can take far longer than finding it.
      const model = Z3.solver_get_model(context, solver);
      Z3.model_inc_ref(context, model);
      const values: Bits[] = [];
      for (const [position, bits] of inputs) {
        const input = Z3.mk_const(
          context,
          Z3.mk_string_symbol(context, `input${position}`),
          Z3.mk_bv_sort(context, bits),
        );
        const value = Z3.model_eval(context, model, input, true);
        values[position] = bitsOf(value ? BigInt(Z3.get_numeral_string(context, value)) : 0, bits);
      }
      Z3.model_dec_ref(context, model);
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
