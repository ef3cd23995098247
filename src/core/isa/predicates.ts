/** Comparison predicates, by LLVM's name and by the hardware's. */
import * as f from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import type { Expression, Family, Node } from '../semantics/operation.js';

export interface Predicate {
  /** As in `intpred(ult)` and `floatpred(olt)`. */
  readonly name: string;
  /** As in `V_CMP_LT_U32`. */
  readonly mnemonic: string;
  readonly family: Family;
  readonly isSwapped: boolean;
}

const both = (name: string, mnemonic: string, mirror: string, mirrorMnemonic: string, family: Family): Predicate[] => [
  { name, mnemonic, family, isSwapped: false },
  { name: mirror, mnemonic: mirrorMnemonic, family, isSwapped: true },
];
const symmetric = (name: string, mnemonic: string, family: Family): Predicate => ({
  name,
  mnemonic,
  family,
  isSwapped: false,
});

export const EQUALITY_PREDICATES = [symmetric('eq', 'EQ', i.eq), symmetric('ne', 'NE', i.ne)];
export const UNSIGNED_PREDICATES = [...both('ult', 'LT', 'ugt', 'GT', i.ult), ...both('ule', 'LE', 'uge', 'GE', i.ule)];
export const SIGNED_PREDICATES = [...both('slt', 'LT', 'sgt', 'GT', i.slt), ...both('sle', 'LE', 'sge', 'GE', i.sle)];
export const INTEGER_PREDICATES = [...EQUALITY_PREDICATES, ...UNSIGNED_PREDICATES, ...SIGNED_PREDICATES];

export const FLOAT_PREDICATES = [
  ...both('olt', 'LT', 'ogt', 'GT', f.folt),
  ...both('ole', 'LE', 'oge', 'GE', f.fole),
  ...both('ult', 'NGE', 'ugt', 'NLE', f.fult),
  ...both('ule', 'NGT', 'uge', 'NLT', f.fule),
  symmetric('oeq', 'EQ', f.foeq),
  symmetric('one', 'LG', f.fone),
  symmetric('ord', 'O', f.ford),
  symmetric('uno', 'U', f.funo),
  symmetric('ueq', 'NLG', f.fueq),
  symmetric('une', 'NEQ', f.fune),
];

export const compare =
  ({ family, isSwapped }: Predicate) =>
  (a: Expression, b: Expression): Node =>
    isSwapped ? family(b, a) : family(a, b);
