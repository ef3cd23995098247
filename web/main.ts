/** Wires the page together. */
import { decodeText } from '../src/formats/source.js';
import type { OptimizeResult } from '../src/optimizer/contract.js';
import { Api, type Catalog, Refusal } from './api.js';
import { showCharts } from './charts.js';
import { action, byId, html } from './dom.js';
import { Editor } from './editor.js';
import { EXAMPLES } from './examples.js';
import { Exports } from './exports.js';
import { drawDag } from './graph.js';
import { Messages } from './messages.js';
import { PipelineView } from './pipeline-view.js';
import { Remarks } from './remarks.js';
import { type Query, RequestForm } from './request-form.js';
import { showVerdicts } from './verdicts.js';
import { isLink, keep, linkTo, recall, type Work, workInLink } from './work.js';

const exampleChoice = byId<HTMLSelectElement>('example');
const fileChoice = byId<HTMLInputElement>('file');
const api = new Api();
const editor = new Editor(byId('editor'), edited);
const messages = new Messages(editor);
const remarks = new Remarks(editor);
const form = new RequestForm(changed, outdated);
const pipeline = new PipelineView({
  onChoice: (choice) => {
    forgetLink();
    form.set(choice);
  },
  onFunction: (name) => {
    // Also when the page chose it: an option that leaves it unchanged must not move on to another.
    form.set({ function: name });
    remarks.showFunction(name);
  },
  onSwitchOff: (rule) => form.switchOff(rule),
});
const currentWork = (): Work => ({ ...form.settings, code: editor.text });
const exports = new Exports(
  () => editor.text,
  async () => {
    const link = await linkTo(currentWork());
    history.replaceState(null, '', link);
    return link;
  },
);

let catalog: Catalog | undefined;
let running = new AbortController();
let opening = new AbortController();
/** The work in a link, while the user is asked whether it may replace their own. */
let linked: Work | undefined;

/** Calls off the run whose answer would no longer belong to what the page shows. */
function newRequest(): Query {
  running.abort();
  const query = form.queryFor(editor.text);
  exports.offerRequest(query, form.settings.file, api.token !== '');
  return query;
}

function setState(state: 'running' | 'outdated' | 'done'): void {
  byId('answer').dataset.state = state;
  byId('answer').ariaBusy = String(state === 'running');
}

/** The address holds a link only while that is what the page shows, or a reload would bring older work back. */
function forgetLink(): void {
  if (location.hash) history.replaceState(null, '', location.pathname + location.search);
}

function changed(): void {
  forgetLink();
  run();
}

function outdated(): void {
  forgetLink();
  newRequest();
  setState('outdated');
  byId('status').textContent = 'The input has changed. Press Optimize or Ctrl+Enter.';
}

function edited(isReplaced: boolean): void {
  opening.abort();
  // An example's target suits the example after a small edit, and no other code.
  const isOtherCode = isReplaced || editor.text.includes('"target-cpu"');
  form.set({ example: '', file: '', ...(isOtherCode && { exampleTarget: '' }) });
  showOrigin();
  outdated();
}

async function showDags(code: string, query: Query, result: OptimizeResult, signal: AbortSignal): Promise<void> {
  const draw = (answer: OptimizeResult): Element =>
    answer.format === 'dag' ? drawDag(answer.code) : html('p', {}, 'The service gave no DAG.');
  const graphOf = (changes: Query): Promise<Element> =>
    api
      .optimize(code, { ...query, emit: 'dag', verify: 'false', remarks: 'false', ...changes }, signal)
      .then(draw)
      .catch((error: Error) => html('p', {}, error.message));
  const [before, after] = await Promise.all([
    query.format === 'dag' ? drawDag(JSON.parse(code.trim())) : graphOf({ passes: '' }),
    result.format === 'dag' ? draw(result) : graphOf({}),
  ]);
  signal.throwIfAborted();
  byId('dag-before').replaceChildren(before);
  byId('dag-after').replaceChildren(after);
}

async function optimize(signal: AbortSignal): Promise<void> {
  const code = editor.text;
  const query = form.queryFor(code);
  exports.offerRequest(query, form.settings.file, api.token !== '');
  if (!code.trim()) return clearResult('Paste your code, or choose a file or an example.');
  const result = await api.optimize(code, { ...query, trace: 'true' }, signal);
  const isDag = query.format?.startsWith('dag');
  if (isDag) await showDags(code, query, result, signal);
  signal.throwIfAborted();
  byId('dag').hidden = !isDag;
  byId('result').hidden = false;
  messages.result(result);
  remarks.take(result.remarks);
  showVerdicts(result.verification);
  pipeline.show(result, catalog?.rules ?? [], form.settings);
  showCharts(result.stats);
  exports.offerResult(result);
}

function clearResult(status: string): void {
  byId('result').hidden = true;
  messages.status(status);
}

function fail(error: unknown): void {
  const code = error instanceof Refusal && error.problem.code;
  clearResult('');
  if (code === 'unauthorized') askForToken();
  else messages.problem(error);
  if (code === 'missing-target')
    byId('problem').append(
      ' ',
      action('Choose a target', () => byId('target').focus()),
    );
  if (code === 'cannot-resume') {
    const remedy = action('Optimize it anyway, not for llc', () => form.choose({ resume: 'false' }));
    byId('problem').append(' ', remedy);
  }
  setState('done');
}

function askForToken(): void {
  if (api.token) messages.problem(new Error('This token is wrong: the service does not accept it.'));
  else messages.status('Enter the token to begin.');
  byId('token-form').hidden = false;
  byId<HTMLInputElement>('token').select();
  byId('token').focus();
}

async function run(): Promise<void> {
  newRequest();
  running = new AbortController();
  const { signal } = running;
  setState('running');
  messages.status('Optimizing…');
  byId('not-kept').hidden = keep(currentWork());
  try {
    const offered = catalog ?? (await api.catalog());
    if (!catalog) form.offer(offered);
    catalog = offered;
    signal.throwIfAborted();
    await optimize(signal);
    setState('done');
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

function show({ code = '', ...settings }: Work): void {
  offerLink(undefined);
  editor.text = code;
  form.set({ example: '', exampleTarget: '', file: '', function: '', step: '', ...settings });
  showOrigin();
}

const holdsOwnCode = (): boolean => !form.settings.example && editor.text.trim() !== '';

function offerLink(work: Work | undefined): void {
  linked = work;
  byId('link-question').hidden = !work;
}

/** Anyone can send a link, so the user's own code goes only by a button. */
function openLink(): Promise<void> {
  return open(workInLink(location.hash), (work) =>
    (holdsOwnCode() && work.code !== editor.text ? offerLink : show)(work),
  );
}

/** Shows other code and optimizes it, unless the user has moved on by the time that it is there. */
async function open(work: Promise<Work>, take = show): Promise<void> {
  opening.abort();
  opening = new AbortController();
  const { signal } = opening;
  newRequest();
  setState('running');
  try {
    const opened = await work;
    if (signal.aborted) return;
    take(opened);
    await run();
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

async function workInExample({ file, target }: (typeof EXAMPLES)[number]): Promise<Work> {
  return { code: await api.example(file), example: file, file, exampleTarget: target };
}

function openFile(file: File): Promise<void> {
  forgetLink();
  const decode = (bytes: ArrayBuffer): string => decodeText(new Uint8Array(bytes));
  return open(file.arrayBuffer().then((bytes) => ({ code: decode(bytes), file: file.name })));
}

function showOrigin(): void {
  const { example = '', file } = form.settings;
  // The control holds an empty stand-in, so that choosing the same file again, after saving it, counts as a change.
  const named = new DataTransfer();
  if (file && !example) named.items.add(new File([], file));
  fileChoice.files = named.files;
  exampleChoice.value = example;
  byId('replace-code').hidden = true;
}

function openExample(): void {
  const example = EXAMPLES.find(({ file }) => file === exampleChoice.value);
  forgetLink();
  open(example ? workInExample(example) : Promise.resolve({}));
}

exampleChoice.append(...EXAMPLES.map(({ title, file }) => new Option(title, file)));
// An arrow key is enough to change the list, so the user's own code goes only by a button.
exampleChoice.addEventListener('change', () => {
  if (!holdsOwnCode()) openExample();
  else byId('replace-code').hidden = exampleChoice.value === '';
});
byId('replace-code').addEventListener('click', () => {
  exampleChoice.focus();
  openExample();
});
byId('open-link').addEventListener('click', () => {
  editor.focus();
  if (linked) open(Promise.resolve(linked));
});
byId('keep-code').addEventListener('click', () => {
  editor.focus();
  offerLink(undefined);
  forgetLink();
});
fileChoice.addEventListener('change', () => {
  const file = fileChoice.files?.[0];
  showOrigin();
  if (file) openFile(file);
});

function onSubmit(id: string, act: () => void): void {
  byId(id).addEventListener('submit', (event) => {
    event.preventDefault();
    act();
  });
}

onSubmit('request', run);
onSubmit('token-form', () => {
  api.token = byId<HTMLInputElement>('token').value.trim();
  byId('token-form').hidden = true;
  byId('optimize').focus();
  run();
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
intercept('drop', ({ dataTransfer }) => dataTransfer?.files[0] && openFile(dataTransfer.files[0]));

// A browser may discard a hidden tab without any further event.
document.addEventListener('visibilitychange', () => keep(currentWork()));
window.addEventListener('pagehide', () => keep(currentWork()));
window.addEventListener('hashchange', () => isLink(location.hash) && openLink());

// Kept work is shown first, so that a link has to ask before it replaces it.
const kept = recall();
if (kept) show(kept);
if (isLink(location.hash)) await openLink();
else await (kept?.code ? run() : open(workInExample(EXAMPLES[0])));
