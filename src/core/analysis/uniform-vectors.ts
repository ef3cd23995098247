/** Words in VGPRs that are the same in every active lane, as those computed from scalars alone are. */
import { UNDEF } from '../ir/flags.js';
import type { Instruction, Value, VirtualOperand } from '../ir/graph.js';
import { blockNumber } from '../ir/operand.js';
import { decode } from '../isa/decode.js';
import { type Expression, slice } from '../semantics/operation.js';
import { isLaneMask, resolve } from './resolve.js';
import type { Survey } from './survey.js';
import { Viewer } from './view.js';

const MOST_VISITS = 400;

/** Every source that is reached must be uniform, so a cycle through a PHI may be taken to be. */
class Search {
  private readonly visited = new Map<Value, Set<number>>();
  private visits = 0;

  constructor(private readonly survey: Survey) {}

  holds(expression: Expression, viewer: Viewer): boolean {
    if (expression.kind === 'node')
      return !expression.operation.usesLane && expression.args.every((arg) => this.holds(arg, viewer));
    if (expression.kind !== 'slice') return expression.kind === 'constant';
    const { value, offset, bits } = expression;
    const isMask = bits === 1 && isLaneMask(value);
    if (!isMask && (value.bank === 'sgpr' || value.bank === 'scc')) return true;
    const { definition } = value;
    // Lanes that have left a loop hold the values of different trips.
    if (!definition || definition.isOpaque || !viewer.sees(definition) || ++this.visits > MOST_VISITS) return false;
    const places = this.visited.get(value) ?? new Set();
    const place = 1024 * offset + bits;
    if (places.has(place)) return true;
    this.visited.set(value, places.add(place));

    const inner = new Viewer(this.survey, definition);
    const { role, moved } = decode(definition);
    if (isMask) {
      const test = inner.expand(slice(value, offset, bits));
      return test !== undefined && this.holds(test, inner);
    }
    if (definition.opcode.isPhi) return this.isUniformPhi(definition, offset, bits, inner);
    if (role === 'tuple' || moved > 0 || isSharedLoad(definition)) return this.hasUniformSources(definition, inner);
    const view = definition.result() === value ? inner.view(definition, 0) : undefined;
    // A 16-bit result says nothing of the upper half of its register.
    return view !== undefined && offset + bits <= view.bits && this.holds(view, inner);
  }

  private isUniformPart(source: VirtualOperand, offset: number, bits: number, viewer: Viewer): boolean {
    if (source.flags & UNDEF) return false;
    for (let start = offset; start < offset + bits; start += 32)
      if (!this.holds(resolve(source.value, source.offset + start, Math.min(bits, 32), viewer), viewer)) return false;
    return true;
  }

  private hasUniformSources({ operands, defCount, explicitCount }: Instruction, viewer: Viewer): boolean {
    return operands.slice(defCount, explicitCount).every((source) => {
      if (source.kind === 'virtual') return this.isUniformPart(source, 0, source.bits, viewer);
      return source.kind !== 'physical' || source.isScalar;
    });
  }

  /** All its lanes must have come by one edge. */
  private isUniformPhi(phi: Instruction, offset: number, bits: number, viewer: Viewer): boolean {
    for (let source = phi.firstRegister?.nextRegister; source; source = source.nextRegister) {
      const from = this.survey.blocksByNumber.get(blockNumber(phi.operandAt(source.position + 1)));
      const end = from?.firstTerminator ?? from?.last;
      if (!end || !viewer.sees(end)) return false;
      if (!this.isUniformPart(source, offset, bits, new Viewer(this.survey, end))) return false;
    }
    return true;
  }
}

/** Scratch memory gives each lane its own word, and a flat address or a buffer may lead there. */
function isSharedLoad(instruction: Instruction): boolean {
  const { access, memory } = decode(instruction);
  const isShared = access?.family === 'global' || access?.family === 'lds';
  return isShared && access.kind === 'load' && access.half === undefined && memory.isPlain;
}

/** Unlike `isUniform`, this looks behind VGPRs, and so says nothing of what the scalar unit could compute. */
export const isSameInAllLanes = (expression: Expression, viewer: Viewer): boolean =>
  new Search(viewer.survey).holds(expression, viewer);
