/** What a runtime and the hardware give a kernel: its registers on entry, the dispatch packet, the hidden arguments. */
import type { Kernel, Sizes } from '../../formats/assembly/kernel.js';
import { ADD_LANE_ID } from '../machine/accesses.js';
import type { Hint } from '../machine/random.js';
import { EXIT, type Location, type Wave } from '../machine/wave.js';

export interface Grid {
  readonly groupSize: Sizes;
  readonly groupCounts: Sizes;
  /** The workgroups that run, in order. */
  readonly groups: readonly Sizes[];
}

/** The high words of addresses. Each buffer has 2^37 bytes to itself, and fits the 48 bits of a descriptor. */
export const REGIONS = { arguments: 0x20, dispatch: 0x40, queue: 0x60, registers: 0x80 };
export const bufferHigh = (index: number): number => 0x100 + 0x20 * (index % 2040);

/** The high word of a return address, whose low word is the index of a line. */
export const RETURN_HIGH = 0xc0de00;

export const itemsOf = ([x, y, z]: Sizes): number => x * y * z;

/** The user SGPRs in the hardware's order, each with its words. */
const USER_SGPRS: Record<string, number[]> = {
  private_segment_buffer: [0, 0, -1, ADD_LANE_ID],
  dispatch_ptr: [0, REGIONS.dispatch],
  queue_ptr: [0, REGIONS.queue],
  kernarg_segment_ptr: [0, REGIONS.arguments],
  dispatch_id: [1, 0],
  flat_scratch_init: [0, 0],
  private_segment_size: [0],
};

export function modeOf({ field }: Kernel): number {
  const fields = ['float_round_mode_32', 'float_round_mode_16_64', 'float_denorm_mode_32', 'float_denorm_mode_16_64'];
  const floats = fields.reduce((bits, name, at) => bits | (field(name, at === 3 ? 3 : 0) << (2 * at)), 0);
  return floats | (field('dx10_clamp', 1) << 8) | (field('ieee_mode', 1) << 9);
}

const setterOf =
  (wave: Wave) =>
  (name: string, word: (lane: number) => number): void => {
    const place = wave.physical(name) as Location;
    const write = wave.writerAt(place, 32);
    for (let lane = 0; lane < (place.laneStep ? wave.size : 1); lane++) write(lane, word(lane));
  };

/** The VGPR after these holds the work-item's ids. */
export const ARGUMENT_REGISTERS = 31;
/** What lies below belongs to the callers. */
const STACK_POINTER = 0x10000;

/** Sets the wave up as a caller does. The arguments are drawn like memory, so that each version gets the same. */
export function enterFunction(wave: Wave, { target }: Kernel, hintOf: (register: number) => Hint): void {
  const set = setterOf(wave);
  const drawn = (slot: number, hint: Hint): number =>
    wave.memory.read({ space: 'global', high: REGIONS.registers, low: 4 * slot }, 4, hint, true);
  for (let index = 0; index < ARGUMENT_REGISTERS; index++) {
    const hint = hintOf(index);
    set(`vgpr${index}`, (lane) => drawn(64 * index + lane, hint));
  }
  set(`vgpr${ARGUMENT_REGISTERS}`, (lane) => lane);
  const stack = STACK_POINTER * (target.has('architected-flat-scratch') ? 1 : wave.size);
  const inRegisters = Array.from({ length: 14 }, (_, index) => drawn(64 * ARGUMENT_REGISTERS + index, 'integer'));
  const given = [...Object.values(USER_SGPRS).flat(), 0, ...inRegisters, EXIT, RETURN_HIGH, stack, stack];
  for (const [index, word] of given.entries()) set(`sgpr${index}`, () => word);
}

/** Sets up the wave whose first work-item is `wave.firstItem`. */
export function startWave(wave: Wave, { field, target }: Kernel, { groupSize }: Grid, group: Sizes): void {
  const set = setterOf(wave);
  const [waveIndex, waves] = [wave.firstItem / wave.size, Math.ceil(itemsOf(groupSize) / wave.size)];
  const user = Object.entries(USER_SGPRS).flatMap(([name, words]) => (field(`user_sgpr_${name}`) ? words : []));
  const isArchitected = target.has('architected-sgprs');
  const system = [
    ...group.filter((_, axis) => field(`system_sgpr_workgroup_id_${'xyz'[axis]}`, Number(axis === 0))),
    ...(field('system_sgpr_workgroup_info') ? [waves] : []),
    ...(field('system_sgpr_private_segment_wavefront_offset') ? [0] : []),
  ];
  const firstSystem = Math.min(field('user_sgpr_count', user.length) || 0, 32);
  for (const [index, word] of user.entries()) set(`sgpr${index}`, () => word);
  for (const [index, word] of system.entries()) set(`sgpr${firstSystem + index}`, () => word);
  // These are ttmp7 to ttmp9, and ttmp6, which is 0 outside a cluster.
  if (isArchitected)
    for (const [index, word] of [0, group[1] | (group[2] << 16), waveIndex << 25, group[0]].entries())
      set(`sgpr${114 + index}`, () => word);
  const [width, height] = groupSize;
  const axes = [
    (item: number) => item % width,
    (item: number) => Math.floor(item / width) % height,
    (item: number) => Math.floor(item / (width * height)),
  ]
    .slice(0, field('system_vgpr_workitem_id') + 1)
    .map((id) => (lane: number) => id(wave.firstItem + lane));
  if (target.has('packed-tid'))
    set('vgpr0', (lane) => axes.reduce((bits, id, axis) => bits | (id(lane) << (10 * axis)), 0));
  else for (const [axis, id] of axes.entries()) set(`vgpr${axis}`, id);
  wave.exec = (1n << BigInt(Math.min(wave.size, itemsOf(groupSize) - wave.firstItem))) - 1n;
}

export function dispatchWord({ groupSize, groupCounts }: Grid, offset: number): number {
  const [x, y, z] = groupSize;
  return (
    [3 << 16, x | (y << 16), z, ...groupSize.map((size, axis) => size * (groupCounts[axis] as number))][offset / 4] ?? 0
  );
}

const DYNAMIC_LDS_BYTES = 8192;

/** The value of an argument that the runtime chooses: a hidden one, or a pointer into LDS. */
export function runtimeArgument(kernel: Kernel, index: number, { groupSize, groupCounts }: Grid): bigint | undefined {
  const { kind = '' } = kernel.arguments[index] ?? {};
  if (kind === 'dynamic_shared_pointer') {
    const earlier = kernel.arguments.slice(0, index).filter((each) => each.kind === kind).length;
    return BigInt(Math.ceil((kernel.field('group_segment_fixed_size') || 0) / 256) * 256 + earlier * DYNAMIC_LDS_BYTES);
  }
  if (!kind.startsWith('hidden_')) return undefined;
  const axis = 'xyz'.indexOf(kind.slice(-1));
  if (kind.startsWith('hidden_block_count')) return BigInt(groupCounts[axis] ?? 0);
  if (kind.startsWith('hidden_group_size')) return BigInt(groupSize[axis] ?? 0);
  return kind === 'hidden_grid_dims' ? 3n : 0n;
}

/** A word of the argument segment, from each argument's bytes; `other` gives those that `bitsAt` leaves open. */
export function argumentWord(
  kernel: Kernel,
  offset: number,
  bitsAt: (index: number) => bigint | undefined,
  other: number,
): number {
  let word = other;
  for (const [index, argument] of kernel.arguments.entries()) {
    const [from, to] = [Math.max(offset, argument.offset), Math.min(offset + 4, argument.offset + argument.size)];
    const value = from < to ? bitsAt(index) : undefined;
    for (let byte = from; value !== undefined && byte < to; byte++) {
      const shift = 8 * (byte - offset);
      word = (word & ~(255 << shift)) | (Number((value >> BigInt(8 * (byte - argument.offset))) & 255n) << shift);
    }
  }
  return word >>> 0;
}
