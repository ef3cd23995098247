/** The one way in which a command writes a file: never over an input or another output, and whole or not at all. */
import {
  type BigIntStats,
  chmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { Failure } from './errors.js';

/** A file that must not or cannot be written. */
export class FileError extends Failure {}

/** Names of open descriptors. Replacing the file behind one would cut it off from whoever opened it. */
const DESCRIPTOR = /^\/(dev\/(std|fd\/)|proc\/)/;

/** What cannot be reached has no status, and reading or writing it will tell why. */
function statusOf(path: string): BigIntStats | undefined {
  try {
    return path === '-' ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** The same under every name of a file: through links, mounts and another letter case. */
const identityOf = (status: BigIntStats | undefined): string | undefined =>
  status?.isFile() ? `${status.dev}:${status.ino}` : undefined;

/** Where a path leads, also if the file, its folders or the target of its link are yet to be made. */
function destinationOf(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  const folder = destinationOf(dirname(path));
  const place = join(folder, basename(path));
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) return place;
  const target = readlinkSync(place);
  return destinationOf(isAbsolute(target) ? target : folder + sep + target);
}

interface Claim {
  readonly destination: string;
  /** Of the file that is there now. */
  readonly mode: number | undefined;
  readonly isInput: boolean;
}

export class Outputs {
  private readonly inputs = new Map<string | undefined, string>();
  /** By the path as it was given. A device or a pipe needs no claim, and is written as it is. */
  private readonly claims = new Map<string, Claim>();
  private readonly claimants = new Map<string, string>();

  /** `-` is standard input. `temporaryName` names the file that is written first, in the output's folder. */
  constructor(
    inputs: Iterable<string>,
    private readonly temporaryName = (_path: string): string =>
      `.gcnopt-${process.pid}-${Math.random().toString(36).slice(2)}`,
  ) {
    for (const path of inputs) this.inputs.set(identityOf(statusOf(path)), path === '-' ? '<stdin>' : path);
    this.inputs.delete(undefined);
  }

  /** Reserves a path for one output. `write` does so too, but a command should fail before it has done its work. */
  claim(path: string, { mayBeInput = false } = {}): void {
    if (path === '-') return;
    // Behind a folder that is yet to be made, `..` may lead to a file that is there.
    const status = statusOf(path) ?? statusOf(destinationOf(path));
    if (status?.isDirectory()) throw new FileError(`the output ${path} is a folder`);
    const input = this.inputs.get(identityOf(status));
    if (input && !mayBeInput) throw new FileError(`the output ${path} would overwrite the input ${input}`);
    if (status && (!status.isFile() || DESCRIPTOR.test(path))) return;
    const destination = destinationOf(path);
    const claimant = this.claimants.get(destination);
    if (claimant) throw new FileError(`the output ${path} would overwrite another output, ${claimant}`);
    this.claimants.set(destination, path);
    this.claims.set(path, { destination, mode: status && Number(status.mode), isInput: input !== undefined });
  }

  /** `-` is standard output. Missing folders are made. */
  write(path: string, content: Uint8Array | string): void {
    if (!this.claims.has(path)) this.claim(path);
    const claim = this.claims.get(path);
    try {
      if (claim) this.replace(claim, content);
      else if (path !== '-') writeFileSync(path, content, { flag: 'a' });
      // `process.stdout` does not notice a short write to a file.
      else if (fstatSync(1).isFile()) writeFileSync(1, content);
      else process.stdout.write(content);
    } catch (error) {
      throw new FileError(`cannot write ${path === '-' ? 'the output' : path}: ${(error as Error).message}`);
    }
  }

  /** The libraries for this call `write` once, and so take what fits on a full disk for the whole. */
  private replace({ destination, mode, isInput }: Claim, content: Uint8Array | string): void {
    const temporary = join(dirname(destination), this.temporaryName(destination));
    mkdirSync(dirname(destination), { recursive: true });
    try {
      writeFileSync(temporary, content, { flush: isInput });
      if (mode !== undefined) chmodSync(temporary, mode);
      renameSync(temporary, destination);
    } finally {
      rmSync(temporary, { force: true });
    }
  }
}
