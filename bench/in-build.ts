/** The CPU time that gcnopt adds to a compile: npm run bench:build -- clang++-22 -O3 --offload-arch=gfx942 -c a.hip */
import { readFileSync } from 'node:fs';
import { runProgram } from '../src/toolchain/llvm/program.js';
import { COMMAND, pluginFor } from '../src/toolchain/plugin/build.js';
import { metric, startService } from '../test/helpers/daemons.js';

const [compiler, ...args] = process.argv.slice(2);
if (!compiler) throw new Error('Give a command of clang 22 that makes device code.');

const TICKS_A_SECOND = 100;
const service = await startService(['--cache-size', '0']);

/** Of the service, and of every program that has been waited for. */
async function cpuSeconds(): Promise<number> {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8').replace(/.*\) /s, '').split(' ').slice(13);
  const served = await metric(service.url, 'process_cpu_seconds_total');
  return (Number(user) + Number(system)) / TICKS_A_SECOND + served;
}

async function cost(program: string, programArgs: string[]): Promise<number> {
  const before = await cpuSeconds();
  const env = { NODE_OPTIONS: '', GCNOPT_SERVER: service.url, GCNOPT_STRICT: '1' };
  await runProgram(program, programArgs, { env });
  return (await cpuSeconds()) - before;
}

const withFlag = [...args, `-fpass-plugin=${await pluginFor(compiler)}`];
// This warms the service.
await cost(compiler, withFlag);
const alone = await cost(compiler, args);
const flag = await cost(compiler, withFlag);
const launcher = await cost(process.execPath, [COMMAND, 'cc', compiler, ...args]);
console.log(`alone ${alone.toFixed(1)} s, flag ${(flag / alone).toFixed(2)}x, cc ${(launcher / alone).toFixed(2)}x`);
await service.stop();
