import type { Rewrite, Rule } from '../match/rule.js';
import { ADDRESS_ARITHMETIC_RULES } from './address-arithmetic.js';
import { BOOLEAN_RULES } from './booleans.js';
import { CLASS_RULES } from './classes.js';
import { COMPARISON_RULES } from './comparisons.js';
import { EXPANSIONS } from './expansions.js';
import { FUSION_RULES } from './fusions.js';
import { GLOBAL_OFFSET_RULES } from './global-offsets.js';
import { MIN_MAX_RULES } from './min-max.js';
import { PROCEDURES } from './procedures.js';
import { REGBANK_RULES } from './regbank.js';
import { SELECT_RULES } from './selects.js';

/** The engine reads these fields for every match, which is quick only if all rules have them in one order. */
const inOneLayout = ({ name, pass, why, from, to, when = [], shortensChain = false }: Rule): Rule => ({
  name,
  pass,
  why,
  from,
  to,
  when,
  shortensChain,
});

/** Within a pass, the first rule that applies to an instruction wins. */
export const RULES: readonly Rule[] = [
  ...CLASS_RULES,
  ...BOOLEAN_RULES,
  ...REGBANK_RULES,
  ...MIN_MAX_RULES,
  ...GLOBAL_OFFSET_RULES,
  ...ADDRESS_ARITHMETIC_RULES,
  ...SELECT_RULES,
  ...COMPARISON_RULES,
  ...FUSION_RULES,
  ...EXPANSIONS,
].map(inOneLayout);

export const REWRITES: readonly Rewrite[] = [...RULES, ...Object.values(PROCEDURES)];
