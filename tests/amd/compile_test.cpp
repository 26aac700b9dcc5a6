// What the real hipRTC makes of our kernels.
#include <fmt/core.h>

#include "codegen/compiler.h"
#include "codegen/compilers/code_object.h"
#include "codegen/generator.h"
#include "tests/cli/program.h"
#include "tests/kernels/support/sample.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

std::unique_ptr<Compiler> compiler_for(const std::string& arch) {
  try {
    return std::make_unique<Compiler>(architecture(arch));
  } catch (const InputError& error) {
    report_skip(error.what());
    return nullptr;
  }
}

/// One kernel of each family and input type.
std::vector<KernelPtr> sample_for(const Architecture& arch, Random& random) {
  std::map<std::string, std::vector<KernelPtr>> groups;
  for (const Problem& kind : operations_and_types()) {
    if (kind.op != Op::gemm) continue;
    for (const Role role : {Role::gemm, Role::reduce, Role::pack, Role::solve}) {
      const auto transposed = [&] { return role == Role::gemm && random() % 2 == 0; };
      for (const KernelPtr& kernel :
           kernel_space(arch, role, {kind.type, kind.out_type, transposed(), transposed()}).kernels) {
        groups[fmt::format("{} {}", family_of(*kernel), name_of(kind.type))].push_back(kernel);
      }
    }
  }
  std::vector<KernelPtr> sample;
  sample.reserve(groups.size());
  for (const auto& [name, kernels] : groups) sample.push_back(kernels[random() % kernels.size()]);
  return sample;
}

/// How the mnemonic of its matrix instruction starts; empty if it should have none.
std::string expected_instruction(const Kernel& kernel, const Architecture& arch) {
  const Type type = kernel.info.signature.type;
  const bool solves_on_matrix_units =
      kernel.info.role == Role::solve && type == Type::f64 && arch.rates.matrix_f64 > 0;
  if (family_of(kernel) != "mma" && !solves_on_matrix_units) return "";
  if (arch.matrix_unit == MatrixUnit::wmma) return fmt::format("v_wmma_f32_16x16x16_{}", name_of(type));
  if (size_of(type) == 2)
    return fmt::format("v_mfma_f32_16x16x16{}{}", arch.name == "gfx90a" ? "" : "_", name_of(type));
  return type == Type::f64 || type == Type::c64 ? "v_mfma_f64_16x16x4" : "v_mfma_f32_16x16x4";
}

/// Earlier releases do not know gfx942 or gfx1200.
std::string find_disassembler() {
  const std::string found = run("for v in 22 21 20 19; do command -v llvm-objdump-$v && break; done").out;
  if (found.empty()) report_skip("llvm-objdump 19 or later is not installed");
  return found.substr(0, found.find('\n'));
}

void check_instructions(const Kernel& kernel, const std::string& disassembler) {
  const ScratchFolder folder;
  std::ofstream(folder / "kernel", std::ios::binary) << kernel.code;
  const std::string found = run(fmt::format("{} -d {} | grep -oE 'v_(mfma|wmma)\\w*|s_endpgm' | sort -u",
                                            disassembler, folder / "kernel"))
                                .out;
  CHECK_THAT(found, holds("s_endpgm\n" + expected_instruction(kernel, architecture(kernel.arch))));
  if (expected_instruction(kernel, architecture(kernel.arch)).empty()) CHECK(found == "s_endpgm\n");
}

void check_metadata(const Kernel& kernel) {
  const AmdKernel metadata = read_code_object(kernel.code).at(0);
  CHECK(metadata.name == kernel.info.name);
  REQUIRE(metadata.arguments.size() == (kernel.info.role == Role::pack ? 2 : 1));
  CHECK(metadata.arguments[0].offset == 0);
  CHECK(metadata.arguments[0].bytes == sizeof(KernelArgs));
  CHECK(metadata.wave == architecture(kernel.arch).wave);
  CHECK(metadata.max_threads == kernel.info.threads);
  CHECK(metadata.static_shared_bytes + kernel.info.shared_bytes <=
        architecture(kernel.arch).shared_per_block);
}

TEST_CASE("every family and type compiles, to matrix instructions and the launcher's arguments") {
  const std::string disassembler = find_disassembler();
  Random random(1);
  for (const std::string arch : {"gfx90a", "gfx942", "gfx1100", "gfx1200"}) {
    const auto compiler = compiler_for(arch);
    if (!compiler) continue;
    const std::vector<KernelPtr> sample = sample_for(architecture(arch), random);
    for (const KernelPtr& kernel : sample) compiler->submit(kernel);
    for (const KernelPtr& kernel : sample) {
      INFO(arch << " " << kernel->info.name);
      const KernelPtr compiled = compiler->compile(kernel);
      check_metadata(*compiled);
      if (!disassembler.empty()) check_instructions(*compiled, disassembler);
    }
  }
}

TEST_CASE("the heaviest shapes of three workloads get MFMA kernels that do not spill") {
  if (!compiler_for("gfx942")) return;
  const Result result = run(fmt::format("GEMMSMITH='{}' '{}/tools/scripts/compile_amd.sh' --top 2",
                                        GEMMSMITH_PROGRAM, source_folder().string()));
  INFO(result.out << result.err);
  CHECK(result.status == 0);
  CHECK_THAT(result.out,
             holds("gfx942 transformer: 2 shapes, 2 on MFMA") && holds("gfx90a cnn: 2 shapes, 2 on MFMA"));
}

}  // namespace
}  // namespace gemmsmith::test
