// static-host PLUGIN < IR: a code generator with LLVM linked into it, as ROCm's clang has. It prints a listing for gfx1100.
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>

int main(int count, char **args) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  const char *triple = "amdgcn-amd-amdhsa";
  char *fault = dlopen(args[count - 1], RTLD_NOW | RTLD_GLOBAL) ? NULL : dlerror();
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  LLVMTargetRef target;
  if (fault || LLVMCreateMemoryBufferWithSTDIN(&text, &fault) ||
      LLVMParseIRInContext(LLVMContextCreate(), text, &module, &fault) || LLVMGetTargetFromTriple(triple, &target, &fault) ||
      LLVMTargetMachineEmitToFile(LLVMCreateTargetMachine(target, triple, "gfx1100", "", LLVMCodeGenLevelAggressive,
                                                          LLVMRelocPIC, LLVMCodeModelDefault),
                                  module, "-", LLVMAssemblyFile, &fault))
    return fputs(fault, stderr), 1;
}
