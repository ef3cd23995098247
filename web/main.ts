/** Wires the page together. */
import { decodeText } from '../src/formats/source.js';
import { Api, type Catalog, Refusal } from './api.js';
import { showCharts } from './charts.js';
import { curlCommand } from './curl.js';
import { byId, html } from './dom.js';
import { Editor } from './editor.js';
import { EXAMPLES } from './examples.js';
import { drawDag } from './graph.js';
import { Messages } from './messages.js';
import { PipelineView } from './pipeline-view.js';
import { formatOf, offerChoices, queryFor, targetChoice } from './request-form.js';

const exampleChoice = byId<HTMLSelectElement>('example');
const fileChoice = byId<HTMLInputElement>('file');
const api = new Api();
const editor = new Editor(byId('editor'), () => {
  exampleChoice.value = '';
  fileName = undefined;
});
const messages = new Messages(editor);
const pipeline = new PipelineView();

let catalog: Catalog | undefined;
/** The file that the editor holds, until it is edited. */
let fileName: string | undefined;
let latest = new AbortController();

function offerDownload(id: string, name: string, text: string): void {
  const link = byId<HTMLAnchorElement>(id);
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(new Blob([text])), download: name, hidden: false });
}

async function showDags(code: string, query: Record<string, string>, signal: AbortSignal): Promise<void> {
  const graphOf = async (changes: Record<string, string>): Promise<Element> => {
    const result = await api.optimize(code, { ...query, emit: 'dag', verify: 'false', ...changes }, signal);
    return result.format === 'dag' ? drawDag(result.code) : html('p', {}, 'The service gave no DAG.');
  };
  const explain = (error: Error): Element => html('p', {}, error.message);
  const [before, after] = await Promise.all([
    query.format === 'dag' ? drawDag(JSON.parse(code)) : graphOf({ passes: '' }).catch(explain),
    graphOf({}).catch(explain),
  ]);
  signal.throwIfAborted();
  byId('dag-before').replaceChildren(before);
  byId('dag-after').replaceChildren(after);
}

async function optimize(signal: AbortSignal): Promise<void> {
  const code = editor.text.replace(/^\uFEFF/, '');
  const query = queryFor(code);
  const extension = { 'mir-text': 'mir', mir: 'json', dag: 'json', 'dag-text': 'txt' }[formatOf(code)];
  const name = fileName ?? `input.${extension}`;
  byId('curl').textContent = curlCommand(query, name, api.token !== '');
  offerDownload('save-input', name, code);
  messages.status('Optimizing…');
  const result = await api.optimize(code, { ...query, trace: 'true' }, signal);
  const isDag = formatOf(code).startsWith('dag');
  if (isDag) await showDags(code, query, signal);
  byId('dag').hidden = !isDag;
  byId('result').hidden = false;
  pipeline.show(result, catalog?.rules ?? []);
  showCharts(result.stats);
  if (result.format === 'mir-text') offerDownload('save-output', 'optimized.mir', result.code);
  messages.result(result);
}

/** Optimizes, after `load` has filled the editor. A newer run calls off an older one. */
async function run(load?: (signal: AbortSignal) => Promise<void>): Promise<void> {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  byId('result').ariaBusy = 'true';
  try {
    if (!catalog) {
      catalog = await api.catalog();
      offerChoices(catalog);
    }
    await load?.(signal);
    await optimize(signal);
  } catch (error) {
    if (signal.aborted) return;
    byId('result').hidden = byId('save-output').hidden = true;
    if (error instanceof Refusal && error.status === 401) askForToken(error);
    else messages.problem(error);
  }
  byId('result').ariaBusy = 'false';
}

function askForToken(refusal: Refusal): void {
  if (api.token) messages.problem(refusal);
  else messages.status('Enter the token to begin.');
  byId('token-form').hidden = false;
  byId('token').focus();
}

const showExample = ({ file, target }: (typeof EXAMPLES)[number]): Promise<void> =>
  run(async (signal) => {
    const text = await api.example(file);
    signal.throwIfAborted();
    editor.text = text;
    exampleChoice.value = fileName = file;
    targetChoice.value = target;
  });

const showFile = (file: File): Promise<void> =>
  run(async () => {
    editor.text = decodeText(new Uint8Array(await file.arrayBuffer())).replace(/^\uFEFF/, '');
    fileName = file.name;
  });

function onSubmit(id: string, act: () => void): void {
  byId(id).addEventListener('submit', (event) => {
    event.preventDefault();
    act();
  });
}

onSubmit('request', () => run());
onSubmit('token-form', () => {
  api.token = byId<HTMLInputElement>('token').value.trim();
  byId('token-form').hidden = true;
  exampleChoice.focus();
  return editor.text ? run() : showExample(EXAMPLES[0]);
});

exampleChoice.append(new Option('your own code', ''), ...EXAMPLES.map(({ title, file }) => new Option(title, file)));
byId('request').addEventListener('change', ({ target }) => {
  const [example, file] = [EXAMPLES.find(({ file }) => file === exampleChoice.value), fileChoice.files?.[0]];
  if (target === exampleChoice) return example && showExample(example);
  if (target !== fileChoice) return run();
  // Emptied, so that choosing the same file again, after saving it, counts as a change.
  fileChoice.value = '';
  return file && showFile(file);
});

// These listen while the event is on its way down, to come before the editor's own handling.
const intercept = <Type extends keyof DocumentEventMap>(type: Type, take: (event: DocumentEventMap[Type]) => unknown) =>
  document.addEventListener(
    type,
    (event) => {
      if (!take(event)) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
intercept('keydown', ({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && run());
intercept('dragover', ({ dataTransfer }) => dataTransfer?.types.includes('Files'));
intercept('drop', ({ dataTransfer }) => dataTransfer?.files[0] && showFile(dataTransfer.files[0]));

await showExample(EXAMPLES[0]);
