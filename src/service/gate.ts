/** A semaphore that lets callers in by order of arrival. A caller may take several places at once. */
export class Gate {
  private free: number;
  private readonly waiters = new Set<{ places: number; admit: () => void }>();

  constructor(private readonly places: number) {
    this.free = places;
  }

  get waiting(): number {
    return this.waiters.size;
  }

  get taken(): number {
    return this.places - this.free;
  }

  /** A caller that wants more places than there are runs alone. The signal ends the wait, not the work. */
  async hold<Result>(wanted: number, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const places = Math.min(wanted, this.places);
    signal?.throwIfAborted();
    if (this.waiters.size === 0 && places <= this.free) this.free -= places;
    else await this.enter(places, signal);
    try {
      return await work();
    } finally {
      this.free += places;
      this.admitWaiters();
    }
  }

  private enter(places: number, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiters.delete(waiter);
        this.admitWaiters();
        reject(signal?.reason);
      };
      const admit = (): void => {
        signal?.removeEventListener('abort', leave);
        resolve();
      };
      const waiter = { places, admit };
      signal?.addEventListener('abort', leave, { once: true });
      this.waiters.add(waiter);
      this.admitWaiters();
    });
  }

  private admitWaiters(): void {
    for (const waiter of this.waiters) {
      if (waiter.places > this.free) return;
      this.free -= waiter.places;
      this.waiters.delete(waiter);
      waiter.admit();
    }
  }
}
