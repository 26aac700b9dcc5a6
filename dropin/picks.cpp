#include "dropin/picks.h"

#include <fmt/core.h>

#include <cstdint>
#include <utility>

#include "base/text.h"
#include "dropin/server.h"
#include "runtime/library.h"

namespace gemmsmith::preload {
namespace {

/// One of hipBLASLt's holds 25 MiB. PyTorch has pools of 32 streams.
size_t most_lanes(VendorLibrary library) { return library == VendorLibrary::hipblaslt ? 16 : 64; }

/// cuBLASLt's algorithms rely on the alignment that they were chosen for. AMD's take any.
bool is_aligned_as_timed(const Intercepted& intercepted) {
  const auto address = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
  const Call& call = intercepted.call;
  const uintptr_t matrices = address(call.a) | address(call.b) | address(call.d) | address(call.aux) |
                             (intercepted.problem.beta_zero ? 0 : address(call.c));
  const Problem& problem = intercepted.problem;
  const uintptr_t vectors = address(call.bias) |
                            (problem.scale_a == Scale::tensor ? 0 : address(call.scale_a)) |
                            (problem.scale_b == Scale::tensor ? 0 : address(call.scale_b));
  return intercepted.vendor.platform != Platform::cuda || (matrices % 256 == 0 && vectors % 16 == 0);
}

bool brings_handle_of(const Intercepted& call, VendorLibrary library) {
  return library == VendorLibrary::hipblaslt && call.lt_handle != nullptr;
}

}  // namespace

Picks::Opened Picks::open(VendorLibrary library) try {
  return {open_algorithms(library)};
} catch (const Error& error) {
  if (may_pass(error)) throw;
  return {.why_not =
              fmt::format("its pick needs {}, which does not start: {}", name_of(library), error.what())};
}

/// Null if it cannot be opened at present.
Picks::Opened* Picks::opened_for(const Intercepted& call, VendorLibrary library) {
  Handles& handles = handles_[library];
  const bool by_lane = library != VendorLibrary::cublaslt && !brings_handle_of(call, library);
  // AMD's libraries wait for the device as they make a handle.
  const auto may_open = [&] {
    return (!by_lane || handles.by_lane.size() < most_lanes(library)) &&
           (library == VendorLibrary::cublaslt || !gpu_.is_capturing(call.call.stream));
  };
  Lane lane;
  if (by_lane) {
    lane = {call.handle != nullptr ? call.handle : call.lt_handle, call.call.stream};
    if (!handles.spare && may_open()) handles.spare = open(library);
  }
  if (const auto found = handles.by_lane.find(lane); found != handles.by_lane.end()) return &found->second;
  std::optional<Opened> opened = may_open() ? open(library) : std::exchange(handles.spare, std::nullopt);
  return opened ? &handles.by_lane.emplace(lane, std::move(*opened)).first->second : nullptr;
}

Picks::Answer Picks::ask(const Opened& opened, const Problem& problem, const Pick& pick) {
  if (!opened.library) return {.why_not = opened.why_not};
  const Algorithm& algorithm = pick.algorithm;
  if (algorithm.build != opened.library->build()) {
    return {.why_not =
                fmt::format("its pick was timed on {} {}, and this is {}; tune with this one",
                            name_of(algorithm.library), printable(algorithm.build), opened.library->build())};
  }
  std::optional<ConfirmedAlgorithm> confirmed = opened.library->confirm(problem, algorithm);
  if (confirmed && confirmed->workspace_bytes <= pick.workspace_bytes) return {std::move(confirmed)};
  return {.why_not = fmt::format("{} does not confirm its pick", name_of(algorithm.library))};
}

const char* Picks::run(const Intercepted& call, const Pick& pick, const WithWorkspace& with_workspace) {
  if (call.call.alpha.pointer != nullptr) return "its pick was timed with alpha and beta on the host";
  if (!is_aligned_as_timed(call))
    return "its pointers are aligned less than those that its pick was timed on";
  const WithinVendor within;
  const RelaxedCapture relaxed(gpu_);  // The libraries allocate, load kernels and query streams.
  const std::lock_guard lock(mutex_);
  Opened* opened = opened_for(call, pick.algorithm.library);
  if (opened == nullptr)
    return "its pick needs a handle, which cannot be made during a capture or for so many streams";
  const std::pair key(&pick, call.problem.n);
  auto known = opened->answers.find(key);
  if (known == opened->answers.end())
    known = opened->answers.emplace(key, ask(*opened, call.problem, pick)).first;
  Answer& answer = known->second;
  if (!answer.confirmed || !answer.why_not.empty()) return answer.why_not.c_str();

  const ConfirmedAlgorithm& confirmed = *answer.confirmed;
  void* const handle =
      brings_handle_of(call, pick.algorithm.library) ? call.lt_handle : opened->library->handle();
  with_workspace(confirmed.workspace_bytes, [&](void* workspace) {
    Call with_ours = call.call;
    with_ours.workspace = workspace;
    try {
      confirmed.run(handle, with_ours);
    } catch (const Error&) {
      answer.why_not = "its pick has failed before";
      throw;
    }
  });
  return nullptr;
}

}  // namespace gemmsmith::preload
