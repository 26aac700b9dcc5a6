// From a kernel's name to solutions that run it: for `db pin` and `bench --kernel`.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/compiler.h"
#include "solutiondb/store.h"

namespace gemmsmith {

class Pinner {
 public:
  /// `name` is that of a main kernel or of a whole solution. The code of `catalogs` must run on `device`.
  /// `store` may be null; it adds past trials, and must outlive this object.
  Pinner(std::string name, const std::vector<Catalog>& catalogs, DeviceInfo device,
         const Store* store = nullptr);

  /// In order of trust: the problem's winner, its fastest trial, another shape's solution, the cost model's
  /// pick. Code that is not stored is compiled. Nothing if the kernel cannot serve the problem; throws
  /// InputError if it is known to break on it.
  std::optional<Solution> solution_for(const Problem& problem);

 private:
  [[nodiscard]] bool is_named(const Solution& solution) const;
  [[nodiscard]] std::optional<Solution> fastest_trial(const Problem& problem) const;
  [[nodiscard]] std::optional<Solution> fastest_served(const Problem& problem) const;
  Solution compiled(Solution solution);

  std::string name_;
  std::string successor_;  ///< Today's name for the kernel, if it has one.
  DeviceInfo device_;
  const Store* store_;
  std::map<Problem, Solution> winners_;
  std::map<std::string, Solution> served_;  ///< Winners and fallbacks, by name.
  std::unique_ptr<Compiler> compiler_;
};

/// Replaces the catalogs' pins: each problem goes to the named kernel, or else to the vendor library. Throws
/// InputError if the kernel can run none of the problems, or `math` does not allow it.
void pin_kernel(const std::string& name, Math math, const std::vector<WorkloadEntry>& entries,
                const DeviceInfo& device, std::vector<Catalog>& catalogs);

}  // namespace gemmsmith
