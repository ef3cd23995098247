/** Imports follow the order of the tree in docs/architecture.md, and no file imports itself through others. */
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import t from 'tap';

const files = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
const importsOf = new Map(
  files.map((file) => [
    file,
    [...readFileSync(`src/${file}`, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)\.js'/g)].map(([, path]) =>
      posix.join(posix.dirname(file), `${path}.ts`),
    ),
  ]),
);

/** Each line of the tree is a folder, and then its parts in their order. A dot stands for the folder's own files. */
const [, tree] = /```text\nsrc\/\n(.*?)```/s.exec(readFileSync('docs/architecture.md', 'utf8'));
const order = [...tree.matchAll(/^ {2}(\w+)\/ +(.*?)(?: {2,}.*)?$/gm)].flatMap(([, top, parts]) =>
  parts.split(' ').map((part) => posix.join(top, part)),
);
const partOf = (file) => posix.dirname(file).split('/').slice(0, 2).join('/');
const importsWhere = (isWrong) =>
  [...importsOf].flatMap(([file, others]) =>
    others.filter((other) => isWrong(file, other)).map((other) => `${file} imports ${other}`),
  );

function reachedFrom(file) {
  const reached = new Set(importsOf.get(file));
  for (const each of reached) for (const next of importsOf.get(each)) reached.add(next);
  return reached;
}

t.ok(reachedFrom('index.ts').has('core/ir/graph.ts'), 'imports are found');
t.same(
  files.filter((file) => !file.includes('/')),
  ['index.ts'],
  "only the library's entry is loose",
);
t.same(
  order.toSorted(),
  [...new Set(files.map(partOf))].filter((part) => part !== '.').sort(),
  'the tree names every part',
);
t.same(
  importsWhere((file, other) => file !== 'index.ts' && order.indexOf(partOf(other)) > order.indexOf(partOf(file))),
  [],
  'a part imports only those before it',
);
t.same(
  files.filter((file) => reachedFrom(file).has(file)),
  [],
  'there is no cycle, even of types',
);
t.same(
  importsWhere((file, other) => /^(formats|check)\//.test(file) && /^opt\/(rewrite|passes)/.test(other)),
  [],
  'formats and checkers know neither the editor nor a pass',
);
