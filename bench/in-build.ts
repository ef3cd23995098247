/** The CPU time that gcnopt adds to a compile: npm run bench:build -- clang++-22 -O3 --offload-arch=gfx942 -c a.hip */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runProgram } from '../dist/toolchain/llvm/program.js';
import { pluginFor, SCRIPT } from '../dist/toolchain/plugin/store.js';
import { daemonsIn } from '../test/helpers/daemons.js';

const [compiler, ...args] = process.argv.slice(2);
if (!compiler) throw new Error('Give a command of clang that makes device code.');

const TICKS_A_SECOND = 100;

/** Two fields of a process's status: its own time from 11, and that of the children it has waited for from 13. */
function secondsOf(pid: number | 'self', field: 11 | 13): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ').slice(field);
  return (Number(user) + Number(system)) / TICKS_A_SECOND;
}

/** With a daemon of its own, which has no result yet. Its start and its warming are counted. */
async function cost(program: string, programArgs: string[]): Promise<number> {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'gcnopt-bench-'));
  const before = secondsOf('self', 13);
  await runProgram(program, programArgs, { env: { NODE_OPTIONS: '', TMPDIR } });
  const seconds = daemonsIn(TMPDIR).reduce((sum, pid) => sum + secondsOf(pid, 11), secondsOf('self', 13) - before);
  // A daemon ends with its folder.
  rmSync(TMPDIR, { recursive: true });
  return seconds;
}

const withFlag = [...args, `-fpass-plugin=${await pluginFor(compiler)}`];
const alone = await cost(compiler, args);
const flag = await cost(compiler, withFlag);
const launcher = await cost(process.execPath, [SCRIPT, 'cc', compiler, ...args]);
console.log(`alone ${alone.toFixed(1)} s, flag ${(flag / alone).toFixed(2)}x, cc ${(launcher / alone).toFixed(2)}x`);
