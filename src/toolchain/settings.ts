/** The settings of every command that compiles. The plugin has no command line, so each has a variable. */
import type { OptimizeOptions } from '../optimizer/contract.js';
import { Failure, quote } from '../support/errors.js';

type RewriteSettings = Pick<OptimizeOptions, 'passes' | 'disable' | 'relaxFloats' | 'maxRewrites' | 'verify'>;

export interface BuildSettings extends RewriteSettings {
  /** False keeps our code whenever it is usable. */
  readonly fallback?: boolean | undefined;
  readonly strict?: boolean | undefined;
  readonly server?: string | undefined;
  readonly token?: string | undefined;
  /** The seconds that the server has for one function. */
  readonly timeout?: number | undefined;
}

export type Variables = Readonly<Record<string, string | undefined>>;

type SettingName = keyof BuildSettings;

export const LONGEST_TIMEOUT = 86_400;

const list = (text: string): string[] => text.split(',').filter((name) => name.trim());
const isOn = (text: string): true | undefined => /^(1|true|yes)$/i.test(text) || undefined;
const between = (least: number, most: number) => (text: string, variable: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Failure(`${variable} is ${quote(text)}, and must be a whole number from ${least} to ${most}`);
};

/** Each gives `undefined` for the default, so that equal settings are spelt alike. */
const READERS: { [Name in SettingName]-?: (text: string, variable: string) => BuildSettings[Name] } = {
  passes: list,
  disable: list,
  relaxFloats: isOn,
  maxRewrites: between(0, Number.MAX_SAFE_INTEGER),
  verify: isOn,
  fallback: (text) => (/^(0|false|no)$/i.test(text) ? false : undefined),
  strict: isOn,
  server: String,
  token: String,
  timeout: between(1, LONGEST_TIMEOUT),
};

const NAMES = Object.keys(READERS) as SettingName[];

const variableOf = (name: SettingName): string => `GCNOPT_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

/** A flag wins over its variable. An empty variable is an unset one, except that an empty list of passes runs none. */
export function settingsFrom(variables: Variables, flags: BuildSettings = {}): BuildSettings {
  const given = { ...flags, fallback: flags.fallback ? undefined : flags.fallback };
  const read = (name: SettingName) => {
    const text = variables[variableOf(name)];
    return text || (text === '' && name === 'passes') ? READERS[name](text, variableOf(name)) : undefined;
  };
  return Object.fromEntries(NAMES.map((name) => [name, given[name] ?? read(name)]));
}

/** It has every variable, so that it replaces those of an environment. */
export function variablesOf(settings: BuildSettings): Variables {
  const spell = (name: SettingName): string | undefined => {
    const value = settings[name];
    if (typeof value !== 'boolean') return value?.toString() || (name === 'passes' && value ? '' : undefined);
    return value === (name === 'fallback') ? undefined : String(Number(value));
  };
  return Object.fromEntries(NAMES.map((name) => [variableOf(name), spell(name)]));
}

/** Those that decide what a compile gives, and so belong in a cache's key. A server only saves work. */
export const decidingVariablesOf = ({ server, token, timeout, ...deciding }: BuildSettings): Variables =>
  variablesOf(deciding);

export function rewriteSettingsOf(settings: BuildSettings): RewriteSettings {
  const { passes, disable, relaxFloats, maxRewrites, verify } = settings;
  return { passes, disable, relaxFloats, maxRewrites, verify };
}
