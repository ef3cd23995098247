const RETRIES = { retries: 6000, factor: 1, minTimeout: 100 };

/** Lets one process of a parallel build do the work while the others wait. A dead holder's lock lapses in ten seconds. */
export async function whileLocked<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const { lock } = await import('proper-lockfile');
  // Should a stalled holder lose the lock, the work is merely done twice.
  const release = await lock(path, { realpath: false, retries: RETRIES, onCompromised: () => {} });
  return work().finally(() => release().catch(() => {}));
}
