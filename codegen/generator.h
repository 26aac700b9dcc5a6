// From families to kernels: which instances exist, what they are called, and their source.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/architecture.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

struct KernelSpace {
  std::vector<KernelPtr> kernels;       ///< Not compiled.
  std::map<std::string, int> rejected;  ///< How many combinations each rule refused.
};

/// Every legal kernel of every family. Computed once, and thread-safe.
const KernelSpace& kernel_space(const Architecture& arch, Role role, const Signature& signature);

/// The kernel that a name spells, not compiled. A parameter that the name leaves out takes its default.
/// Throws InputError, with the reason, if there is none.
KernelPtr kernel_named(std::string_view name, const Architecture& arch);

/// For a name from an earlier release: that kernel or, if its values have left the search, the nearest of its
/// family. Throws InputError if the name is malformed, or the family no longer serves its types.
KernelPtr successor_of(std::string_view name, const Architecture& arch);

/// One self-contained translation unit. Throws as `kernel_named` does.
std::string generate_source(std::string_view name, const Architecture& arch);

/// Source without its comments and white space, which do not change a kernel.
std::string tokens_of(std::string_view source);

/// `prologue`, then an embedded file with its includes spliced in, set up for `arch`. Includes are looked up
/// in `more_files` too. For kernels outside the families.
std::string assemble_source(const std::string& prologue, std::string_view file, const Architecture& arch,
                            const std::map<std::string_view, std::string_view>& more_files = {});

}  // namespace gemmsmith
