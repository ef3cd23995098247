import { spawnSync } from 'node:child_process';

/** What `llc-22 -O3` prints for the input, or undefined if it fails. */
export function llc(cpu: string, flags: readonly string[], input: string): string | undefined {
  const args = ['-O3', `-mcpu=${cpu}`, '--disable-symbolication', ...flags, '-o', '-', '-'];
  const { status, stdout, error } = spawnSync('llc-22', args, { input, encoding: 'utf8', maxBuffer: 1 << 30 });
  if (error) throw error;
  return status === 0 ? stdout : undefined;
}
