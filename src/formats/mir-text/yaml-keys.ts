/** The YAML keys of a function in LLVM 19 to 23, by where each stands and the value that it takes. */

export type ValueKind = 'flag' | 'number' | 'collection' | 'argument' | 'register' | 'word' | 'any';

/** The place of a function's own keys. */
export const TOP = 'function';
/** The place of all keys that no other has: those in the entries of lists, and in an argument. */
const INNER = 'entry';

const KEYS: Record<string, Partial<Record<ValueKind, string>>> = {
  [TOP]: {
    flag: `exposesReturnsTwice legalized regBankSelected selected failedISel tracksRegLiveness hasWinCFI noPhis isSSA
      noVRegs hasFakeUses callsEHReturn callsUnwindInit hasEHCatchret hasEHContTarget hasEHScopes hasEHFunclets
      isOutlined debugInstrRef failsVerification tracksDebugUserValues`,
    number: 'alignment',
    collection: `registers liveins calleeSavedRegisters frameInfo fixedStack stack entry_values callSites
      debugValueSubstitutions constants machineFunctionInfo jumpTable machineMetadataNodes calledGlobals`,
    any: 'name body',
  },
  frameInfo: {
    flag: `isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint adjustsStack hasCalls hasOpaqueSPAdjustment
      hasVAStart hasMustTailInVarArgFunc hasTailCall isCalleeSavedInfoValid`,
    number: 'stackSize offsetAdjustment maxAlignment maxCallFrameSize cvBytesOfCalleeSavedRegisters localFrameSize',
    word: 'framePointerPolicy',
    any: 'stackProtector functionContext savePoint restorePoint',
  },
  machineFunctionInfo: {
    flag: `isEntryFunction isChainFunction noSignedZerosFPMath memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs
      returnsVoid hasInitWholeWave isWholeWaveFunction`,
    number: `explicitKernArgSize maxKernArgAlign ldsSize gdsSize dynLDSAlign numWaveDispatchSGPRs numWaveDispatchVGPRs
      bytesInStackArgArea psInputAddr psInputEnable maxMemoryClusterDWords highBitsOf32BitAddress occupancy
      dynamicVGPRBlockSize scratchReservedForDynamicVGPRs numKernargPreloadSGPRs minNumAGPRs`,
    collection: 'argumentInfo mode spillPhysVGPRs wwmReservedRegs',
    register: 'scratchRSrcReg frameOffsetReg stackPtrOffsetReg vgprForAGPRCopy sgprForEXECCopy longBranchReservedReg',
    any: 'scavengeFI',
  },
  argumentInfo: {
    argument: `privateSegmentBuffer dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit privateSegmentSize
      workGroupIDX workGroupIDY workGroupIDZ workGroupInfo LDSKernelId privateSegmentWaveByteOffset implicitArgPtr
      implicitBufferPtr workItemIDX workItemIDY workItemIDZ firstKernArgPreloadReg`,
  },
  mode: {
    flag: `ieee dx10-clamp fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals
      fp64-fp16-output-denormals`,
  },
  [INNER]: {
    flag: 'callee-saved-restored isImmutable isAliased isTargetSpecific',
    number: 'id alignment offset size local-offset arg bb srcinst srcop dstinst dstop subreg mask',
    collection: 'registers fwdArgRegs calleeTypeIds blocks entries',
    register: 'preferred-register reg virtual-reg callee-saved-register entry-value-register',
    word: 'class type stack-id kind',
    any: 'name flags debug-info-variable debug-info-expression debug-info-location value callee point',
  },
};

const ROWS = Object.entries(KEYS).flatMap(([place, kinds]) =>
  Object.entries(kinds).flatMap(([kind, keys]) =>
    keys.split(/\s+/).map((key) => ({ key, place, kind: kind as ValueKind })),
  ),
);

export const YAML_KEYS: ReadonlyMap<string, ValueKind> = new Map(ROWS.map(({ key, kind }) => [key, kind]));

const KEYS_BY_PLACE = new Map(
  Object.keys(KEYS).map((each) => [each, new Set(ROWS.filter(({ place }) => place === each).map(({ key }) => key))]),
);

/** Under an owner that is itself unknown, any known key may stand. */
export function isKeyOf(owner: string, key: string): boolean {
  const keys = KEYS_BY_PLACE.get(owner) ?? (!owner || YAML_KEYS.has(owner) ? KEYS_BY_PLACE.get(INNER) : undefined);
  return (keys ?? YAML_KEYS).has(key);
}

export const placesOf = (key: string): string =>
  ROWS.filter((row) => row.key === key)
    .map(({ place }) => (place === TOP ? 'beside "body"' : place === INNER ? 'in an entry' : `under "${place}"`))
    .join(' or ');

export const VALUE_FORMS: Record<Exclude<ValueKind, 'any'>, { form: RegExp; description: string }> = {
  flag: { form: /^(true|false|yes|no|on|off|y|n)$/i, description: 'true or false' },
  number: { form: /^-?(\d+|0[xob][\da-f]+)$/i, description: 'a number' },
  collection: { form: /^(~|null|)$/i, description: 'a list or "key: value" lines' },
  argument: { form: /^<none>$/, description: '"{ reg: ... }" or "{ offset: ... }"' },
  register: { form: /^([$%][\w.$-]+|_|)$/, description: 'a register, with its "$" or "%"' },
  word: { form: /^[\w-]+$/, description: 'one word' },
};

/** What each entry of a list must have. */
export const REQUIRED_KEYS: ReadonlyMap<string, readonly string[]> = new Map([
  ['registers', ['id', 'class']],
  ['liveins', ['reg']],
  ['stack', ['id']],
  ['fixedStack', ['id']],
  ['constants', ['id']],
]);
