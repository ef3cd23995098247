// Prints what an installed LLVM knows about AMDGPU CPUs, registers and opcodes, one JSON record a line.
// generate.ts builds and runs it, and packs the records into data/.
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;

extern "C" void LLVMInitializeAMDGPUTargetInfo(), LLVMInitializeAMDGPUTarget(), LLVMInitializeAMDGPUTargetMC(),
    LLVMInitializeAMDGPUDisassembler();

#define IS_CURRENT (LLVM_VERSION_MAJOR >= 22)

#if IS_CURRENT
// LLVM installs no header for these two, but its static libraries export them.
namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t opcode, int16_t index);
} // namespace AMDGPU
class SIInstrInfo {
public:
  int pseudoToMCOpcode(int opcode) const;
};
} // namespace llvm
#endif

static void print(json::Object record) { outs() << json::Value(std::move(record)) << "\n"; }

struct Cpu {
  std::unique_ptr<TargetMachine> machine;
  const TargetSubtargetInfo *subtarget;

  Cpu(const Target &target, const Function &function, StringRef name, StringRef features = "") {
#if IS_CURRENT
    Triple triple("amdgcn-amd-amdhsa");
#else
    StringRef triple("amdgcn-amd-amdhsa");
#endif
    machine.reset(target.createTargetMachine(triple, name, features, TargetOptions(), std::nullopt));
    subtarget = machine->getSubtargetImpl(function);
  }

  const TargetRegisterClass *classOf(const MCOperandInfo &operand) const {
#if IS_CURRENT
    int id = subtarget->getInstrInfo()->getOpRegClassID(operand);
#else
    int id = operand.RegClass;
#endif
    return id < 0 ? nullptr : subtarget->getRegisterInfo()->getRegClass(id);
  }
};

static void printRegisters(const TargetRegisterInfo &info) {
  for (unsigned index = 1; index < info.getNumSubRegIndices(); ++index)
    print(json::Object{{"record", "subregister"}, {"name", info.getSubRegIndexName(index)},
           {"offset", info.getSubRegIdxOffset(index)}, {"bits", info.getSubRegIdxSize(index)}});
  for (const TargetRegisterClass *registers : info.regclasses()) {
    json::Array members;
    for (MCPhysReg member : *registers)
      members.push_back(info.getName(member));
    print(json::Object{{"record", "class"}, {"name", info.getRegClassName(registers)}, {"members", std::move(members)},
           {"bits", int64_t(info.getRegSizeInBits(*registers))}, {"allocatable", registers->isAllocatable()}});
  }
}

static void printOpcodes(ArrayRef<const Cpu *> modes) {
  const TargetInstrInfo &info = *modes[0]->subtarget->getInstrInfo();
  const TargetRegisterInfo &registers = *modes[0]->subtarget->getRegisterInfo();
  auto names = [&](ArrayRef<MCPhysReg> list) {
    json::Array result;
    for (MCPhysReg each : list)
      result.push_back(registers.getName(each));
    return result;
  };
  for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode) {
    const MCInstrDesc &shape = info.get(opcode);
    if (!shape.isPseudo() && !info.getName(opcode).starts_with("IMAGE_"))
      continue;
    json::Array operands;
    for (unsigned index = 0; index < shape.getNumOperands(); ++index) {
      json::Array classes;
      for (const Cpu *mode : modes)
        if (const TargetRegisterClass *allowed = mode->classOf(shape.operands()[index]))
          classes.push_back(registers.getRegClassName(allowed));
      json::Object operand{{"type", shape.operands()[index].OperandType}, {"classes", std::move(classes)},
                           {"tiedTo", shape.getOperandConstraint(index, MCOI::TIED_TO)},
                           {"earlyClobber", shape.getOperandConstraint(index, MCOI::EARLY_CLOBBER) >= 0}};
#if IS_CURRENT
      operand["role"] = int(AMDGPU::getOperandIdxName(opcode, index));
#endif
      operands.push_back(std::move(operand));
    }
    print(json::Object{{"record", "opcode"}, {"name", info.getName(opcode)}, {"defs", shape.getNumDefs()},
           {"operands", std::move(operands)}, {"bytes", shape.getSize()}, {"targetFlags", utostr(shape.TSFlags)},
           {"implicitUses", names(shape.implicit_uses())}, {"implicitDefs", names(shape.implicit_defs())},
           {"loads", shape.mayLoad()}, {"stores", shape.mayStore()}, {"effects", shape.hasUnmodeledSideEffects()},
           {"terminator", shape.isTerminator()}, {"call", shape.isCall()}, {"convergent", shape.isConvergent()},
           {"variadic", shape.isVariadic()}, {"barrier", shape.isBarrier()}, {"raises", shape.mayRaiseFPException()}});
  }
}

#if IS_CURRENT
// A generation's encoding table also holds opcodes that only some of its CPUs have. The disassembler
// knows which, so an opcode counts as present when its encoding decodes to itself.
static bool isPresent(const Target &target, const Cpu &cpu, unsigned real) {
  const TargetInstrInfo &info = *cpu.subtarget->getInstrInfo();
  // gfx6 and gfx7 have no disassembler; the opcode's name lists its generations.
  if (!cpu.subtarget->checkFeatures("+gfx8-insts"))
    return info.getName(real).contains("gfx6") || cpu.subtarget->checkFeatures("+ci-insts");
  MCContext context(cpu.machine->getTargetTriple(), cpu.machine->getMCAsmInfo(), cpu.machine->getMCRegisterInfo(),
                    cpu.subtarget);
  std::unique_ptr<MCCodeEmitter> encoder(target.createMCCodeEmitter(info, context));
  std::unique_ptr<MCDisassembler> decoder(target.createMCDisassembler(*cpu.subtarget, context));
  MCInst instruction, decoded;
  instruction.setOpcode(real);
  for (const MCOperandInfo &operand : info.get(real).operands()) {
    const TargetRegisterClass *allowed = cpu.classOf(operand);
    instruction.addOperand(allowed ? MCOperand::createReg(allowed->getRegister(0)) : MCOperand::createImm(0));
  }
  SmallVector<char> bytes;
  SmallVector<MCFixup> fixups;
  uint64_t size;
  encoder->encodeInstruction(instruction, bytes, fixups, *cpu.subtarget);
  if (!decoder->getInstruction(decoded, size, arrayRefFromStringRef({bytes.data(), bytes.size()}), 0, nulls()))
    return false;
  // Spellings that differ only in their lower-case suffixes (t16, fake16) share one encoding.
  auto stem = [&](unsigned opcode) {
    return info.getName(opcode).take_until([](char letter) { return isLower(letter); });
  };
  return stem(decoded.getOpcode()) == stem(real);
}

// The plain ALU opcodes that a CPU has, each with its latency (0 where that depends on the operands).
static json::Object aluLatencies(const Target &target, const Cpu &cpu) {
  const TargetInstrInfo &info = *cpu.subtarget->getInstrInfo();
  json::Object latencies;
  for (unsigned opcode = 0; opcode < info.getNumOpcodes(); ++opcode) {
    StringRef name = info.getName(opcode);
    if (!info.get(opcode).isPseudo() || !(name.starts_with("V_") || name.starts_with("S_")) ||
        name.contains("dpp") || name.contains("sdwa") || name.contains("DUAL") || name.contains("MFMA") ||
        name.contains("MMA") || info.get(opcode).isBranch())
      continue;
    int real = reinterpret_cast<const SIInstrInfo &>(info).pseudoToMCOpcode(opcode);
    if (real < 0 || info.get(real).isPseudo() || !isPresent(target, cpu, real))
      continue;
    const MCSchedModel &model = cpu.subtarget->getSchedModel();
    const MCSchedClassDesc *timing =
        model.hasInstrSchedModel() ? model.getSchedClassDesc(info.get(opcode).getSchedClass()) : nullptr;
    bool fixed = timing && timing->isValid() && !timing->isVariant();
    latencies[name] = fixed ? MCSchedModel::computeInstrLatency(*cpu.subtarget, *timing) : 0;
  }
  return latencies;
}

static void printCpus(const Target &target, const Function &function) {
  SmallVector<StringRef> names;
  AMDGPU::fillValidArchListAMDGCN(names);
  names.append({"generic", "generic-hsa"});
  for (StringRef name : names) {
    Cpu cpu(target, function, name);
    json::Array features;
    for (const SubtargetFeatureKV &feature : cpu.subtarget->getAllProcessorFeatures())
      if (cpu.subtarget->hasFeature(feature.Value))
        features.push_back(feature.Key);
    print(json::Object{{"record", "cpu"}, {"name", name}, {"canonical", AMDGPU::getArchNameAMDGCN(AMDGPU::parseArchAMDGCN(name))},
           {"features", std::move(features)}, {"latencies", aluLatencies(target, cpu)}});
  }
}
#endif

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  std::string error;
  Triple triple("amdgcn-amd-amdhsa");
  const Target &target = *TargetRegistry::lookupTarget("amdgcn", triple, error);
  LLVMContext context;
  Module module("tables", context);
  const Function &function =
      *Function::Create(FunctionType::get(Type::getVoidTy(context), false), Function::ExternalLinkage, "f", module);

  // Operand classes depend on the hardware mode: plain, wave32, aligned tuples, and both.
  Cpu plain(target, function, "gfx900"), wave32(target, function, "gfx1100"), aligned(target, function, "gfx90a");
  print(json::Object{{"record", "version"}, {"name", LLVM_VERSION_STRING}});
  printRegisters(*plain.subtarget->getRegisterInfo());
  for (const SubtargetFeatureKV &feature : plain.subtarget->getAllProcessorFeatures())
    print(json::Object{{"record", "feature"}, {"name", feature.Key}});
#if IS_CURRENT
  Cpu alignedWave32(target, function, "gfx1250");
  printOpcodes({&plain, &wave32, &aligned, &alignedWave32});
  printCpus(target, function);
#else
  printOpcodes({&plain, &wave32, &aligned, &aligned});
#endif
}
