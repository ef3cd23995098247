/** The three ways to run a module of kernels: on the host, as llc's final code, and as ours. */
import { execFileSync } from 'node:child_process';
import type { Listing } from '../../../dist/formats/assembly/listing.js';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { errorOf, execute, runProgram } from '../../../dist/toolchain/llvm/program.js';
import { STAGES, type StageName } from '../../../dist/toolchain/llvm/stages.js';
import { runWithPlugin } from '../../../dist/toolchain/plugin/ledger.js';
import { pluginFor } from '../../../dist/toolchain/plugin/store.js';
import { distance } from '../host.js';
import { ITEMS, type Kernel, SLOT_BYTES, shapeOf, spelled } from './ir.js';
import { type LaunchResult, runKernel } from './run-kernel.js';

const LLC = 'llc-22';

export interface Setting {
  readonly cpu: string;
  readonly features: string;
  readonly stage: StageName;
  /** Otherwise llc is stopped and resumed. */
  readonly usesPlugin?: boolean;
}

const outputBytes = ({ slots }: Kernel): number => slots.length * SLOT_BYTES;

const DRIVER = `
declare i64 @fwrite(ptr, i64, i64, ptr)
@stdout = external global ptr
define void @drive(ptr %kernel, ptr %in, i32 %rounds, i64 %size) {
entry:
  %out = alloca i8, i64 %size, align 16
  br label %round
round:
  %done = phi i32 [0, %entry], [%doneNext, %next]
  call void @llvm.memset(ptr %out, i8 0, i64 %size, i1 false)
  br label %item
item:
  %id = phi i32 [0, %round], [%idNext, %item]
  call void %kernel(ptr %in, ptr %out, i32 %id)
  %idNext = add i32 %id, 1
  %hasItems = icmp ult i32 %idNext, ${ITEMS}
  br i1 %hasItems, label %item, label %next
next:
  %doneNext = add i32 %done, 1
  %hasRounds = icmp ult i32 %doneNext, %rounds
  br i1 %hasRounds, label %round, label %end
end:
  %file = load ptr, ptr @stdout
  call i64 @fwrite(ptr %out, i64 1, i64 %size, ptr %file)
  ret void
}`;

/** Each kernel's output for each input. */
export function runOnHost(kernels: readonly Kernel[], inputs: readonly Buffer[]): Buffer[][] {
  const calls = kernels.flatMap((each) =>
    inputs.map(
      (_, index) =>
        `call void @drive(ptr @${each.name}, ptr @input${index}, i32 ${each.exchanges + 1}, i64 ${outputBytes(each)})`,
    ),
  );
  const module = [
    ...inputs.map(
      (bytes, index) =>
        `@input${index} = constant [${bytes.length} x i8] c"${bytes.toString('hex').replace(/../g, '\\$&')}", align 16`,
    ),
    ...kernels.map(({ text }) => text),
    DRIVER,
    `define i32 @main() {\n${calls.join('\n')}\nret i32 0\n}`,
  ].join('\n');
  const printed = execFileSync('lli-22', ['-O0', '-'], { input: module, stdio: 'pipe', maxBuffer: 1 << 28 });
  let end = 0;
  return kernels.map((kernel) =>
    inputs.map(() => {
      end += outputBytes(kernel);
      return printed.subarray(end - outputBytes(kernel), end);
    }),
  );
}

function argumentsOf({ cpu, features, stage }: Setting, flags: string[]): string[] {
  return [
    '-mtriple=amdgcn-amd-amdhsa',
    `-mcpu=${cpu}`,
    `-mattr=${features}`,
    ...(flags.includes('-O0') ? [] : ['-O3']),
    '--disable-symbolication',
    // SelectionDAG takes over the functions that GlobalISel cannot select.
    '-global-isel-abort=0',
    ...STAGES[stage].flags,
    ...flags,
    ...['-o', '-'],
  ];
}

const llc = async (setting: Setting, flags: string[], input: string): Promise<string> =>
  (await runProgram(LLC, argumentsOf(setting, flags), { input })).stdout.toString();

export const compilePlain = (ir: string, setting: Setting): Promise<string> => llc(setting, [], ir);

/** With SelectionDAG, whatever the setting. */
export const compileUnoptimized = (ir: string, setting: Setting): Promise<string> =>
  llc({ ...setting, stage: 'late' }, ['-O0'], ir);

/** Every rewrite is kept, whether or not the final code gains by it. */
export async function compileOurs(ir: string, setting: Setting): Promise<string> {
  const { cpu: target, features, stage, usesPlugin } = setting;
  if (usesPlugin) {
    const ended = await runWithPlugin({
      plugin: () => pluginFor(LLC),
      settings: { fallback: false, strict: true },
      run: (plugin, env) => execute([LLC, ...argumentsOf(setting, ['-load', plugin])], { input: ir, env }),
    });
    if (ended.ending !== 0) throw errorOf(LLC, ended);
    return ended.stdout.toString();
  }
  const code = await llc(setting, [STAGES[stage].stop], ir);
  const answer = runOptimizer({ format: 'mir-text', code, target, features, beforeMachineCse: stage === 'selected' });
  return llc(setting, ['-x=mir', STAGES[stage].resume], String(answer.code));
}

export function runOnGpu(listing: Listing, kernel: Kernel, input: Buffer): LaunchResult {
  const isUniform = kernel.text.includes('workgroup.id');
  return runKernel(listing, kernel.name, {
    args: [input, new Uint8Array(outputBytes(kernel))],
    groupSize: [isUniform ? 1 : ITEMS, 1, 1],
    groups: [isUniform ? ITEMS : 1, 1, 1],
    garbage: 0xdeadbeef,
  });
}

/** The first place where a run's output is not the host's. All NaNs count as equal. */
export function differenceOf({ slots }: Kernel, expected: Buffer, { buffers }: LaunchResult): string | undefined {
  const found = Buffer.from(buffers[1] ?? []);
  if (found.equals(expected)) return undefined;
  for (const [slot, type] of slots.entries()) {
    const { count, element, bits } = shapeOf(type);
    for (let index = 0; index < (8 * SLOT_BYTES) / bits; index++) {
      const start = slot * SLOT_BYTES + (index * bits) / 8;
      const [a = 0n, b = 0n] = [found, expected].map((bytes) =>
        bytes.subarray(start, start + bits / 8).reduceRight((value, byte) => (value << 8n) | BigInt(byte), 0n),
      );
      if (distance(a, b, spelled(element)) > 0n)
        return `output ${slot} (${type}) of item ${Math.floor(index / count)} is 0x${a.toString(16)}, and on the host 0x${b.toString(16)}`;
    }
  }
  return undefined;
}
