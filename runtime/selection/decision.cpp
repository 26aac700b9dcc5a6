#include "runtime/selection/decision.h"

#include <algorithm>
#include <utility>

#include "base/host.h"
#include "runtime/selection/selector.h"
#include "runtime/vendors/alignment.h"
#include "runtime/vendors/dialects.h"

namespace gemmsmith {
namespace {

/// A lead smaller than this is within the noise of any timing.
constexpr double kLeastSpeedup = 1.01;
/// The default, timed again as a pick, falls no further behind itself than this.
constexpr double kAsFast = 0.95;
constexpr const char* kOverCap = "there is no room for its workspace (see GEMMSMITH_WORKSPACE_MIB)";

bool is_clear_lead(double speedup, double spread) { return speedup >= kLeastSpeedup && speedup > 1 + spread; }

/// Whether a call that the drop-in takes over can state the problem.
bool is_a_blas_call(const Problem& p, Platform platform) {
  const blas::LtDialect& lt = platform == Platform::hip ? blas::kHipblasLt : blas::kCublasLt;
  const bool members_share_scales = p.batch > 1 && std::max(p.scale_a, p.scale_b) > Scale::tensor;
  return p.groups == 0 && !members_share_scales && is_integer(p.type) == is_integer(p.out_type) &&
         lt.epilogue_code({p.activation, p.bias, p.aux}) != kNoCode;
}

/// The baseline has a workspace. Without one, as `torch._int_mm` calls it, cuBLASLt's INT8 on an H100 ran at
/// about half that speed, so a kernel or a pick that only equals the baseline is a gain.
bool is_slower_than_baseline(const Problem& problem, const Caller& caller) {
  return caller.lacks_workspace && caller.platform == Platform::cuda && problem.type == Type::i8;
}

/// What turns a speed-up over the baseline into one over the library that was called; nothing if unknown.
std::optional<double> to_called_library(const Problem& problem, std::optional<double> lt_ratio,
                                        const Caller& caller) {
  if (!caller.lt) return 1;
  if (!blas::is_classic(problem)) return 1;  // Its baseline is Lt's.
  // cuBLAS runs on cuBLASLt's kernels, whereas rocBLAS has its own.
  return lt_ratio || caller.platform == Platform::hip ? lt_ratio : 1;
}

const char* why_kernel_gains_nothing(const Problem& problem, const Choice& choice, const Caller& caller) {
  const bool tuned = choice.match == Match::exact || choice.is_stale();
  if (caller.over_cap && !tuned) return kOverCap;
  if (choice.match == Match::none) return "no kernel in the database can run it";
  if (choice.is_stale() && !choice.winner->checked) {
    return "its kernel has changed since it was tuned; run `gemmsmith verify` on this device";
  }
  if (!choice.speedup) {
    return tuned ? "it was not timed against the vendor"
                 : "it is not tuned, and no similar problem vouches for a kernel";
  }
  const std::optional<double> factor = to_called_library(problem, choice.lt_ratio, caller);
  if (!factor) return "it was timed against rocBLAS, but is made to hipBLASLt; tune it again";
  const double speedup = *choice.speedup * *factor;
  if (is_slower_than_baseline(problem, caller) && speedup >= kAsFast && !caller.own_algorithm) return nullptr;
  if (speedup < kLeastSpeedup) {
    if (caller.over_cap) return kOverCap;
    return tuned ? "the vendor is as fast or faster"
                 : "it is not tuned, and the vendor is as fast on a similar problem";
  }
  if (!is_clear_lead(speedup, choice.spread)) return "its lead is within the spread of its timings";
  if (!caller.own_algorithm) return nullptr;
  const double best = speedup_of_pick(choice);
  if (best == 0 || choice.smaller_with_pick != nullptr)
    return "it names its own algorithm, and the vendor's algorithms were not timed on it";
  return is_clear_lead(*choice.speedup / best, choice.spread)
             ? nullptr
             : "it names its own algorithm, and the vendor's best is as fast or faster";
}

double speedup_of_pick(const Evidence& evidence) {
  return evidence.pick && evidence.pick->time_us > 0 ? evidence.vendor_us.value_or(0) / evidence.pick->time_us
                                                     : 0;
}

const Pick* pick_that_gains(const Problem& problem, const Choice& choice, const Caller& caller) {
  if (choice.with_pick == nullptr || caller.own_algorithm) return nullptr;
  for (const Evidence* evidence : {choice.with_pick, choice.smaller_with_pick}) {
    if (evidence == nullptr) continue;
    const double factor = to_called_library(problem, lt_ratio_of(*evidence), caller).value_or(0);
    const double speedup = speedup_of_pick(*evidence) * factor;
    const bool gains = is_slower_than_baseline(problem, caller)
                           ? speedup >= kAsFast
                           : is_clear_lead(speedup, evidence->pick->spread);
    if (!gains) return nullptr;
  }
  const Pick& pick = *choice.with_pick->pick;
  return pick.workspace_bytes <= caller.workspace_cap ? &pick : nullptr;
}

}  // namespace

size_t workspace_cap_variable() {
  return number_variable("GEMMSMITH_WORKSPACE_MIB", kDefaultWorkspaceCap >> 20U, 1 << 20) << 20;
}

double speedup_of_pick(const Choice& choice) {
  if (choice.with_pick == nullptr) return 0;
  const double speedup = speedup_of_pick(*choice.with_pick);
  return choice.smaller_with_pick == nullptr ? speedup
                                             : std::min(speedup, speedup_of_pick(*choice.smaller_with_pick));
}

Decision decide(const Problem& problem, const Choice& choice, const Caller& caller) {
  if (caller.platform == Platform::cpu)
    return {Fate::forwards, "the drop-in takes over only the GPUs' libraries"};
  if (choice.basis == Basis::pin) {
    if (choice.match == Match::none) return {Fate::forwards, "it is pinned to the vendor"};
    return {Fate::serves, "it is pinned to this kernel", true};
  }
  const char* why_not = why_kernel_gains_nothing(problem, choice, caller);
  const Pick* pick = pick_that_gains(problem, choice, caller);
  if (pick != nullptr && (why_not != nullptr || speedup_of_pick(choice) > *choice.speedup)) {
    const char* why = choice.smaller_with_pick == nullptr
                          ? "another of the vendor's algorithms is the fastest"
                          : "picks gain at the tuned n on both sides; it borrows the larger one's, if the "
                            "library confirms it";
    return {Fate::picks, why, why_not == nullptr, pick};
  }
  if (why_not != nullptr) return {Fate::forwards, why_not};
  const bool tuned = choice.match == Match::exact || choice.is_stale();
  return {Fate::serves,
          tuned ? "our kernel is the fastest" : "our kernel beat the vendor on similar problems", true, pick};
}

Decision foresee(const Problem& problem, const Choice& choice, Caller caller) {
  if (caller.platform != Platform::cpu && !is_a_blas_call(problem, caller.platform))
    return {Fate::forwards, "no call that the drop-in takes over can state it; use the C API"};
  caller.lt = caller.lt || !blas::is_classic(problem);  // No other library takes it.
  const Decision decision = decide(problem, choice, caller);
  if (!decision.kernel_gains) return decision;
  const char* why = blas::why_members_misaligned(problem, lay_out(problem, choice.solution), caller.platform);
  if (why == nullptr) return decision;
  return {decision.pick == nullptr ? Fate::forwards : Fate::picks, why, false, decision.pick};
}

Outlook outlook_of(const Selector& selector, Request request, Caller caller) {
  Choice choice = selector.choose(request);
  caller.over_cap = choice.workspace_bytes > caller.workspace_cap;
  request.workspace_limit = caller.workspace_cap;
  if (caller.over_cap) choice = selector.choose(request);
  const Decision decision = foresee(request.problem, choice, caller);
  caller.lt |= request.problem.op == Op::gemm;
  const Decision as_lt_call = foresee(request.problem, choice, caller);
  return {std::move(choice), decision, as_lt_call};
}

}  // namespace gemmsmith
