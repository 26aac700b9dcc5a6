// The two compilers that AMD code is tested with: hipRTC, which users run, and a plain clang, which stands
// for the hipRTC of later ROCm releases and knows gfx950.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/compiler.h"
#include "solutiondb/solution.h"

namespace gemmsmith::cdna {

class AmdCompiler {
 public:
  enum Kind { kHiprtc, kClang };

  /// Null, with a reported skip, if the compiler or a disassembler for `arch` is not installed.
  static std::unique_ptr<AmdCompiler> open(const std::string& arch, Kind kind);
  /// clang for gfx950, else hipRTC.
  static std::unique_ptr<AmdCompiler> open(const std::string& arch);

  [[nodiscard]] KernelPtr compiled(const KernelPtr& kernel) const;
  [[nodiscard]] Solution compiled(Solution solution) const;
  /// Fills the cache, on all cores. Errors are left for `compiled` to throw.
  void compile_ahead(const std::vector<KernelPtr>& kernels) const;

 private:
  std::string arch_, clang_;
  std::unique_ptr<Compiler> hiprtc_;
};

}  // namespace gemmsmith::cdna
