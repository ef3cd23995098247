/** A picture in a frame that scrolls, with buttons for its size. */
import { html } from './dom.js';

const STEP = 1.25;
const [LEAST_SCALE, MOST_SCALE] = [0.05, 4];
/** At first a picture shrinks to fit its frame only as far as its text can still be read. */
const READABLE_SCALE = 0.9;

export function zoomable(picture: SVGElement, width: number, height: number): HTMLElement {
  const frame = html('div', { class: 'frame graph', tabindex: 0, role: 'group', 'aria-label': 'The graph' }, picture);
  picture.style.minWidth = `${READABLE_SCALE * width}px`;
  const scale = (): number => picture.getBoundingClientRect().width / width;
  const zoomTo = (wanted: number): void => {
    const next = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, wanted));
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = frame;
    const growth = next / scale();
    picture.style.minWidth = picture.style.maxWidth = `${next * width}px`;
    // What was in the middle stays there.
    const centred = (offset: number, size: number): number => (offset + size / 2) * growth - size / 2;
    frame.scrollTo(centred(scrollLeft, clientWidth), centred(scrollTop, clientHeight));
  };
  const fit = (): number => {
    const { maxHeight, padding } = getComputedStyle(frame);
    const margin = 2 * Number.parseFloat(padding) + 4;
    return Math.min(1, (frame.offsetWidth - margin) / width, (Number.parseFloat(maxHeight) - margin) / height);
  };
  const button = (label: string, wanted: () => number): HTMLElement => {
    const element = html('button', { type: 'button' }, label);
    element.addEventListener('click', () => zoomTo(wanted()));
    return element;
  };
  const buttons = [
    button('Zoom in', () => scale() * STEP),
    button('Zoom out', () => scale() / STEP),
    button('Fit', fit),
  ];
  return html('div', {}, html('div', { class: 'row zoom' }, ...buttons), frame);
}
