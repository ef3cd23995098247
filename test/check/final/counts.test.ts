/** Executed instructions come only from trials that run the main loops. */
import { join } from 'node:path';
import t from 'tap';
import { readListing } from '../../../dist/formats/assembly/listing.js';
import { llc } from '../../helpers/llc.js';
import { gcnopt, needs } from '../../helpers/programs.js';
import { verdictOf } from './listings.js';

/** `bound` gives the trips from the argument `%size`, and each trip takes a root. */
const summing = (bound, factor = '3.0') =>
  llc(
    ['-mcpu=gfx900'],
    `target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %size) {
start:
  %trips = ${bound}
  br label %head
head:
  %trip = phi i32 [ 0, %start ], [ %next, %body ]
  %sum = phi float [ 1.0, %start ], [ %more, %body ]
  %goes = icmp ult i32 %trip, %trips
  br i1 %goes, label %body, label %end
body:
  %root = call float @llvm.sqrt.f32(float %sum)
  %more = fadd float %root, ${factor}
  %next = add i32 %trip, 1
  br label %head
end:
  store float %sum, ptr addrspace(1) %out
  ret void
}`,
  );

t.test('a loop over large blocks is run, and counted', needs('llc-22'), async (t) => {
  const listing = summing('lshr i32 %size, 12');
  const inLoop = readListing(listing).lines.filter(({ depth, text }) => depth > 0 && text.startsWith('v_')).length;
  const { verdict, counts } = verdictOf(listing, listing);
  t.equal(verdict, 'equal');
  t.ok(inLoop > 10 && counts.before.valu >= 8 * inLoop, `${counts.before.valu} executed, ${inLoop} in the loop`);
  t.equal(verdictOf(listing, summing('lshr i32 %size, 12', '5.0')).verdict, 'different', 'and compared');
});

t.test('a loop that no trial runs often gives no figure', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ 'k.s': summing('and i32 %size, 3') });
  const path = join(cwd, 'k.s');
  t.match(gcnopt(['verify', path, path]), {
    status: 0,
    stdout: /executed: no figure, since no trial ran each main loop/,
  });
  const { stdout } = gcnopt(['report', path, path, '--verify']);
  t.match(stdout, /^Equal functions without executed figures: 1$/m);
  t.notMatch(stdout, /^Executed/m);
});
