/** The load benchmark, on loopback. docs/operating.md has the method and the figures. */
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { integerBetween } from '../../dist/cli/options.js';
import { moduleOf } from '../../test/helpers/workloads.js';
import { health } from './health.js';
import { mixed } from './mixed.js';
import { jobs, tree } from './scaling.js';
import { stream } from './stream.js';

const PARTS = { mixed, health, stream, jobs, tree };

const command = new Command('npm run bench:load --')
  .addArgument(new Argument('[parts...]', 'by default all; jobs needs redis-server').choices(Object.keys(PARTS)))
  .option('--mir <dir>', 'take the modules of jobs and tree from the .mir files below this folder')
  .option('--rounds <count>', 'how often jobs and tree are timed', integerBetween(1, 20), 3)
  .parse();
const { mir, rounds } = command.opts<{ mir?: string; rounds: number }>();

const modules = mir
  ? readdirSync(mir, { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.mir'))
      .map((path) => readFileSync(join(mir, path), 'utf8'))
  : Array<string>(400).fill(moduleOf(100_000));

console.log(`${availableParallelism()} cores, ${cpus()[0]?.model}, Node ${process.versions.node}`);
for (const [name, measure] of Object.entries(PARTS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  const scratch = mkdtempSync(join(tmpdir(), 'gcnopt-load-'));
  try {
    const { holds, text } = await measure({ scratch, modules, rounds });
    console.log(`${holds ? 'holds' : 'MISSED'} ${name}: ${text}`);
    if (!holds) process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
