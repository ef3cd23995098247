/** Hears of each committed rewrite, and shows the code as it was before and as it is after. */
import type { Analysis } from '../../dist/core/analysis/analysis.js';
import type { Instruction, Value } from '../../dist/core/ir/graph.js';
import { SCC } from '../../dist/core/ir/physical.js';
import type { Rewrite } from '../../dist/opt/match/rule.js';
import type { Observer } from '../../dist/opt/rewrite/editor.js';

/** The function on one side of a rewrite. */
export interface Version {
  /** The instructions that the other side lacks. */
  readonly changed: ReadonlySet<Instruction>;
  definitionOf(value: Value): Instruction | undefined;
  sccWriterOf(reader: Instruction): Instruction | undefined;
}

/** It holds only until the next rewrite. */
export interface Commit {
  readonly rewrite: Rewrite;
  readonly analysis: Analysis;
  readonly before: Version;
  readonly after: Version;
  /** The unchanged instructions whose SCC now comes from another. */
  readonly sccReaders: readonly Instruction[];
}

function sccWriters({ fn }: Analysis): Map<Instruction, Instruction | undefined> {
  const writers = new Map<Instruction, Instruction | undefined>();
  for (const block of fn.blocks)
    for (const reader of block.sccReaders ?? []) {
      let writer = reader.previous;
      while (writer && !(writer.writes & SCC)) writer = writer.previous;
      writers.set(reader, writer);
    }
  return writers;
}

export const resultsOf = (instruction: Instruction): Value[] =>
  Array.from({ length: instruction.defCount }, (_, position) => instruction.result(position) ?? []).flat();

export function recording(inner: Observer, analysis: Analysis, hear: (commit: Commit) => void): Observer {
  // Insertions and erasures of one instruction alternate, so an odd number of them is a change.
  let toggled = new Set<Instruction>();
  let writers = sccWriters(analysis);
  return {
    ...inner,
    touched(rewrite, instruction) {
      inner.touched?.(rewrite, instruction);
      if (!toggled.delete(instruction)) toggled.add(instruction);
    },
    applied(rewrite, at) {
      inner.applied(rewrite, at);
      const changed = [...toggled].reverse();
      const [erased, added] = [changed.filter(({ block }) => !block), changed.filter(({ block }) => block)];
      const definitions = new Map(erased.flatMap((each) => resultsOf(each).map((value) => [value, each] as const)));
      const [old, current] = [writers, sccWriters(analysis)];
      [toggled, writers] = [new Set(), current];
      hear({
        rewrite,
        analysis,
        before: {
          changed: new Set(erased),
          definitionOf: (value) => definitions.get(value) ?? value.definition,
          sccWriterOf: (reader) => old.get(reader),
        },
        after: {
          changed: new Set(added),
          definitionOf: (value) => value.definition,
          sccWriterOf: (reader) => current.get(reader),
        },
        sccReaders: [...current.keys()].filter((reader) => old.has(reader) && old.get(reader) !== current.get(reader)),
      });
    },
  };
}
