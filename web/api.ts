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

export class Api {
  /** Kept in memory only. */
  token = '';

  async catalog(): Promise<Catalog> {
    const parts = ['targets', 'passes', 'rules'].map(async (name) => (await this.send(`v1/${name}`)).json());
    return Object.assign({}, ...(await Promise.all(parts)));
  }

  async example(name: string): Promise<string> {
    return (await this.send(`page/examples/${name}`, {}, '')).text();
  }

  /** The body is the code alone, as with curl, so that a fault in JSON gets its line too. */
  async optimize(code: string, query: Record<string, string>, signal: AbortSignal): Promise<OptimizeResult> {
    const address = `v1/optimize?${new URLSearchParams(query)}`;
    return (await this.send(address, { method: 'POST', body: code, signal })).json();
  }

  private async send(address: string, request: RequestInit = {}, token = this.token): Promise<Response> {
    // No header can hold such a token, so the service cannot have it.
    if (/[^!-~]/.test(token)) throw new Refusal('The token is wrong.', { code: 'unauthorized' });
    const headers = { accept: 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(address, { ...request, headers }).catch(() => {
      throw new Refusal('The service does not answer.');
    });
    if (response.ok) return response;
    const problem: Partial<Problem> = await response.json().catch(() => ({}));
    throw new Refusal(problem.detail ?? `The service answered ${response.status}.`, problem);
  }
}
