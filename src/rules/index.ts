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
import type { Rewrite, Rule } from './rule.js';
import { SELECT_RULES } from './selects.js';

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
];

export const REWRITES: readonly Rewrite[] = [...RULES, ...Object.values(PROCEDURES)];
