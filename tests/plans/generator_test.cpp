#include "codegen/generator.h"

#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.h"
#include "base/host.h"
#include "codegen/compiler.h"
#include "codegen/compilers/toolchain.h"
#include "tests/kernels/support/sample.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"

using namespace gemmsmith;
using test::holds;

TEST_CASE("every kernel's name is unique, and spells that kernel") {
  for (const char* name : {"sm_90", "gfx942", "x86-64-v3"}) {
    const Architecture& arch = architecture(name);
    std::set<std::string> names;
    for (const Signature& signature : {Signature{}, Signature{Type::bf16, Type::f32, true, false}}) {
      for (const KernelPtr& kernel : kernel_space(arch, Role::gemm, signature).kernels) {
        REQUIRE(names.insert(kernel->info.name).second);
        const KernelPtr parsed = kernel_named(kernel->info.name, arch);
        REQUIRE(parsed->info.parameters == kernel->info.parameters);
        REQUIRE(parsed->info.signature == signature);
        if (arch.is_gpu()) REQUIRE(kernel->info.shared_bytes <= arch.shared_per_block);
      }
    }
    CHECK(names.size() > 2);
  }
}

TEST_CASE("a name that spells no kernel is refused with the reason") {
  const Architecture& hopper = architecture("sm_90");
  CHECK_THROWS_WITH(kernel_named("dgemm", hopper), holds("no known family"));
  CHECK_THROWS_WITH(kernel_named("wgmma_f8_tn", hopper), holds("types and transposes"));
  CHECK_THROWS_WITH(kernel_named("wgmma_f16_tn_m100", hopper), holds("tile_m"));
  CHECK_THROWS_WITH(kernel_named("wgmma_f16_tn", architecture("gfx942")), holds("does not serve"));
  CHECK_THROWS_WITH(kernel_named("reduce_f32_nn_r1_x", hopper), holds("left over"));
  CHECK_THROWS_AS(architecture("pentium"), InputError);
}

TEST_CASE("an older name may leave a parameter out, or hold a value that is gone") {
  const Architecture& hopper = architecture("sm_90");
  const std::string whole = kernel_named("wgmma_f16_tn_m128_n128_p0_cm1_cn2_h0", hopper)->info.name;
  CHECK(kernel_named("wgmma_f16_tn_m128_n128_cn2", hopper)->info.name == whole);
  CHECK(kernel_named("mma_f32_nn_m128_n32_k32_wm32_wn32_g1_s3_a1_b1", hopper)->info.name.ends_with("_x1_u0"));
  CHECK(kernel_named("solve_f32_nn_o192_s32", hopper)->info.name.ends_with("_w4"));
  CHECK(successor_of(whole, hopper)->info.name == whole);
  CHECK(successor_of("wgmma_f16_tn_m128_n130_p0_cm1_cn2_h0", hopper)->info.name == whole);
  CHECK(successor_of("wgmma_f16_tn_m128_n128_p0_cm1_cn4_h0", hopper)->info.name == whole);
  CHECK_THROWS_WITH(successor_of("wgmma_f16_tn_q7", hopper), holds("left over"));
}

TEST_CASE("every kernel that the first release tuned for the H100 has a successor") {
  const Architecture& hopper = architecture("sm_90");
  std::ifstream names(test::source_folder() / "tests/release1/h100_kernels.txt");
  int count = 0;
  for (std::string name; names >> name; ++count) {
    CAPTURE(name);
    const std::string successor = successor_of(name, hopper)->info.name;
    // The family and the type come first.
    CHECK(successor.starts_with(name.substr(0, name.find('_', name.find('_') + 1) + 1)));
    CHECK(kernel_named(successor, hopper)->info.name == successor);
  }
  CHECK(count == 160);
}

TEST_CASE("a kernel's identity ignores comments and white space, and nothing else") {
  CHECK(tokens_of("int  x = 1; // one\n/* two */\n  f( x ,y );") == tokens_of("int x=1;f(x,y);"));
  CHECK(tokens_of("#define A 1 \\\n + 2 // three\nx") == tokens_of("#define A 1+2\nx"));
  for (const auto& [one, other] : {std::pair{"int x;", "intx;"},
                                   {"a - -b", "a--b"},
                                   {"#define A (x)", "#define A(x)"},
                                   {"#define A 1\n+ 2", "#define A 1 + 2"},
                                   {R"(asm("a  b"))", R"(asm("a b"))"},
                                   {R"(f("\" // a"))", R"(f("\" // b"))"}}) {
    CHECK(tokens_of(one) != tokens_of(other));
  }
  const Compiler compiler(architecture("x86-64"));
  CHECK(compiler.id_of("int x; // a") == compiler.id_of("int  x;"));
}

TEST_CASE("generated source includes nothing") {
  const std::string source = generate_source("reduce_f32_nn_r4", architecture("gfx942:xnack-"));
  CHECK_THAT(source, holds("#define ROWS 4"));
  CHECK_THAT(source, holds("struct KernelArgs"));
  CHECK_THAT(source, !holds("#include"));
}

static void check_that_every_family_compiles(const Architecture& arch) {
  Compiler compiler(arch);
  const std::vector<KernelPtr> kernels = test::one_of_each_family(arch);
  REQUIRE(kernels.size() >= 7);
  for (const KernelPtr& kernel : kernels) compiler.submit(kernel);
  for (const KernelPtr& kernel : kernels) CHECK_NOTHROW(compiler.compile(kernel));
}

TEST_CASE("every family compiles for NVIDIA's GPUs before and after Hopper") {
  check_that_every_family_compiles(architecture(GENERATE("sm_75", "sm_80", "sm_120")));
}

TEST_CASE("every family compiles with the oldest NVRTC") {
  const std::string folder = user_cache_folder() + "/nvrtc-12.0/nvidia/cuda_nvrtc";
  if (!std::filesystem::exists(folder)) return test::report_skip("tools/test.sh has not fetched NVRTC 12.0");
  const test::ScopedVariable toolkit("CUDA_HOME", folder);
  REQUIRE(open_toolchain(Platform::cuda)->version() == "NVRTC 12.0");
  check_that_every_family_compiles(architecture("sm_90"));
}

TEST_CASE("Hopper's kernels compile without spilling") {
  const Architecture& hopper = architecture("sm_90");
  Compiler compiler(hopper);
  std::vector<std::shared_future<KernelPtr>> compiled;
  const auto submit_some = [&](Role role, const Signature& signature, size_t every) {
    size_t seen = 0;
    for (const KernelPtr& kernel : kernel_space(hopper, role, signature).kernels) {
      const bool wanted = role != Role::gemm || kernel->info.box_a.inner != 0;
      if (wanted && seen++ % every == every - 1) compiled.push_back(compiler.submit(kernel));
    }
  };
  submit_some(Role::gemm, {Type::f16, Type::f16, true, false}, 23);
  submit_some(Role::gemm, {Type::bf16, Type::f32, false, true}, 17);
  for (const Type type : {Type::f32, Type::c32}) {
    submit_some(Role::gemm, {type, type}, 19);
    submit_some(Role::split, {type, type}, 1);
  }
  for (const Signature signature :
       {Signature{Type::f64, Type::f64}, {Type::c64, Type::c64, false, false, true}}) {
    submit_some(Role::modular, signature, 7);
    for (const Role role : {Role::norms, Role::residues, Role::rebuild}) submit_some(role, signature, 1);
  }
  REQUIRE(compiled.size() > 6);
  for (const auto& kernel : compiled) {
    INFO(kernel.get()->info.name);
    // The tallest tiles park a few words outside their main loop.
    CHECK(kernel.get()->resources.spill_bytes <= (kernel.get()->info.tile_m == 256 ? 96 : 0));
  }
}

TEST_CASE("ptxas does not run the wgmmas of the more intricate main loops one by one") {
  const auto nvrtc = open_nvrtc();
  for (const char* name :
       {"wgmma_f32_nn_tf32_m128_n128_p1_cm2_cn1_h0", "wgmma_f8e4m3bf16_tn_m64_n64_p0_cm1_cn1_h0",
        "wgmma_bf16_tn_swiglu_groups_m256_n160_p0_cm1_cn1_h0",
        "wgmma_i8bf16_tn_avector_bvector_groups_m128_n128_p1_cm1_cn1_h0"}) {
    INFO(name);
    const std::string source = generate_source(name, architecture("sm_90"));
    CHECK_THAT(nvrtc->compile(source, nvrtc->options("sm_90")).log,
               holds(" registers") && !holds("serialized"));
  }
}
