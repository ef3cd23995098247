/** Small listings, written by hand. */
import { readListing } from '../../../dist/formats/assembly/listing.js';
import { compareListings } from '../../../dist/optimizer/verify.js';

/** A kernel `k(global *out, global *in, int n)`. Its body finds them in s[4:5], s[6:7] and s8, and its id in v0. */
export function kernel(body, { cpu = 'gfx900', fields = {}, rest = '' } = {}) {
  const all = { user_sgpr_count: 2, user_sgpr_kernarg_segment_ptr: 1, float_denorm_mode_32: 3, ...fields };
  return `	.amdgcn_target "amdgcn-amd-amdhsa--${cpu}"
	.text
	.type k,@function
k:
	s_load_dwordx4 s[4:7], s[0:1], 0x0
	s_load_dword s8, s[0:1], 0x10
	s_waitcnt lgkmcnt(0)
${body}
	s_endpgm
${rest}
	.section .rodata,"a",@progbits
	.amdhsa_kernel k
${Object.entries(all)
  .map(([name, value]) => `		.amdhsa_${name} ${value}`)
  .join('\n')}
	.end_amdhsa_kernel
	.amdgpu_metadata
amdhsa.kernels:
  - .symbol: k.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer }
      - { .offset: 8, .size: 8, .value_kind: global_buffer }
      - { .offset: 16, .size: 4, .value_kind: by_value }
	.end_amdgpu_metadata
`;
}

/** v1 = in[id] */
export const LOAD = 'v_lshlrev_b32 v1, 2, v0\nglobal_load_dword v1, v1, s[6:7]\n';
/** out[id] = v1 */
export const STORE = '\nv_lshlrev_b32 v9, 2, v0\nglobal_store_dword v9, v1, s[4:5]\n';

export const callable = (body) =>
  `.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n.type f,@function\nf:\n${body}\ns_setpc_b64 s[30:31]\n`;

export const verdictOf = (before, after) => compareListings(readListing(before), readListing(after))[0];
