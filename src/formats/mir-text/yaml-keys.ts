/** The YAML keys of a function in LLVM 19 to 23, at any depth, by the value that each takes. */

export type ValueKind = 'flag' | 'number' | 'collection' | 'register' | 'word' | 'any';

const KEYS: Record<ValueKind, string> = {
  flag: `exposesReturnsTwice legalized regBankSelected selected failedISel tracksRegLiveness hasWinCFI noPhis isSSA noVRegs
    hasFakeUses callsEHReturn callsUnwindInit hasEHCatchret hasEHContTarget hasEHScopes hasEHFunclets isOutlined
    debugInstrRef failsVerification tracksDebugUserValues callee-saved-restored isImmutable isAliased isTargetSpecific
    isFrameAddressTaken isReturnAddressTaken hasStackMap hasPatchPoint adjustsStack hasCalls hasOpaqueSPAdjustment
    hasVAStart hasMustTailInVarArgFunc hasTailCall isCalleeSavedInfoValid isEntryFunction isChainFunction
    noSignedZerosFPMath memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs returnsVoid ieee dx10-clamp
    fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals fp64-fp16-output-denormals hasInitWholeWave
    isWholeWaveFunction`,
  number: `id alignment offset size local-offset arg bb srcinst srcop dstinst dstop subreg stackSize offsetAdjustment
    maxAlignment maxCallFrameSize cvBytesOfCalleeSavedRegisters localFrameSize explicitKernArgSize maxKernArgAlign ldsSize
    gdsSize dynLDSAlign numWaveDispatchSGPRs numWaveDispatchVGPRs bytesInStackArgArea mask psInputAddr psInputEnable
    maxMemoryClusterDWords highBitsOf32BitAddress occupancy dynamicVGPRBlockSize scratchReservedForDynamicVGPRs
    numKernargPreloadSGPRs minNumAGPRs`,
  collection: `registers liveins calleeSavedRegisters frameInfo fixedStack stack entry_values callSites
    debugValueSubstitutions constants machineFunctionInfo jumpTable machineMetadataNodes calledGlobals fwdArgRegs
    calleeTypeIds blocks entries argumentInfo mode spillPhysVGPRs wwmReservedRegs privateSegmentBuffer dispatchPtr queuePtr
    kernargSegmentPtr dispatchID flatScratchInit privateSegmentSize workGroupIDX workGroupIDY workGroupIDZ workGroupInfo
    LDSKernelId privateSegmentWaveByteOffset implicitArgPtr implicitBufferPtr workItemIDX workItemIDY workItemIDZ
    firstKernArgPreloadReg`,
  register: `preferred-register reg virtual-reg callee-saved-register entry-value-register scratchRSrcReg frameOffsetReg
    stackPtrOffsetReg vgprForAGPRCopy sgprForEXECCopy longBranchReservedReg`,
  word: 'class type stack-id kind framePointerPolicy',
  any: `name body flags debug-info-variable debug-info-expression debug-info-location value callee point stackProtector
    functionContext savePoint restorePoint scavengeFI`,
};

export const YAML_KEYS: ReadonlyMap<string, ValueKind> = new Map(
  Object.entries(KEYS).flatMap(([kind, keys]) => keys.split(/\s+/).map((key) => [key, kind as ValueKind])),
);

export const VALUE_FORMS: Record<Exclude<ValueKind, 'any'>, { form: RegExp; description: string }> = {
  flag: { form: /^(true|false|yes|no|on|off|y|n)$/i, description: 'true or false' },
  number: { form: /^-?(\d+|0[xob][\da-f]+)$/i, description: 'a number' },
  collection: { form: /^(~|null|)$/i, description: 'a list or "key: value" lines' },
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
