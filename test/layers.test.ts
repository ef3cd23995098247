/** Imports between the folders of src/ point one way. */
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import t from 'tap';

const files = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
const imported = new Map();
for (const file of files) {
  const folder = posix.dirname(file);
  const others = imported.get(folder) ?? new Set();
  for (const [, path] of readFileSync(`src/${file}`, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g))
    others.add(posix.dirname(posix.join(folder, path)));
  others.delete(folder);
  // The top holds both the library's entry and what every folder shares.
  others.delete('.');
  imported.set(folder, others);
}

function reachedFrom(folder) {
  const reached = new Set(imported.get(folder));
  for (const each of reached) for (const next of imported.get(each) ?? []) reached.add(next);
  return reached;
}

t.ok(reachedFrom('cli').has('core/semantics'), 'imports are found');
t.same(
  [...imported.keys()].filter((folder) => reachedFrom(folder).has(folder)),
  [],
  'no folder imports itself through others',
);
t.same(
  [...imported.keys()].filter((folder) => /^(formats|check)/.test(folder) && reachedFrom(folder).has('opt/passes')),
  [],
  'formats and the checker know no pass',
);
