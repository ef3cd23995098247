/** Remarks for a terminal, and in the YAML format that LLVM's remark tools read. */
import type { Command } from 'commander';
import type { Remark } from '../optimizer/contract.js';
import { printable } from '../support/errors.js';
import type { Outputs } from '../support/outputs.js';

export interface RemarkFlags {
  remarks?: boolean;
  remarksFile?: string;
}

/** A remark with the file that its line is in. */
export type PlacedRemark = Remark & { readonly file: string };

export const withRemarkOptions = (command: Command): Command =>
  command
    .option('--remarks', 'print each rewrite and each near miss to standard error')
    .option('--remarks-file <file>', "write them in LLVM's YAML remark format");

export const wantsRemarks = ({ remarks, remarksFile }: RemarkFlags): boolean => Boolean(remarks || remarksFile);

export function claimRemarksFile({ remarksFile }: RemarkFlags, outputs: Outputs): void {
  if (remarksFile) outputs.claim(remarksFile);
}

export const placeRemarks = (file: string, remarks: readonly Remark[] = []): PlacedRemark[] =>
  remarks.map((remark) => ({ ...remark, file }));

function describeRemark({ file, line, column = 1, pointer, kind, rule, message, ...remark }: PlacedRemark): string {
  const place = line === undefined ? (pointer?.replace(/^\/code/, '#') ?? '') : `:${line}:${column}`;
  const event = `${rule} ${kind === 'passed' ? 'applied' : 'missed'}`;
  return `${printable(`${file}${place}: remark: in ${remark.function}: ${event}: ${message} [${remark.pass}]`)}\n`;
}

/** LLVM's remark reader takes off single quotes and knows no other style, which rules out a YAML library. */
const scalar = (text: string): string => `'${text.replace(/\p{Cc}/gu, '\uFFFD').replaceAll("'", "''")}'`;

function remarkDocument(remark: PlacedRemark): string {
  const { file, line, column = 1, pointer } = remark;
  return [
    `--- !${remark.kind === 'passed' ? 'Passed' : 'Missed'}`,
    `Pass:            ${remark.pass}`,
    `Name:            ${scalar(remark.rule)}`,
    ...(line === undefined ? [] : [`DebugLoc:        { File: ${scalar(file)}, Line: ${line}, Column: ${column} }`]),
    `Function:        ${scalar(remark.function)}`,
    'Args:',
    `  - String:          ${scalar(remark.message)}`,
    ...(pointer === undefined ? [] : [`  - Pointer:         ${scalar(pointer)}`]),
    '...\n',
  ].join('\n');
}

export function showRemarks(remarks: readonly PlacedRemark[], flags: RemarkFlags, outputs: Outputs): void {
  if (flags.remarks) process.stderr.write(remarks.map(describeRemark).join(''));
  if (flags.remarksFile) outputs.write(flags.remarksFile, remarks.map(remarkDocument).join(''));
}
