/** What opcodes and intrinsics are for. Passes ask this, and never look at a name. */
import { type Opcode, perOpcode } from '../target/opcodes.js';

/** Intrinsics stand here in lower case, without their `llvm.amdgcn.`. */
const ROLES = {
  copy: /^COPY$/,
  /** Gives its one source unchanged. */
  move: /^(S_MOV_B(32|64)|(S|AV)_MOV_B(32|64)_IMM_PSEUDO|V_MOV_B(32|64)_(e32|e64|PSEUDO)|V_MOV_B16_t16_e(32|64)|V_ACCVGPR_WRITE_B32_e64|G_(F?CONSTANT|BITCAST|INTTOPTR|PTRTOINT))$/,
  /** Gives its source too, but tells llc something, so nothing may look through it. */
  marker:
    /^(G_(FREEZE|ASSERT_(SEXT|ALIGN)|FRAME_INDEX|GLOBAL_VALUE)|(SOFT_|STRICT_)?WQM|(STRICT_)?WWM|S_MOV_B\d+_term|S_MOVK_I32)$/,
  assertZeroExtended: /^G_ASSERT_ZEXT$/,
  undefined: /^(G_)?IMPLICIT_DEF$/,
  tuple: /^REG_SEQUENCE$/,
  insert: /^INSERT_SUBREG$/,
  merge: /^G_(MERGE_VALUES|BUILD_VECTOR(_TRUNC)?|CONCAT_VECTORS)$/,
  split: /^G_UNMERGE_VALUES$/,
  /** Keeps the low bits, and leaves any others undefined. */
  resize: /^G_(TRUNC|ANYEXT)$/,
  zeroExtend: /^G_ZEXT$/,
  signExtend: /^G_SEXT$/,
  /** Gives a lane mask that is 0 in the inactive lanes. */
  compare: /^V_CMP_/,
  globalAddress: /^SI_PC_ADD_REL_OFFSET$/,
  /** Its operands are the data, the descriptor, an index, the vector and the scalar offset, and the immediate. */
  genericBuffer: /^G_AMDGPU_BUFFER_(LOAD|STORE)(_[US]?(BYTE|SHORT))?$/,
  readFirstLane: /^(V_READFIRSTLANE_B32|readfirstlane)$/,
  readLane: /^(V_READLANE_B32|readlane)$/,
  writeLane: /^(V_WRITELANE_B32|writelane)$/,
  /** Each lane reads the lane that its address names. */
  permute: /^DS_BPERMUTE_B32$/,
  ballot: /^ballot$/,
  inverseBallot: /^inverse\.ballot$/,
  jump: /^(S_BRANCH|G_BR)$/,
  branch: /^(S_CBRANCH_(SCC[01]|(VCC|EXEC)N?Z)|G_BRCOND|SI_WATERFALL_LOOP)$/,
  if: /^SI_IF$/,
  else: /^SI_ELSE$/,
  break: /^(SI_IF_BREAK|if\.break)$/,
  loop: /^SI_LOOP$/,
  endIf: /^(SI_END_CF|end\.cf)$/,
  /** Control flow that the legalizer has yet to turn into the five above. */
  structure: /^(if|else|loop)$/,
  kill: /^SI_KILL/,
  demote: /^SI_DEMOTE/,
  narrowExec: /^S_AND_SAVEEXEC_B/,
  widenExec: /^S_OR_SAVEEXEC_B/,
  return: /^SI_RETURN$/,
  assembly: /^INLINEASM/,
  /** Only sums up the operands of the instructions in its braces. */
  bundle: /^BUNDLE$/,
};

export type Role = keyof typeof ROLES | 'other';

const TRAITS = {
  /** Its mere presence tells llc something. */
  mustStay:
    /^(KILL|WQM|SOFT_WQM|STRICT_\w+|WWM\w*|BUNDLE|PATCH\w+|STACKMAP|STATEPOINT|FAULTING_OP|LOCAL_ESCAPE|SI_SPILL\w+|G_DYN_STACKALLOC)$/,
  /** It only tells llc's scheduler what not to move, and leaves no code. */
  guidesScheduler: /^SCHED_BARRIER$/,
  steersScheduler: /^(SCHED_(GROUP_)?BARRIER|IGLP_OPT)$/,
  onlyWaits: /^S_NOP$/,
  /** What it gives depends on where it stands, in a way that its operands do not show. */
  isBoundToPlace: /^(S_GETPC|SI_)/,
  /** llc switches inactive lanes on for it. */
  needsWholeWave: /WWM|STRICT_WQM|V_SET_INACTIVE|WHOLE_WAVE|wwm|strict\.wqm|set\.inactive|whole\.wave/,
  /** llc switches a quad's helper lanes on for it, in any kind of function. */
  needsQuads: /^(WQM|(LDS|DS)_(PARAM|DIRECT)_LOAD|wqm$|image\.(sample|gather|getlod)|lds\.(param|direct))/,
  /** Its result tells which lanes are on. */
  seesLanes: /^(V_READFIRSTLANE_B32|ballot|[if]cmp|readfirstlane|wave\.reduce)/,
  countsLanes: /^(V_MBCNT|mbcnt)/,
  /** It will write EXEC, though no operand says so. */
  changesLanes: /^(INLINEASM|kill|wqm\.demote|init\.exec|init\.whole\.wave|if$|else|loop|end\.cf)/,
  /** It will write MODE, though no operand says so. */
  changesMode: /^(G_SET_|s\.setreg)/,
  givesFloats: /IMAGE|INTERP|PARAM|FORMAT|_F32/i,
  /** It does the same to both halves of its sources. */
  isPairwise: /^V_PK_/,
  /** It adds the products of its first two sources' bytes to the third. */
  isByteDot: /^V_DOT4C?_[IU]32_(I|U|IU)8(_e32|_e64)?$/,
  /** A constant operand says which logic it does. */
  hasTruthTable: /^V_BITOP3_/,
  /** It has forms that hold a literal factor or addend. */
  isMultiplyAdd: /^V_(FMAC?|MA[CD])_F/,
  /** It is one of the integer opcodes with `rev` in their names, or becomes one if its sources are exchanged. */
  hasReversedTwin: /^V_(SUBB?(REV)?(_CO)?_U|[AL]SH[LR]REV)/,
  /** llc makes two moves of it, unless the target has one. */
  isWideMove: /_MOV_B64\w*_PSEUDO$/,
};

/** What a branch tests: it is taken if that is not 0, or, when inverted, if it is. */
export interface Test {
  readonly register: 'scc' | 'vcc' | 'exec' | 'operand';
  readonly isInverted: boolean;
}

export interface Purpose {
  readonly role: Role;
  readonly traits: Readonly<Record<keyof typeof TRAITS, boolean>>;
  readonly test: Test | undefined;
}

function testOf(name: string): Test {
  const register = (['scc', 'vcc'] as const).find((each) => name.toLowerCase().includes(each));
  return { register: register ?? (name === 'G_BRCOND' ? 'operand' : 'exec'), isInverted: /(0|[^N]Z)$/.test(name) };
}

function purposeNamed(name: string): Purpose {
  const role = (Object.entries(ROLES).find(([, pattern]) => pattern.test(name))?.[0] ?? 'other') as Role;
  const traits = Object.fromEntries(Object.entries(TRAITS).map(([trait, pattern]) => [trait, pattern.test(name)]));
  return { role, traits: traits as Purpose['traits'], test: role === 'branch' ? testOf(name) : undefined };
}

const opcodePurpose = perOpcode(({ name }) => purposeNamed(name));

export const purposeOf = (opcode: Opcode, intrinsic = ''): Purpose =>
  intrinsic ? purposeNamed(intrinsic.replace('llvm.amdgcn.', '')) : opcodePurpose(opcode);
