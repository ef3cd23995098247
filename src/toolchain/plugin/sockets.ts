import { tmpdir } from 'node:os';

/** A Unix socket's path has room for 107 bytes, and the names below this folder take up to 50. */
const LONGEST_FOLDER = 56;

export const socketFolder = (): string => (Buffer.byteLength(tmpdir()) <= LONGEST_FOLDER ? tmpdir() : '/tmp');
