/** Builds elements. Strings only ever become text nodes, so nothing that a user sends can become markup. */

type Attributes = Record<string, string | number>;
type Child = Node | string;

function filled<Kind extends Element>(node: Kind, attributes: Attributes, children: Child[]): Kind {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

export const html = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes, ...children: Child[]) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]): SVGElement =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as Kind;
}

/** A button that looks like a link. */
export function action(label: string, act: () => void): HTMLButtonElement {
  const button = html('button', { type: 'button', class: 'link' }, label);
  button.addEventListener('click', act);
  return button;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
