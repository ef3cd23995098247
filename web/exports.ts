/** What can be taken away from the page: the input, the result, its remarks, the curl command and a link. */
import type { OptimizeResult } from '../src/optimizer/contract.js';
import { curlCommand } from './curl.js';
import { byId, html } from './dom.js';
import type { Query } from './request-form.js';

const EXTENSIONS: Record<string, string> = { 'mir-text': 'mir', mir: 'json', dag: 'json', 'dag-text': 'txt' };
const CONFIRMATION_MS = 2000;

interface File {
  readonly name: string;
  readonly text: string;
}

const jsonText = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

function save({ name, text }: File): void {
  const href = URL.createObjectURL(new Blob([text]));
  html('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function copy(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that comes over plain HTTP from another machine has only the older way.
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!isCopied) throw new Error('The browser does not let the page copy.');
}

export class Exports {
  private readonly curl = byId<HTMLTextAreaElement>('curl');
  private output: File | undefined;
  private remarks: OptimizeResult['remarks'];
  private inputName = '';

  constructor(code: () => string, link: () => Promise<string>) {
    byId('save-input').addEventListener('click', () => save({ name: this.inputName, text: code() }));
    byId('save-output').addEventListener('click', () => this.output && save(this.output));
    byId('save-remarks').addEventListener('click', () =>
      save({ name: 'remarks.json', text: jsonText(this.remarks ?? []) }),
    );
    this.curl.addEventListener('focus', () => this.curl.select());
    this.onCopy('copy-output', () => this.output?.text ?? '');
    this.onCopy('copy-curl', () => this.curl.value);
    this.onCopy('copy-link', link);
  }

  /** Withdraws the result, which belongs to an earlier request. */
  offerRequest(query: Query, file: string | undefined, needsToken: boolean): void {
    this.inputName = file || `input.${EXTENSIONS[query.format ?? '']}`;
    this.curl.value = curlCommand(query, this.inputName, needsToken);
    this.offerResult(undefined);
  }

  offerResult(result: OptimizeResult | undefined): void {
    this.output = result && {
      name: `optimized.${EXTENSIONS[result.format]}`,
      text: result.format === 'mir-text' ? result.code : jsonText(result.code),
    };
    this.remarks = result?.remarks;
    for (const id of ['save-output', 'copy-output', 'save-remarks']) byId<HTMLButtonElement>(id).disabled = !result;
  }

  private onCopy(id: string, text: () => string | Promise<string>): void {
    const note = html('span', { role: 'status', class: 'faint' });
    let timer: number | undefined;
    byId(id).after(note);
    byId(id).addEventListener('click', async () => {
      clearTimeout(timer);
      note.textContent = '';
      try {
        await copy(await text());
        note.textContent = 'Copied.';
        timer = window.setTimeout(() => note.replaceChildren(), CONFIRMATION_MS);
      } catch (error) {
        note.textContent = (error as Error).message;
      }
    });
  }
}
