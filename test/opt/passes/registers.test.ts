import t from 'tap';
import { Value } from '../../../dist/core/ir/graph.js';
import { homeNamed } from '../../../dist/core/ir/home.js';
import { slice } from '../../../dist/core/semantics/operation.js';
import { operandOf } from '../../../dist/opt/select/registers.js';

const partOf = (className, word, bits) => {
  const value = new Value(0);
  value.setHome(homeNamed(className));
  return operandOf(slice(value, 32 * word, bits), bits)?.subregister.name;
};

t.test('only aligned parts of an SGPR tuple have a name', async (t) => {
  t.equal(partOf('sgpr_256', 2, 64), 'sub2_sub3');
  t.equal(partOf('sgpr_256', 1, 64), undefined);
  t.equal(partOf('sgpr_256', 4, 96), 'sub4_sub5_sub6');
  t.equal(partOf('sgpr_256', 2, 96), undefined);
  t.equal(partOf('vreg_256', 1, 64), 'sub1_sub2');
});
