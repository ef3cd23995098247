/** Options that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { OptimizeOptions } from '../optimizer/contract.js';

export const integerBetween =
  (least: number, greatest: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= greatest) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${greatest}.`);
  };

export const commaList = (text: string): string[] => text.split(',').filter((name) => name.trim());

/** An option that a variable can set too: `--max-rewrites` has GCNOPT_MAX_REWRITES. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`GCNOPT_${option.name().replaceAll('-', '_').toUpperCase()}`);
}

/** commander takes any value of a switch's variable for "on", even "0". */
export function readSwitchVariables(command: Command): void {
  for (const option of command.options)
    if (option.isBoolean() && command.getOptionValueSource(option.attributeName()) === 'env')
      command.setOptionValue(option.attributeName(), /^(1|true|yes)$/i.test(process.env[option.envVar ?? ''] ?? ''));
}

const relaxFloatsOption = (): Option =>
  setting('--relax-floats', "let floats change as far as the code's own contract, nsz and afn flags allow");

export const withTargetOptions = (command: Command): Command =>
  command
    .option('-t, --target <cpu>', 'an -mcpu name, alias or target id; optional when the code names its CPU')
    .option('--features <list>', 'as -mattr, such as +wavefrontsize64');

export const withRewriteOptions = (command: Command): Command =>
  command
    .hook('preAction', readSwitchVariables)
    .option('--passes <list>', 'the passes to run, separated by commas; "" runs none', commaList)
    .option('--disable <list>', 'rules or passes that must not fire, separated by commas', commaList)
    .addOption(relaxFloatsOption())
    .option(
      '--max-rewrites <count>',
      'stop after this many rewrites, to bisect',
      integerBetween(0, Number.MAX_SAFE_INTEGER),
    );

/** For the commands that take MIR which the user has stopped. */
export const withMirOptions = (command: Command): Command =>
  withRewriteOptions(withTargetOptions(command))
    .option('--verify', 'run the code before and after in the interpreter, and keep the original if they differ')
    .option('--no-resume', 'the output is not for a resumed llc: neither repair it for that nor refuse it')
    .option('--before-machine-cse', 'the MIR is from before MachineCSE, so its wrap and fast-math flags hold');

/** The request's share of a command's flags. */
export function optimizeOptionsOf(flags: OptimizeOptions): OptimizeOptions {
  const { target, features, emit, passes, disable, relaxFloats, maxRewrites, verify, beforeMachineCse } = flags;
  const resume = flags.resume === false ? false : undefined;
  return { target, features, emit, passes, disable, relaxFloats, maxRewrites, verify, beforeMachineCse, resume };
}
