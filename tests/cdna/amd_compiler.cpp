#include "tests/cdna/amd_compiler.h"

#include <atomic>
#include <map>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "base/threads.h"
#include "codegen/compilers/code_object.h"
#include "codegen/compilers/toolchain.h"
#include "codegen/generator.h"
#include "tests/cdna/listing.h"
#include "tests/cdna/tools.h"
#include "tests/support/catch.h"

namespace gemmsmith::cdna {
namespace {

Kernel compiled_by_clang(Kernel kernel, const std::string& clang) {
  std::vector<std::string> command = hip_clang_options(kernel.arch);
  command.insert(command.begin(), {clang, "-x", "hip", "--offload-device-only", "--no-gpu-bundle-output",
                                   "-nogpuinc", "-nogpulib"});
  if (kernel.source.empty()) kernel.source = generate_source(kernel.info.name, architecture(kernel.arch));
  kernel.compiler = clang;
  kernel.id = std::to_string(std::hash<std::string>{}(join(command, " ") + kernel.source));

  const std::string cached = CLANG_CACHE "/" + kernel.id;
  kernel.code = file_bytes(cached);
  if (!kernel.code.empty()) return kernel;
  const TemporaryFolder folder;
  const std::string source = folder.path() + "/kernel.hip", object = folder.path() + "/kernel";
  publish_file(source, kernel.source);
  command.insert(command.end(), {source, "-o", object});
  run_tool(command);
  kernel.code = file_bytes(object);
  publish_file(cached, kernel.code);
  return kernel;
}

}  // namespace

std::unique_ptr<AmdCompiler> AmdCompiler::open(const std::string& arch, Kind kind) {
  constexpr int kOldestClang = 20;
  auto compiler = std::make_unique<AmdCompiler>();
  compiler->arch_ = arch;
  try {
    if (disassembler_for(arch).empty())
      throw InputError("no llvm-objdump that knows " + arch + " is installed");
    if (kind == kHiprtc) {
      compiler->hiprtc_ = std::make_unique<Compiler>(architecture(arch));
    } else {
      compiler->clang_ = llvm_tool("clang", kOldestClang);
      if (compiler->clang_.empty() || llvm_tool("ld.lld", kOldestClang).empty())
        throw InputError("clang and lld, of release 20 or later, are not installed");
    }
  } catch (const InputError& error) {
    test::report_skip(error.what());
    return nullptr;
  }
  return compiler;
}

std::unique_ptr<AmdCompiler> AmdCompiler::open(const std::string& arch) {
  return open(arch, arch == "gfx950" ? kClang : kHiprtc);
}

KernelPtr AmdCompiler::compiled(const KernelPtr& kernel) const {
  if (hiprtc_) return hiprtc_->compile(kernel);
  Kernel own = *kernel;
  own.arch = arch_;
  own = compiled_by_clang(std::move(own), clang_);
  own.resources.spill_bytes = amd_resources(own.code).spill_bytes;
  return std::make_shared<const Kernel>(std::move(own));
}

Solution AmdCompiler::compiled(Solution solution) const {
  for (auto& [role, kernel] : solution.kernels) kernel = compiled(kernel);
  return solution;
}

void AmdCompiler::compile_ahead(const std::vector<KernelPtr>& kernels) const {
  std::map<std::string, KernelPtr> by_name;
  for (const KernelPtr& kernel : kernels) by_name[kernel->info.name] = kernel;
  const std::vector<std::pair<std::string, KernelPtr>> distinct(by_name.begin(), by_name.end());
  std::atomic<size_t> next = 0;
  in_parallel(usable_cores(), [&](int) {
    for (size_t i = next++; i < distinct.size(); i = next++) {
      try {
        (void)compiled(distinct[i].second);
      } catch (const Error&) {
        continue;
      }
    }
  });
}

}  // namespace gemmsmith::cdna
