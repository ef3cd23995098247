/**
 * Image opcodes come in 15,000 spellings, one for each register count and encoding. No pass looks at their
 * operands, so the tables hold one entry for each family, such as IMAGE_SAMPLE_LZ.
 */
export function imageFamily(name: string): string | undefined {
  return name.startsWith('IMAGE_') ? name.replace(/_(V\d+|[a-z]).*$/, '') : undefined;
}
