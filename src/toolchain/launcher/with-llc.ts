/** For a compiler that cannot load the plugin: its jobs run one by one, and its own llc is stopped and resumed. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { measureFunctions } from '../../formats/assembly/figures.js';
import { InputError } from '../../support/errors.js';
import { Outputs } from '../../support/outputs.js';
import { compileModule } from '../compile/compile.js';
import type { BackEnd } from '../llvm/back-end.js';
import { hasRawBytes, shellWord, toBytes } from '../llvm/bytes.js';
import { type Command, CompileError, type Ending, lasting, type Output, runProgram } from '../llvm/program.js';
import { notOptimized, shortfallsOf } from '../module-record.js';
import type { Build } from './build.js';
import { type CodeGenerator, generatorOfClang, generatorOfLld } from './generators.js';
import { isStream, QUIET_STDIO, runInPlace } from './invisible.js';
import { compilesForDevice, isBitcodeFile, isLld, linksForDevice, withFlags } from './jobs.js';

const alone = async (command: Command): Promise<Ending> => (await runInPlace(command)).ending;

/** Our code, or the command that makes the compiler's own if that is as good. */
async function betterCode(build: Build, llc: BackEnd, generator: CodeGenerator): Promise<Uint8Array | Command> {
  const { settings } = build;
  const { target, features, llcFlags, filetype } = generator;
  const options = { llc, llcFlags, target, features, filetype, settings, stage: 'late', usesPlugin: false } as const;
  const compiled = await compileModule(await readFile(generator.bitcode), options).catch((error) => {
    throw error instanceof InputError ? new CompileError(error.message) : error;
  });
  // A flag that reaches the code generator in some way unknown to us shows here.
  const own = measureFunctions(await readFile(generator.listing, 'utf8')).map(({ figures }) => figures);
  if (
    compiled.kept?.isOurs &&
    !isDeepStrictEqual(
      own,
      compiled.functions.map(({ before }) => before),
    )
  )
    throw new CompileError(`with these flags ${llc.program} does not make the same code as the compiler`);
  for (const shortfall of shortfallsOf(compiled)) build.fallShort(shortfall);
  build.records.push(compiled);
  return compiled.kept?.isOurs ? compiled.kept.output : generator.alone;
}

const quietly = ([program, ...args]: Command): Promise<Output> => runProgram(program, args, { stdio: QUIET_STDIO });

/** For a job whose diagnostics have been shown already. If it fails, it has more to say. */
const finishWith = (job: Command): Promise<Ending> =>
  quietly(job).then(
    ({ stdout }) => new Promise((done) => process.stdout.write(stdout, () => done(0))),
    (error) => lasting(error) && alone(job),
  );

async function generate(build: Build, llc: BackEnd, job: Command): Promise<Ending> {
  const generator = (isLld(job) ? generatorOfLld : generatorOfClang)(job, build.scratch());
  const front = await quietly(generator.writeBitcode).catch(lasting);
  const back = front instanceof Error ? front : await quietly(generator.writeListing).catch(lasting);
  if (front instanceof Error || back instanceof Error) {
    const ending = await alone(job);
    if (ending === 0) build.fallShort(notOptimized((back as Error).message));
    return ending;
  }
  if (back.stderr) {
    // Only the whole job can put what its code generator says in terms of the source.
    const ending = await alone(job);
    if (ending === 0 && generator.output === '-')
      build.fallShort(notOptimized('the back end has a diagnostic to place'));
    if (ending !== 0 || generator.output === '-') return ending;
  } else process.stderr.write(toBytes(front.stderr));

  const code = await betterCode(build, llc, generator).catch((error) => {
    build.fallShort(notOptimized(lasting(error).message));
    return job;
  });
  if (!(code instanceof Uint8Array)) return back.stderr ? 0 : finishWith(code);
  // Only the system's own call takes a name that is no UTF-8.
  if (!hasRawBytes(generator.output)) new Outputs([]).write(generator.output, code);
  else await writeFile(toBytes(generator.output), code);
  return generator.link ? finishWith(generator.link) : 0;
}

/** The driver writes files of its own for a link, so it must run that itself. It finds this launcher in place of lld. */
async function linkThroughLauncher({ command, scratch, self }: Build, [lld]: Command): Promise<Ending> {
  const folder = join(scratch(), 'bin');
  await mkdir(folder);
  const script = `#!/bin/sh\nexec ${[...self, lld].map(shellWord).join(' ')} "$@"\n`;
  await writeFile(join(folder, basename(lld)), script, { mode: 0o700 });
  return alone(withFlags(command, [`-B${folder}`]));
}

export async function launchWithLlc(build: Build, llc: BackEnd): Promise<Ending> {
  const { command, plan } = build;
  if (isLld(command)) return command.some(isBitcodeFile) ? generate(build, llc, command) : alone(command);
  if (plan.jobs.some((job) => isStream(job.at(-1) ?? ''))) {
    build.fallShort(notOptimized('without the plugin, the source cannot come from a pipe'));
    return alone(command);
  }
  if (plan.jobs.some(compilesForDevice)) {
    // The jobs run without the wrappers in front of the compiler, so no cache is asked.
    process.stderr.write(toBytes(plan.warnings));
    for (const job of plan.jobs) {
      const ending = await (compilesForDevice(job) ? generate(build, llc, job) : alone(job));
      if (ending !== 0) return ending;
    }
    return 0;
  }
  const link = plan.jobs.find(linksForDevice);
  if (link) return linkThroughLauncher(build, link);
  build.fallShort(
    notOptimized('with --offload-new-driver only the plugin reaches the device code, and this compiler has none'),
  );
  return alone(command);
}
