/** The choices that make up a request. */
import { textFormatOf } from '../src/formats/names.js';
import type { Format } from '../src/optimizer/contract.js';
import type { Catalog } from './api.js';
import { byId, html } from './dom.js';

/** JSON is not parsed here: the service tells better what is wrong with broken JSON. */
export const formatOf = (code: string): Format => textFormatOf(code) ?? (/"nodes"\s*:/.test(code) ? 'dag' : 'mir');

export const targetChoice = byId<HTMLSelectElement>('target');

export function offerChoices({ targets, passes }: Catalog): void {
  const options = targets.map(({ name, aliases: [alias] }) => new Option(alias ? `${name} (${alias})` : name, name));
  targetChoice.replaceChildren(new Option('as the code says', ''), ...options);
  byId('passes').replaceChildren(
    ...passes.map(({ name, summary }) =>
      html('label', { title: summary }, html('input', { type: 'checkbox', value: name, checked: '' }), ` ${name}`),
    ),
  );
}

export function queryFor(code: string): Record<string, string> {
  const boxes = [...byId('passes').querySelectorAll('input')];
  const passes = boxes.filter(({ checked }) => checked).map(({ value }) => value);
  const features = byId<HTMLInputElement>('features').value.trim();
  return {
    format: formatOf(code),
    emit: 'mir-text',
    ...(targetChoice.value && { target: targetChoice.value }),
    ...(features && { features }),
    ...(passes.length < boxes.length && { passes: passes.join(',') }),
    ...(byId<HTMLInputElement>('verify').checked && { verify: 'true' }),
  };
}
