/** Listings as llc writes them, around a few instructions. */

export const times = (count, lines) => `${lines.trimEnd()}\n`.repeat(count);

export const loop = (label, body) => `.L${label}:\n${body}\ns_cbranch_scc1 .L${label}\n`;

export function listed(name, body, { cpu = 'gfx1100', isKernel = true, occupancy = 16, vgprs = 4, notes = '' } = {}) {
  const info = isKernel ? `; Kernel info:\n; Occupancy: ${occupancy}` : '; Function info:';
  return `.amdgcn_target "amdgcn-amd-amdhsa--${cpu}"\n; -- Begin function ${name}\n${body}\n${info}\n; NumVgprs: ${vgprs}\n${notes}\n`;
}
