/** The arithmetic of indices, and of masks of lanes. */

import * as i from '../../core/semantics/integer.js';
import type { Expression, Node } from '../../core/semantics/operation.js';
import { type Guard, onSelected, provably, rules, variables, vectorResult } from '../match/rule.js';

const [a, b, c, d, e, f, g, K] = variables(32, 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'K');

const isWholeBytes = provably(i.eq(i.and(K, 0xff), 0));
const isSigned24 = (value: Expression): Guard => provably(i.ult(i.add(value, 0x800000), 0x1000000));
const agrees = (x: Expression, y: Expression): Node => i.not(i.xor(x, y));

export const INDEX_RULES = [
  ...rules(
    'A factor that is a multiple of 256 shifts the top byte of the other out, so a 24-bit multiply will do.',
    {
      'mul-bytes-to-i24': [i.mul(a, K), i.smul24(a, K), isSigned24(K)],
      'sub-mul-bytes': [
        i.sub(c, i.umul24(a, K)),
        i.add(i.smul24(a, i.sub(0, K)), c),
        isSigned24(i.sub(0, K)),
        provably(i.ult(K, 0x1000000)),
      ],
    },
    onSelected,
    vectorResult,
    isWholeBytes,
  ),
  ...rules(
    'One instruction gathers three differences, where each agreement takes one of its own.',
    {
      'all-agree': [
        i.and(i.and(i.and(a, agrees(b, c)), agrees(d, e)), agrees(f, g)),
        i.bfi(i.or(i.or(i.xor(b, c), i.xor(d, e)), i.xor(f, g)), 0, a),
      ],
      'more-agree': [
        i.and(i.and(i.bfi(b, 0, a), agrees(d, e)), agrees(f, g)),
        i.bfi(i.or(i.or(b, i.xor(d, e)), i.xor(f, g)), 0, a),
      ],
    },
    onSelected,
    vectorResult,
  ),
];
