// What AMD's compilers make of our kernels.
#include <elf.h>
#include <fmt/core.h>

#include <map>
#include <set>

#include "codegen/generator.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cdna/amd_kernel.h"
#include "tests/cdna/listing.h"
#include "tests/cli/program.h"
#include "tests/kernels/support/sample.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

using cdna::AmdCompiler;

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
  const Type type = kernel.info.reads_pieces ? Type::f16 : kernel.info.signature.type;
  const bool solves_on_matrix_units =
      kernel.info.role == Role::solve && type == Type::f64 && arch.rates.matrix_f64 > 0;
  const bool streams_on_matrix_units = test::parameter_values(kernel).contains("stream matrix=1");
  if (family_of(kernel) != "mma" && family_of(kernel) != "cdna" && !solves_on_matrix_units &&
      !streams_on_matrix_units)
    return "";
  if (arch.matrix_unit == MatrixUnit::wmma) return fmt::format("v_wmma_f32_16x16x16_{}", name_of(type));
  if (is_narrow(type))
    return fmt::format("v_mfma_f32_16x16x{}{}{}", arch.name == "gfx950" ? 32 : 16,
                       arch.name == "gfx90a" ? "" : "_", name_of(type));
  return type == Type::f64 || type == Type::c64 ? "v_mfma_f64_16x16x4" : "v_mfma_f32_16x16x4";
}

void check_instructions(const Kernel& kernel) {
  std::set<std::string> found;
  for (const cdna::Line& line : cdna::disassemble(kernel.code, kernel.arch).lines) {
    if (line.text.starts_with("v_mfma") || line.text.starts_with("v_wmma"))
      found.insert(line.text.substr(0, line.text.find(' ')));
  }
  const std::string expected = expected_instruction(kernel, architecture(kernel.arch));
  CHECK(found.size() == (expected.empty() ? 0 : 1));
  for (const std::string& opcode : found) CHECK_THAT(opcode, holds(expected));
}

void check_metadata(const Kernel& kernel) {
  const AmdKernel metadata = read_code_object(kernel.code).at(0);
  constexpr char kObjectVersion5 = 3;  // Runtimes before ROCm 6.3 refuse anything newer.
  CHECK(kernel.code[EI_ABIVERSION] <= kObjectVersion5);
  CHECK(metadata.name == kernel.info.name);
  REQUIRE(metadata.arguments.size() ==
          (kernel.info.role == Role::pack || kernel.info.math == Math::split ? 2 : 1));
  CHECK(metadata.arguments[0].offset == 0);
  CHECK(metadata.arguments[0].bytes == sizeof(KernelArgs));
  CHECK(metadata.wave == architecture(kernel.arch).wave);
  CHECK(metadata.max_threads == kernel.info.threads);
  CHECK(metadata.static_shared_bytes + kernel.info.shared_bytes <=
        architecture(kernel.arch).shared_per_block);
}

TEST_CASE("every family and type compiles, to matrix instructions and the launcher's arguments") {
  Random random(1);
  for (const std::string arch : {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1200", "gfx1201"}) {
    const auto compiler = AmdCompiler::open(arch);
    if (!compiler) continue;
    std::vector<KernelPtr> sample = sample_for(architecture(arch), random);
    // These two differ little from their neighbours.
    if (arch == "gfx1151" || arch == "gfx1201")
      std::erase_if(sample, [](const KernelPtr& kernel) { return !is_narrow(kernel->info.signature.type); });
    compiler->compile_ahead(sample);
    for (const KernelPtr& kernel : sample) {
      INFO(arch << " " << kernel->info.name);
      const KernelPtr compiled = compiler->compiled(kernel);
      check_metadata(*compiled);
      check_instructions(*compiled);
    }
  }
}

TEST_CASE("no kernel of a complex FP32 solve spills on gfx942") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  const auto& kernels = kernel_space(architecture("gfx942"), Role::solve, {Type::c32, Type::c32}).kernels;
  CHECK(!kernels.empty());
  compiler->compile_ahead(kernels);
  for (const KernelPtr& kernel : kernels) {
    INFO(kernel->info.name);
    CHECK(compiler->compiled(kernel)->resources.spill_bytes == 0);
  }
}

TEST_CASE("the heaviest shapes of three workloads get MFMA kernels that do not spill") {
  if (!AmdCompiler::open("gfx942")) return;
  const Result result = run(fmt::format("GEMMSMITH='{}' '{}/tools/scripts/compile_amd.sh' --top 2",
                                        GEMMSMITH_PROGRAM, source_folder().string()));
  INFO(result.out << result.err);
  CHECK(result.status == 0);
  CHECK_THAT(result.out,
             holds("gfx942 transformer: 2 shapes, 2 on MFMA") && holds("gfx90a cnn: 2 shapes, 2 on MFMA"));
}

}  // namespace
}  // namespace gemmsmith::test
