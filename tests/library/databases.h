// Databases made without tuning: the cost model's picks, under evidence that the test chooses.
#pragma once

#include <string>

#include "codegen/compiler.h"
#include "solutiondb/store.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {

inline Problem gemm(int64_t m, int64_t n, int64_t k, Type type = Type::f32, Trans trans_a = Trans::none) {
  return packed({.type = type, .out_type = type, .trans_a = trans_a, .m = m, .n = n, .k = k});
}

/// It took the time that the model expects, and the vendor `speedup` times that.
inline Winner winner_of(const Problem& problem, const DeviceInfo& device, double speedup = 2,
                        const Restriction& restriction = {}, Math math = Math::ieee) {
  const Candidate best = candidates_for(problem, math, device, restriction).ranked.at(0);
  return {problem,
          math,
          best.solution,
          true,
          {.time_us = best.estimate_us, .samples = 3, .vendor_us = best.estimate_us * speedup}};
}

/// A winner that splits K and leaves partial sums in workspace.
inline Winner splitting_winner_of(const Problem& problem, const DeviceInfo& device) {
  Winner winner = winner_of(problem, device);
  DeviceInfo wide = device;
  wide.units = std::max(device.units, 64);
  for (const Candidate& candidate : candidates_for(problem, Math::ieee, wide).ranked) {
    if (!candidate.solution.has(Role::reduce) || candidate.solution.settings.splits < 2) continue;
    winner.solution = candidate.solution;
    return winner;
  }
  throw Error("no candidate splits K");
}

/// A winner that computes one triangle of a Gram matrix, and mirrors it.
inline Winner mirroring_winner_of(const Problem& problem, const DeviceInfo& device) {
  Winner winner = winner_of(problem, device);
  for (const Candidate& candidate : candidates_for(problem, Math::ieee, device).ranked) {
    if (!candidate.solution.has(Role::mirror)) continue;
    winner.solution = candidate.solution;
    return winner;
  }
  throw Error("no candidate mirrors");
}

inline Solution compiled(Solution solution, Compiler& compiler) {
  for (auto& [role, kernel] : solution.kernels) kernel = compiler.compile(kernel);
  return solution;
}

/// Compiles the catalog's kernels, but for those that come with code.
inline void write_database(const std::string& path, const Catalog& catalog) {
  Compiler compiler(architecture(catalog.device.arch), 1);
  const auto with_code = [&](const Solution& solution) {
    return solution.main_kernel().code.empty() ? compiled(solution, compiler) : solution;
  };
  Store store = Store::open_for_writing(path);
  store.put_device(catalog.device);
  for (Winner winner : catalog.winners) {
    winner.solution = with_code(winner.solution);
    store.put_winner(catalog.device, winner);
  }
  for (Winner runner_up : catalog.runners_up) {
    runner_up.solution = with_code(runner_up.solution);
    store.put_runner_up(catalog.device, runner_up);
  }
  for (Pin pin : catalog.pins) {
    if (pin.solution) pin.solution = with_code(*pin.solution);
    store.put_pin(catalog.device, pin);
  }
  for (const Solution& fallback : catalog.fallbacks) store.put_fallback(catalog.device, with_code(fallback));
}

}  // namespace gemmsmith::test
