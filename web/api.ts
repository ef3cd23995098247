/** The service's routes. Addresses are relative, so the page also works under a proxy's prefix. */
import type { listPasses, listRules, listTargets } from '../src/optimizer/catalog.js';
import type { OptimizeResult } from '../src/optimizer/contract.js';
import type { Problem } from '../src/service/problem.js';

export type Catalog = ReturnType<typeof listTargets> & ReturnType<typeof listPasses> & ReturnType<typeof listRules>;
export type RuleEntry = Catalog['rules'][number];

export class Refusal extends Error {
  constructor(
    message: string,
    readonly problem: Partial<Problem> = {},
  ) {
    super(message);
  }
}

function objectIn(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

export class Api {
  /** Kept in memory only. */
  token = '';

  async catalog(): Promise<Catalog> {
    const parts = ['targets', 'passes', 'rules'].map((name) => this.json<Partial<Catalog>>(`v1/${name}`));
    return Object.assign({}, ...(await Promise.all(parts)));
  }

  async example(name: string): Promise<string> {
    return this.send(`page/examples/${name}`, 'text/plain', {}, '');
  }

  /** The body is the code alone, as with curl, so that a fault in JSON gets its line too. */
  async optimize(code: string, query: Record<string, string>, signal: AbortSignal): Promise<OptimizeResult> {
    const address = `v1/optimize?${new URLSearchParams(query)}`;
    return this.json(address, { method: 'POST', body: code, signal });
  }

  private async json<Answer>(address: string, request: RequestInit = {}): Promise<Answer> {
    const answer = objectIn(await this.send(address, 'application/json', request));
    if (!answer) throw new Refusal('The answer is cut off or damaged. Try again.');
    return answer as Answer;
  }

  private async send(address: string, accept: string, request: RequestInit, token = this.token): Promise<string> {
    // No header can hold such a token, so the service cannot have it.
    if (/[^!-~]/.test(token)) throw new Refusal('The token is wrong.', { code: 'unauthorized' });
    const headers = { accept, ...(token && { authorization: `Bearer ${token}` }) };
    const lost = (): never => {
      throw new Refusal('The service does not answer.');
    };
    const response = await fetch(address, { ...request, headers }).catch(lost);
    const text = await response.text().catch(lost);
    const type = response.headers.get('content-type')?.split(';')[0] || 'no content type';
    if (response.ok && type === accept) return text;
    const problem: Partial<Problem> = objectIn(text) ?? {};
    if (typeof problem.detail === 'string') throw new Refusal(problem.detail, problem);
    throw new Refusal(
      `The answer (status ${response.status}, ${type}) is not gcnopt's. A proxy may want a new login, or may not reach the service.`,
    );
  }
}
