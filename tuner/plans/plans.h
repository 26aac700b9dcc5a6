// The kernels that are worth trying under each plan of runtime/plans/.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"

namespace gemmsmith {

/// A plan and its kernels, with settings still to choose. The cost model picks one of the alternatives.
using Alternatives = std::vector<Solution>;

struct Offers {
  std::vector<Alternatives> solutions;
  std::map<std::string, int> rejected;  ///< How many kernels each rule of the families refused.
};

/// Whether `--param` lets a solution be tried. A plan that prunes its own offers must know.
using Filter = std::function<bool(const Solution&)>;

/// For the direct, packed, joined, pieces and trmm plans.
Offers product_offers(const Problem& problem, const DeviceInfo& device);
std::vector<Solution> product_fallbacks(const Problem& problem, const DeviceInfo& device);
/// The GEMM kernels that can run a product with all three sizes `edge`, by the model's estimate.
std::vector<KernelPtr> gemms_by_speed(const Signature& signature, int64_t edge, const Settings& settings,
                                      const DeviceInfo& device);
/// A GEMM kernel that takes any size, alignment and kind of batch, and operands stored as one triangle if it
/// `mirrors`.
KernelPtr general_gemm(const Signature& signature, bool mirrors, const DeviceInfo& device);

/// For the residues plan. None if the device or the type has no such kernels, or the problem is small.
std::vector<Solution> residue_offers(const Problem& problem, const DeviceInfo& device);

/// A solution of the trsm or trmm plan, with kernels for residues added. None in the same cases.
std::vector<Solution> with_residue_updates(const Problem& problem, const Solution& halving,
                                           const DeviceInfo& device);

Offers trsm_offers(const Problem& problem, const DeviceInfo& device, const Filter& allowed);
std::vector<Solution> trsm_fallbacks(const Problem& problem, const DeviceInfo& device);

}  // namespace gemmsmith
