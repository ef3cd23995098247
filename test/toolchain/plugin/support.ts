/** Compilers and servers for the plugin's tests. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSocketServer } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { buildId } from '../../../dist/support/version.js';
import { converse } from '../../../dist/toolchain/daemon/conversation.js';
import { Line } from '../../../dist/toolchain/daemon/line.js';
import { daemonName, pluginFor } from '../../../dist/toolchain/plugin/store.js';
import { scratchFor } from '../../helpers/install.js';
import { CLI, findProgram, needs, PLAIN_ENV } from '../../helpers/programs.js';

/** llvm-config stands for the package with LLVM's headers. */
export const needsPlugin = (...others) => needs('llc-22', 'clang++-22', 'llvm-config-22', ...others);

const CLEAN_ENV = Object.fromEntries(Object.entries(PLAIN_ENV).filter(([name]) => !name.startsWith('GCNOPT_')));

/** Unlike `run`, this lets a server or a daemon in the test's own process answer meanwhile. */
export const start = ([program, ...args], { input = '', env = {}, cwd = undefined } = {}) =>
  new Promise((resolve) => {
    const options = { cwd, env: { ...CLEAN_ENV, ...env }, encoding: 'latin1', maxBuffer: 1 << 28 };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });

export const CC = [process.execPath, CLI, 'cc'];

/** Answers with what `change` makes of the real result. */
export const changing = (change) => (request) => {
  const result = runOptimizer(request);
  return { ...result, code: change(result.code, request) };
};

/** A stand-in for the service. An answer of `undefined` never comes. */
export async function serverFor(t, answer = runOptimizer, { status = 200, build = buildId() } = {}) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const request = await json(incoming);
    requests.push(request);
    const result = await answer(request);
    if (result !== undefined)
      outgoing
        .writeHead(status, { 'gcnopt-build': build })
        .end(typeof result === 'string' ? result : JSON.stringify(result));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { requests, env: { GCNOPT_SERVER: `http://127.0.0.1:${server.address().port}` } };
}

/** This process stands in for the daemon of a new TMPDIR, and gives each plugin's line to `serve`. */
export async function listenAsDaemon(t, serve) {
  // The self-test is the real daemon's business.
  await pluginFor('llc-22');
  const TMPDIR = scratchFor(t);
  const folder = join(TMPDIR, `gcnopt-${process.getuid()}`);
  mkdirSync(folder, { mode: 0o700 });
  const server = createSocketServer((socket) => {
    socket.on('error', () => {});
    serve(new Line(socket, (text) => socket.write(text)), socket).finally(() => socket.end());
  });
  await once(server.listen(join(folder, daemonName())), 'listening');
  t.teardown(() => server.close());
  server.unref();
  return { TMPDIR };
}

/** The daemon, with another optimizer in it. */
export const daemonFor = (t, optimizer) => listenAsDaemon(t, (line) => converse(line, optimizer));

/** Copies Debian's LLVM 19 into a folder where no headers lie beside it, and gives its `bin`. */
export function withoutHeaders(root) {
  const tools = dirname(realpathSync(findProgram('llc-19')));
  mkdirSync(join(root, 'bin'));
  symlinkSync(join(tools, '../lib'), join(root, 'lib'));
  for (const name of ['clang', 'lld', 'llc', 'clang-offload-bundler'])
    cpSync(join(tools, name), join(root, 'bin', name), { dereference: true });
  for (const [name, file] of Object.entries({ 'clang++': 'clang', 'ld.lld': 'lld' }))
    symlinkSync(file, join(root, 'bin', name));
  for (const name of ['llvm-mc', 'llvm-objcopy']) symlinkSync(join(tools, name), join(root, 'bin', name));
  return join(root, 'bin');
}

/** HIP that needs no headers or libraries. */
export const HIP_FLAGS = ['-O3', '-nogpuinc', '-nogpulib', '-cuid=test'];

const kernel = (name) => `KERNEL ${name}(float *out, const float *in, int step) {
  int index = __builtin_amdgcn_workitem_id_x() * step;
  out[index] = in[index ^ step] + in[index | step];
}`;

export const HIP = `#define KERNEL extern "C" __attribute__((global)) void
struct dim3 { unsigned x, y, z; }; extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
${kernel('left')}
${kernel('right')}
`;

const instructionsByFunction = (listing) =>
  Object.fromEntries(
    listing
      .split(/^[\da-f]+ </m)
      .slice(1)
      .filter((text) => !text.startsWith('.text'))
      .map((text) => [
        text.slice(0, text.indexOf('>')),
        text.match(/(?<=^\t)(?!s_code_end|s_nop)[a-z].*?(?=\s*\/\/)/gm),
      ]),
  );

/** The instructions of each function of each GPU's code object that a file holds, in the file's order. */
export async function deviceCode(path) {
  const bytes = readFileSync(path);
  const objects = [];
  for (let at = bytes.indexOf('\x7fELF'); at >= 0; at = bytes.indexOf('\x7fELF', at + 1)) {
    const AMDGPU = 224;
    if (bytes.readUInt16LE(at + 18) !== AMDGPU) continue;
    const { stdout } = await start(['llvm-objdump-22', '-d', '-'], { input: bytes.subarray(at) });
    objects.push(instructionsByFunction(stdout));
  }
  return objects;
}

export function everyKernelShrinks(t, plain, ours, gpus, message) {
  const shrinks = (functions, index) =>
    Object.entries(functions).map(([name, code]) => [name, code.length < plain[index][name].length]);
  t.same(ours.map(shrinks).map(Object.fromEntries), Array(gpus).fill({ left: true, right: true }), message);
}
