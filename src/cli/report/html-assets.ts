/** The style and the script inside an HTML report. Its content security policy admits them by their hashes. */

export const STYLE = `
:root { color-scheme: light dark; --gain: light-dark(#15703a, #5fd38a); --loss: light-dark(#b3261e, #ff8a80); }
body { font: 14px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 78rem; padding: 0 1rem; }
h2 { font-size: 1.1rem; margin: 2rem 0 0.5rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #8884; padding: 0.2rem 0.7rem; text-align: left; vertical-align: top; }
th button { background: none; border: 0; color: inherit; cursor: pointer; font: inherit; padding: 0; }
th[aria-sort="ascending"] button::after { content: " ▲"; }
th[aria-sort="descending"] button::after { content: " ▼"; }
td { overflow-wrap: anywhere; }
small { display: block; }
.scroll { overflow-x: auto; }
.number { text-align: right; white-space: nowrap; }
.gain { color: var(--gain); fill: var(--gain); }
.loss { color: var(--loss); fill: var(--loss); }
.same { fill: #888; }
.rule { fill: light-dark(#2c5fb8, #85b1ff); }
.pair { display: grid; gap: 0 3rem; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); }
.bars { align-items: center; display: grid; gap: 0.15rem 0.7rem; grid-template-columns: auto 1fr auto; }
.code { font: 12px/1.4 ui-monospace, monospace; }
.code td, .code th { border: 0; padding: 0 0.5rem; white-space: nowrap; }
.code td:nth-child(-n + 2) { text-align: right; }
.code td:last-child { white-space: normal; }
.stall { background: color-mix(in srgb, var(--loss) 15%, transparent); }
.bars svg { height: 0.9rem; width: 100%; }
`;

export const SCRIPT = `
for (const head of document.querySelectorAll('th:has(button)')) {
  head.addEventListener('click', () => {
    const sign = head.ariaSort === 'ascending' ? -1 : 1;
    for (const other of head.parentElement.cells) other.ariaSort = null;
    head.ariaSort = sign > 0 ? 'ascending' : 'descending';
    const body = head.closest('table').tBodies[0];
    const keyOf = (row) => row.cells[head.cellIndex].dataset.key ?? row.cells[head.cellIndex].textContent;
    const order = head.classList.contains('number')
      ? (a, b) => (parseFloat(a) || 0) - (parseFloat(b) || 0)
      : (a, b) => a.localeCompare(b);
    for (const row of [...body.rows].sort((a, b) => sign * order(keyOf(a), keyOf(b)))) body.append(row);
  });
}
`;
