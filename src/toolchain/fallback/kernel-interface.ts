/**
 * What a runtime or a driver relies on: the kernel descriptors, the metadata and the configuration registers.
 * Everything there counts, except the amounts of registers and scratch memory, which an optimizer may change, and the
 * switch for scratch memory, which follows from its amount.
 */

const METADATA = /^[ \t]*\.amdgpu_(?:pal_)?metadata$[\s\S]*?^[ \t]*\.end_amdgpu_(?:pal_)?metadata$/m;
const RESOURCE =
  /next_free_[sv]gpr|accum_offset|reserve_(vcc|flat_scratch)|inst_pref_size|(?<!user_)[asv]gpr_(spill_)?count|private_segment_(fixed|byte)_size|scratch_memory_size|stack_(frame_)?size|TMPRING_SIZE|enable_private_segment|system_sgpr_private_segment|scratch_en\b/;
const DESCRIPTOR = /^\t\.(amdhsa_kernel|amd_kernel_code_t)\b[\s\S]*?^\t\.end_\1/gm;
const LABEL = /^\s*\.(amdgcn_target|amd_amdgpu_isa|amdhsa_code_object_version)\b.*/gm;

/** The low ten bits of a PGM_RSRC1 register hold the VGPR and SGPR counts. */
const withoutRegisterCounts = (value: string): string =>
  Number.isNaN(Number(value)) ? value : `0x${((Number(value) & ~0x3ff) >>> 0).toString(16)}`;

const MESA_CONFIG = /^\t\.section\t\.AMDGPU\.config.*\n((?:\t\.long\t.*\n)+)/gm;
const MESA_RSRC1 = [0xb028, 0xb128, 0xb228, 0xb328, 0xb428, 0xb528, 0xb848];
/** The two spill counts, and the two scratch ring sizes. */
const MESA_RESOURCES = [0x4, 0x8, 0x286e8, 0xb860];

/** Mesa's configuration is a list of register numbers, each followed by its value. */
function mesaConfiguration(assembly: string): string[] {
  return [...assembly.matchAll(MESA_CONFIG)].flatMap(([, list = '']) =>
    [...list.matchAll(/\t\.long\t(.*)\n\t\.long\t(.*)\n/g)].flatMap(([, register, value = '']) => {
      const number = Number(register);
      if (MESA_RESOURCES.includes(number)) return [];
      return `register 0x${number.toString(16)}: ${MESA_RSRC1.includes(number) ? withoutRegisterCounts(value) : value}`;
    }),
  );
}

function interfaceOf(assembly: string): string[] {
  const blocks = [
    ...(assembly.match(LABEL) ?? []),
    ...(assembly.match(DESCRIPTOR) ?? []),
    METADATA.exec(assembly)?.[0],
  ];
  const lines = blocks
    .join('\n')
    .split('\n')
    .map((line) => line.trim().replace(/\s+/g, ' '))
    .filter((line) => !RESOURCE.test(line.replace(/^(\.amdhsa_kernel|(- )?\.(name|symbol):) .*/, '')))
    .map((line) => line.replace(/(?<=PGM_RSRC1\w*\)': ).*/, withoutRegisterCounts));
  return [...lines, ...mesaConfiguration(assembly)];
}

/** The first difference between the interfaces of two listings, in words. */
export function interfaceChange(plain: string, ours: string): string | undefined {
  const [before, after] = [interfaceOf(plain), interfaceOf(ours)];
  const index = before.findIndex((line, at) => line !== after[at]);
  if (index < 0 && before.length === after.length) return undefined;
  if (before.length === after.length) return `"${before[index]}" became "${after[index]}"`;
  const [longer, shorter] = before.length > after.length ? [before, new Set(after)] : [after, new Set(before)];
  // An argument is several lines, and its kind, the last of them, tells the most.
  const line = longer.findLast((each) => !shorter.has(each)) ?? longer.at(index);
  return `"${line}" ${longer === before ? 'was lost' : 'appeared'}`;
}
