import t from 'tap';
import { readEmbeddedIr } from '../../dist/formats/mir-text/embedded-ir.js';
import { Source } from '../../dist/formats/source.js';

const BODIES = {
  'several lines': '{\n    ret void\n  }',
  'one line': '{ ret void }',
  'one line, and a brace in a comment': '{ ret void } ; {',
  'braces of its own': '{\n    %x = insertvalue { i32 } poison, i32 1, 0\n    ret void\n  }',
  'its end after an instruction': '{\n    ret void }',
};

for (const [name, body] of Object.entries(BODIES))
  for (const lineBreak of ['\n', '\r\n']) {
    const lines = [`define void @f() ${body}`, '@table = constant i32 1', `define void @g() #0 ${body}`];
    const text = [...lines, 'attributes #0 = { strictfp }'].join('\n  ').replaceAll('\n', lineBreak);
    const { functions, globals } = readEmbeddedIr(new Source(text), { start: 0, end: text.length });
    t.same([...functions.keys(), ...globals.keys()], ['f', 'g', 'table'], `what follows a body of ${name} is read`);
    t.match(functions.get('g').attributes, 'strictfp');
  }
