/** Does what `tsc` does, and lowers the optimizer's modules on the way. */
import ts from 'typescript';
import { lowering } from './lower.js';

/** Lowering trusts the types, so it keeps to the folders that hold no values from libraries or unchecked JSON. */
const LOWERED = /(^|\/)src\/(analysis|check|formats\/mir-text|ir|meaning|passes|target)\//;

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, '.');
const program = ts.createProgram(fileNames, options);
const before = [lowering(program, (file) => LOWERED.test(file))];
const diagnostics = [...errors, ...ts.getPreEmitDiagnostics(program)];
diagnostics.push(...program.emit(undefined, undefined, undefined, false, { before }).diagnostics);
if (diagnostics.length > 0) {
  console.error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  process.exitCode = 1;
}
