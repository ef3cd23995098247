import t from 'tap';
import { measureFunctions } from '../../dist/formats/assembly/figures.js';
import { kernel, LOAD, STORE, verdictOf } from '../check/final/listings.js';
import { needs, run } from '../helpers/programs.js';

t.test('lines may end with LF, CRLF or CR', async (t) => {
  const listing = kernel(`${LOAD}v_add_u32 v1, 1, v1 ; one more${STORE}`);
  for (const end of ['\r\n', '\r']) {
    t.equal(verdictOf(listing, listing.replaceAll('\n', end)).verdict, 'equal');
    t.equal(verdictOf(listing, listing.replace('v1, 1,', 'v1, 2,').replaceAll('\n', end)).verdict, 'different');
  }
});

t.test('a name may hold quotes, commas and semicolons', needs('llc-22'), async (t) => {
  const compile = (caller, callee, addend) =>
    run('llc-22', ['-mtriple=amdgcn-amd-amdhsa', '-mcpu=gfx900'], {
      input: `define hidden i32 @"${callee}"(i32 %x) noinline {
          %y = add i32 %x, ${addend}
          ret i32 %y
        }
        define amdgpu_kernel void @"${caller}"(ptr addrspace(1) %p, i32 %x) {
          %v = call i32 @"${callee}"(i32 %x)
          store i32 %v, ptr addrspace(1) %p
          ret void
        }`,
    }).stdout;
  const [plain, odd, other] = [
    ['k', 'f', 1],
    ['a\\22b;c, d', 'g\\22 (x.y, z\\5C', 1],
    ['a\\22b;c, d', 'g\\22 (x.y, z\\5C', 2],
  ].map((names) => compile(...names));
  const figures = (listing) => measureFunctions(listing).map(({ figures }) => figures);
  t.same(figures(odd), figures(plain));
  t.has(verdictOf(odd, plain), { function: 'a"b;c, d', verdict: 'equal' });
  t.equal(verdictOf(odd, other).verdict, 'different');
});
