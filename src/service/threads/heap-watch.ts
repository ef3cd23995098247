/**
 * Reads the heaps of busy threads from outside. V8's own limit cannot bound a request, because a thread that reaches it
 * may abort the whole process. The inspector, which opens no port here, is Node 20's one way to ask a busy thread.
 */
import { Session } from 'node:inspector';
import { totalmem } from 'node:os';

const POLL_MS = 50;
/** What all threads may hold together. The rest is for bodies, the cache and other programs. */
const MOST_IN_ALL = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) / 2;

interface Watch {
  used: number;
  readonly onExcess: () => void;
}

export class HeapWatch {
  private session: Session | undefined;
  /** The inspector's name for each thread. */
  private readonly sessionIds = new Map<number, string>();
  private readonly watches = new Map<number, Watch>();
  private lastId = 0;

  constructor(private readonly mostForOne: number) {}

  /** Watches until the function that it returns is called. */
  watch(threadId: () => number, onExcess: () => void): () => void {
    const id = ++this.lastId;
    const timer = setInterval(() => this.ask(threadId(), id), POLL_MS);
    this.watches.set(id, { used: 0, onExcess });
    return () => {
      clearInterval(timer);
      this.watches.delete(id);
    };
  }

  close(): void {
    this.session?.disconnect();
  }

  private ask(threadId: number, id: number): void {
    this.session ??= this.connect();
    const sessionId = this.sessionIds.get(threadId);
    const message = JSON.stringify({ id, method: 'Runtime.getHeapUsage' });
    if (sessionId) this.session.post('NodeWorker.sendMessageToWorker', { sessionId, message });
  }

  private connect(): Session {
    const session = new Session();
    session.connect();
    // Only the title has the thread's id: `workerId` counts the threads as this session meets them.
    session.on('NodeWorker.attachedToWorker', ({ params }) =>
      this.sessionIds.set(Number(/\d+/.exec(params.workerInfo.title)?.[0]), params.sessionId),
    );
    session.on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
      const { id, result } = JSON.parse(params.message);
      setImmediate(() => this.judge(id, result?.usedSize ?? 0));
    });
    session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
    return session;
  }

  private judge(id: number, used: number): void {
    const watch = this.watches.get(id);
    if (!watch) return;
    watch.used = used;
    const sizes = [...this.watches.values()].map((each) => each.used);
    const isLargestOfTooMany = used === Math.max(...sizes) && sizes.reduce((sum, size) => sum + size) > MOST_IN_ALL;
    if (used > this.mostForOne || isLargestOfTooMany) watch.onExcess();
  }
}
