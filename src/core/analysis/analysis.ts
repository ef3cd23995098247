/** All that the passes know about a function: its survey, and the analyses that are built on that. */
import type { MachineFunction } from '../ir/function.js';
import type { Instruction } from '../ir/graph.js';
import { Pressure } from './pressure.js';
import { readsHelperLanes } from './quads.js';
import { Survey } from './survey.js';
import { Viewer } from './view.js';

export class Analysis extends Survey {
  private knownPressure: Pressure | undefined = undefined;

  constructor(fn: MachineFunction) {
    super(fn);
    this.hasHiddenExecChanges ||= this.hasQuadCode && readsHelperLanes(this);
  }

  override refreshControlFlow(): void {
    super.refreshControlFlow();
    this.forgetPressure();
  }

  /** For a pass that comes before those that shorten the code. */
  forgetPressure(): void {
    this.knownPressure = undefined;
  }

  /** Found when first needed. The passes that lengthen live ranges book that in it. */
  get pressure(): Pressure {
    this.knownPressure ??= new Pressure(this);
    return this.knownPressure;
  }

  /** The code as it is seen from an instruction. */
  at(instruction: Instruction): Viewer {
    return new Viewer(this, instruction);
  }
}
