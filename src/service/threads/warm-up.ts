import { readFileSync } from 'node:fs';
import { Analysis } from '../../core/analysis/analysis.js';
import { MirModule } from '../../formats/mir-text/module.js';
import { Scanner } from '../../formats/mir-text/scanner.js';
import { Source } from '../../formats/source.js';
import { Editor, UNOBSERVED } from '../../opt/rewrite/editor.js';
import { runOptimizer } from '../../optimizer/optimize.js';
import { packageFile } from '../../support/package-files.js';

/** V8 drops the code that it has compiled for a class once no instance is left, as happens between two requests. */
const specimens: unknown[] = [];

/** Loads the tables and builds the rules' indexes, so that a thread's first request does not wait for that. */
export function warmUp(): void {
  const code = readFileSync(packageFile('examples/brightest.mir'), 'utf8');
  runOptimizer({ format: 'mir-text', code });
  const module = new MirModule(new Source(code), {});
  for (const read of module.documents.functions.map((document) => module.read(document))) {
    const analysis = new Analysis(read.fn);
    specimens.push(read, new Editor(analysis, UNOBSERVED), analysis.pressure, new Scanner(module.source));
  }
}
