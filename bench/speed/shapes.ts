/** Modules that grow in one direction each. Every step of them holds something to rewrite. */

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

function functionOf(name: string, lines: readonly string[]): string {
  const inputs = [
    'liveins: $vgpr0, $vgpr1, $sgpr0',
    '%v0:vgpr_32 = COPY $vgpr0',
    '%w:vgpr_32 = COPY $vgpr1',
    '%s:sreg_32 = COPY $sgpr0',
  ];
  const body = ['bb.0:', ...inputs, ...lines].map((line) => `${line.startsWith('bb.') ? '  ' : '    '}${line}\n`);
  return `---\nname: ${name}\ntracksRegLiveness: true\nbody: |\n${body.join('')}...\n`;
}

const maxima = (step: number, other: string): string[] => [
  `%m${step}:vgpr_32 = V_MAX_I32_e64 %v${step}, %w, implicit $exec`,
  `%v${step + 1}:vgpr_32 = V_MAX_I32_e64 %m${step}, ${other}, implicit $exec`,
];
const ownConstant = (step: number): string[] => [
  `%k${step}:sreg_32 = S_MOV_B32 ${step % 100}`,
  ...maxima(step, `%k${step}`),
];
const end = (steps: number): string => `S_ENDPGM 0, implicit %v${steps}`;

const SAVES_EXEC = 'implicit-def $exec, implicit-def dead $scc, implicit $exec';
const smallIf = (step: number): string[] => [
  `%p${step}:sreg_64 = V_CMP_LT_I32_e64 %v${step}, %w, implicit $exec`,
  `%e${step}:sreg_64 = SI_IF %p${step}, %bb.${2 * step + 2}, ${SAVES_EXEC}`,
  `bb.${2 * step + 1}:`,
  `%t${step}:vgpr_32 = V_ADD_U32_e32 ${step % 100}, %v${step}, implicit $exec`,
  `bb.${2 * step + 2}:`,
  `%v${step + 1}:vgpr_32 = PHI %v${step}, %bb.${2 * step}, %t${step}, %bb.${2 * step + 1}`,
  `SI_END_CF %e${step}, ${SAVES_EXEC}`,
];

const exitTo = (join: number, step: number): string[] => [
  ...ownConstant(step),
  `S_CMP_EQ_U32 %s, ${step}, implicit-def $scc`,
  `S_CBRANCH_SCC1 %bb.${join}, implicit $scc`,
  `bb.${step + 1}:`,
];

export const SHAPES: Record<string, (steps: number) => string> = {
  'one long block': (steps) => functionOf('f', [...range(steps).flatMap(ownConstant), end(steps)]),
  'many blocks': (steps) => functionOf('f', [...range(steps / 2).flatMap(smallIf), end(steps / 2)]),
  'a value with many users': (steps) =>
    functionOf('f', ['%k:sreg_32 = S_MOV_B32 7', ...range(steps).flatMap((step) => maxima(step, '%k')), end(steps)]),
  'a PHI with many inputs': (steps) => {
    const exits = steps / 2;
    const inputs = range(exits).map((step) => `%v${step + 1}, %bb.${step}`);
    const phi = `%r:vgpr_32 = PHI ${inputs.join(', ')}, %v0, %bb.${exits}`;
    const chain = range(exits).flatMap((step) => exitTo(exits + 1, step));
    return functionOf('f', [...chain, `bb.${exits + 1}:`, phi, 'S_ENDPGM 0, implicit %r']);
  },
  'deeply nested loops': (steps) => {
    const depth = steps / 2;
    const headers = range(depth).flatMap((step) => [`bb.${step + 1}:`, ...maxima(step, '%s')]);
    const latches = range(depth).flatMap((step) => [
      `S_CMP_EQ_U32 %s, ${step}, implicit-def $scc`,
      `S_CBRANCH_SCC1 %bb.${depth - step}, implicit $scc`,
      `bb.${depth + step + 1}:`,
    ]);
    return functionOf('f', [...headers, ...latches, end(depth)]);
  },
  'many functions': (steps) =>
    range(steps / 10)
      .map((number) => functionOf(`f${number}`, [...range(10).flatMap(ownConstant), end(10)]))
      .join(''),
};
