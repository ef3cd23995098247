/** The optimizer as a library. It runs on the calling thread and needs neither a server nor LLVM. */
import type { Format, OptimizeRequest, OptimizeResult } from './optimizer/contract.js';
import { runOptimizer } from './optimizer/optimize.js';
import { validateRequest } from './optimizer/validate.js';

export { toDot } from './formats/dag/graphviz.js';
export type { DagJson } from './formats/dag/schema.js';
export type { MirJson } from './formats/mir-json/schema.js';
export type { Statistics } from './opt/passes/statistics.js';
export { listPasses, listRules, listTargets } from './optimizer/catalog.js';
export type {
  Format,
  FunctionTrace,
  OptimizeOptions,
  OptimizeRequest,
  OptimizeResult,
  Remark,
  Verification,
} from './optimizer/contract.js';
export { type Diagnostic, InputError, type InputErrorCode, type Place } from './support/errors.js';

type AnswerFormat<Request extends OptimizeRequest> = Request extends { emit: infer Emit extends Format }
  ? Emit
  : 'emit' extends keyof Request
    ? Format
    : Request['format'] extends 'mir-text'
      ? 'mir-text'
      : 'mir';

/** Takes what `POST /v1/optimize` takes and gives what it gives. Throws an `InputError` for bad input. */
export function optimize<const Request extends OptimizeRequest>(
  request: Request,
): Extract<OptimizeResult, { format: AnswerFormat<Request> }> {
  return runOptimizer(validateRequest(request)) as Extract<OptimizeResult, { format: AnswerFormat<Request> }>;
}
