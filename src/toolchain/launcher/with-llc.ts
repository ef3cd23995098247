/** For a compiler that cannot load the plugin: its jobs run one by one, and its own llc is stopped and resumed. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { measureFunctions } from '../../formats/assembly/figures.js';
import { Outputs } from '../../support/outputs.js';
import { compileModule } from '../compile/compile.js';
import type { Llc } from '../llvm/find-llc.js';
import { type Output, runProgram } from '../llvm/program.js';
import { type Build, faultOf } from './build.js';
import { type CodeGenerator, generatorOfClang, generatorOfLld, isBitcodeFile } from './generators.js';
import { type Command, compilesForDevice, isLld, linksForDevice, withFlags } from './jobs.js';
import { type Ending, runInPlace } from './run.js';

/** Our code, or the command that makes the compiler's own if that is as good. */
async function betterCode(build: Build, llc: Llc, generator: CodeGenerator): Promise<Uint8Array | Command> {
  const { optimizer, optimize } = build.options;
  const { target, features, llcFlags, filetype } = generator;
  let refusal: Error | undefined;
  const compiled = await compileModule(await readFile(generator.bitcode), {
    ...{ llc, llcFlags, filetype, stage: 'late', fallback: true },
    optimize: { ...optimize, target, features },
    async optimizer(request) {
      try {
        return await optimizer(request);
      } catch (error) {
        refusal ??= error as Error;
        throw error;
      }
    },
  });
  const fault = faultOf(compiled);
  // The compilation keeps only the words of the optimizer's error, and its kind decides what comes of it.
  if (fault) throw refusal ?? fault;
  // A flag that reaches the code generator in some way unknown to us shows here.
  const own = measureFunctions(await readFile(generator.listing, 'utf8')).map(({ figures }) => figures);
  if (
    !isDeepStrictEqual(
      own,
      compiled.functions.map(({ before }) => before),
    )
  )
    throw new Error(`with these flags ${llc.program} does not make the same code as the compiler`);
  build.modules.push(compiled);
  return compiled.kept?.isOurs ? compiled.kept.output : generator.alone;
}

const quietly = ([program, ...args]: Command): Promise<Output> => runProgram(program, args);

/** For a job whose diagnostics have been shown already. If it fails, it has more to say. */
const finishWith = (job: Command): Promise<Ending> =>
  quietly(job).then(
    ({ stdout }) => new Promise((done) => process.stdout.write(stdout, () => done(0))),
    () => runInPlace(job),
  );

async function generate(build: Build, llc: Llc, job: Command): Promise<Ending> {
  const generator = (isLld(job) ? generatorOfLld : generatorOfClang)(job, build.scratch);
  const front = await quietly(generator.writeBitcode).catch(() => undefined);
  const back = front && (await quietly(generator.writeListing).catch(() => undefined));
  if (!front || !back) return runInPlace(job);
  if (back.stderr) {
    // Only the whole job can put what its code generator says in terms of the source.
    const ending = await runInPlace(job);
    if (ending !== 0 || generator.output === '-') return ending;
  } else process.stderr.write(front.stderr);

  const code = await betterCode(build, llc, generator).catch((error) => {
    build.giveUp(error);
    return job;
  });
  if (!(code instanceof Uint8Array)) return back.stderr ? 0 : finishWith(code);
  await new Outputs([]).write(generator.output, code);
  return generator.link ? finishWith(generator.link) : 0;
}

const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** The driver writes files of its own for a link, so it must run that itself. It finds this launcher in place of lld. */
async function linkThroughLauncher({ command, scratch, self }: Build, [lld]: Command): Promise<Ending> {
  const folder = join(scratch, 'bin');
  await mkdir(folder);
  const script = `#!/bin/sh\nexec ${[...self, lld].map(shellWord).join(' ')} "$@"\n`;
  await writeFile(join(folder, basename(lld)), script, { mode: 0o700 });
  return runInPlace(withFlags(command, [`-B${folder}`]));
}

export async function runWithLlc(build: Build, llc: Llc): Promise<Ending> {
  const { command, plan } = build;
  if (isLld(command)) return command.some(isBitcodeFile) ? generate(build, llc, command) : runInPlace(command);
  if (plan.jobs.some((job) => job.at(-1) === '-')) {
    build.giveUp(new Error('without the plugin, the source cannot come from standard input'));
    return runInPlace(command);
  }
  if (plan.jobs.some(compilesForDevice)) {
    process.stderr.write(plan.warnings);
    for (const job of plan.jobs) {
      const ending = await (compilesForDevice(job) ? generate(build, llc, job) : runInPlace(job));
      if (ending !== 0) return ending;
    }
    return 0;
  }
  const link = plan.jobs.find(linksForDevice);
  if (link) return linkThroughLauncher(build, link);
  build.giveUp(
    new Error('with --offload-new-driver only the plugin reaches the device code, and this compiler has none'),
  );
  return runInPlace(command);
}
