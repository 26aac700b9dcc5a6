#include "dropin/server.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>

#include "base/fork.h"
#include "base/host.h"
#include "base/text.h"
#include "dropin/call_report.h"
#include "dropin/graph_workspaces.h"
#include "dropin/handle_routines.h"
#include "dropin/picks.h"
#include "dropin/recorder.h"
#include "dropin/routes.h"
#include "dropin/workspaces.h"
#include "runtime/vendors/alignment.h"
#include "solutiondb/store.h"

namespace gemmsmith::preload {
namespace {

Math math_variable() {
  const std::string text = environment("GEMMSMITH_MATH");
  const auto math = from_name<Math>(text.empty() ? "ieee" : text);
  if (!math)
    say(fmt::format("GEMMSMITH_MATH is {}, not ieee, split or emulate; using ieee", in_quotes(text)));
  return math.value_or(Math::ieee);
}

/// The database, opened on one of the application's devices.
struct DeviceState {
  DeviceState(const Gpu& gpu, const Store& store, const std::shared_ptr<Device>& device, size_t workspace_cap)
      : gpu(gpu),
        library(read_catalogs(store, device->info()), device),
        workspaces(gpu, *device, workspace_cap),
        graph_workspaces(gpu, *device, workspace_cap),
        rounds_in_tensor_algorithm(device->info().arch.starts_with("sm_7")) {}

  const Gpu& gpu;
  Library library;
  Workspaces workspaces;
  GraphWorkspaces graph_workspaces;
  Picks picks{gpu};
  Routes routes;
  /// Before Ampere, cuBLAS's tensor-op default may multiply FP32 as FP16. Since then it is the plain default.
  const bool rounds_in_tensor_algorithm;
};

/// A thread seldom changes its device, so it remembers it, and takes no lock to find it.
thread_local struct {
  DeviceState* state;
  intptr_t context;
} last_device;

/// The part of the call's own workspace, or its handle's, that will do; or null.
void* callers_workspace(const Intercepted& call, size_t bytes) {
  std::span given(static_cast<std::byte*>(call.call.workspace), call.workspace_bytes);
  if (call.handle != nullptr && call.vendor.platform == Platform::cuda) given = workspace_of(call.handle);
  void* start = given.data();
  size_t room = given.size();
  return std::align(kWorkspaceAlignment, bytes, start, room);
}

/// Calls `run` with a workspace of `bytes`, which is at most the cap. Throws Error if memory has run out.
void with_workspace(DeviceState& state, const Intercepted& call, size_t bytes, const auto& run) {
  if (bytes == 0) return run(nullptr);
  if (void* callers = callers_workspace(call, bytes)) return run(callers);
  const Stream stream = call.call.stream;
  if (state.gpu.is_capturing(stream)) return run(state.graph_workspaces.lend(bytes, stream));
  state.graph_workspaces.trim();
  state.workspaces.lend(bytes, stream, run);
}

class DropIn {
 public:
  std::optional<int> serve(Intercepted& call) {
    if (!call.refusal.empty()) return forward(call, call.refusal);
    const CallKind kind(call);
    DeviceState* state = unchanged_state(call.vendor.platform);
    const Route* route = state == nullptr ? nullptr : state->routes.find(kind);
    if (route == nullptr) return serve_anew(kind, call);
    call.problem = route->selection->problem;
    // The vendor checks the operands itself, but a recording must not hold calls that it refuses.
    if (route->decision.fate == Fate::forwards && !recorder_.is_on())
      return forward(call, route->decision.reason, &route->selection->choice);
    return accept(call) ? carry_out(*route, *state, call) : forward(call, call.refusal);
  }

  /// The vendor can start again, unless we have already written to an output that is an input too.
  std::optional<int> recover(const Intercepted& call, const char* error) {
    if (!warned_of_failure_.exchange(true)) say(fmt::format("{}: {}", call.routine, error));
    const bool c_may_be_d = call.call.c == call.call.d || call.problem.batch_kind == BatchKind::pointers;
    const bool reads_output =
        info_of(call.problem.op).a == Form::triangular || (c_may_be_d && may_be_nonzero(call.call.beta));
    if (!call.wrote_d || !reads_output) return forward(call, fmt::format("of a failure: {}", error));
    report_.add(call, kFailed, nullptr);
    return call.vendor.internal_error;
  }

  CallReport& report() { return report_; }

 private:
  std::optional<int> forward(const Intercepted& call, std::string_view why, const Choice* choice = nullptr) {
    report_.add(call, why, choice);
    return std::nullopt;
  }

  /// Checks the call's operands, and records it if they are valid.
  bool accept(Intercepted& call) {
    call.check_operands();
    if (call.refusal.empty() && recorder_.is_on()) record(call);
    return call.refusal.empty();
  }

  [[gnu::noinline]] std::optional<int> serve_anew(const CallKind& kind, Intercepted& call) {
    call.finish_problem();
    if (!accept(call)) return forward(call, call.refusal);
    if (database_.empty()) return forward(call, kNoDatabase);
    const char* why = nullptr;
    DeviceState* state = unchanged_state(call.vendor.platform);
    if (state == nullptr) state = change_state(call.vendor.platform, why);
    if (state == nullptr) return forward(call, why);
    if (kind.tensor_algorithm && state->rounds_in_tensor_algorithm)
      return forward(call, "its algorithm lets this GPU round FP32 to FP16");
    Caller caller{call.vendor.platform, kind.lt, kind.own_algorithm, workspace_cap_};
    caller.lacks_workspace = kind.lacks_workspace;
    const Selection* selection = select(*state, call.problem, caller.over_cap);
    if (selection == nullptr) return forward(call, "the application has too many distinct problems");
    const Route route{selection, decide(call.problem, selection->choice, caller)};
    state->routes.add(kind, route);
    return carry_out(route, *state, call);
  }

  /// Our kernel and the pick each stand in for the other, where both beat the vendor's default.
  std::optional<int> carry_out(const Route& route, DeviceState& state, Intercepted& call) {
    const HideErrors hidden(state.gpu);
    const Selection& selection = *route.selection;
    const Decision& decision = route.decision;
    const char* why = decision.reason;
    const auto ran = [&](const char* why_not, std::string_view fate) {
      if (why_not == nullptr) report_.add(call, fate, &selection.choice);
      return (why = why_not) == nullptr;
    };
    const auto pick = [&] {
      return state.picks.run(call, *decision.pick,
                             [&](size_t bytes, const auto& run) { with_workspace(state, call, bytes, run); });
    };
    if (decision.fate == Fate::picks && ran(pick(), kPicked)) return 0;
    if (decision.kernel_gains && ran(launch(state, selection, call), kServed)) return 0;
    if (decision.fate == Fate::serves && decision.pick != nullptr && ran(pick(), kPicked)) return 0;
    return forward(call, why, &selection.choice);
  }

  void record(const Intercepted& call) {
    const bool captured = is_captured(call);
    recorder_.add(call.problem, captured ? kAssumedReplays : 1);
    if (captured) report_.add_captured();
  }

  bool is_captured(const Intercepted& call) try {
    const std::lock_guard lock(mutex_);
    const Gpu& gpu = gpus_.try_emplace(call.vendor.platform, call.vendor.platform).first->second;
    const HideErrors hidden(gpu);
    int status = kNotCapturing;
    return gpu.get_capture_status(call.call.stream, &status) == 0 && status == kCapturing;
  } catch (const Error&) {
    return false;  // Recording needs no driver.
  }

  /// That of the thread's last call, if it is still on the same device; else null.
  static DeviceState* unchanged_state(Platform platform) {
    const auto [state, context] = last_device;
    const bool same =
        state != nullptr && state->gpu.platform == platform && state->gpu.current_context() == context;
    return same ? state : nullptr;
  }

  DeviceState* change_state(Platform platform, const char*& why_none) {
    DeviceState* state = state_for(platform, why_none);
    last_device = {state, state == nullptr ? 0 : state->gpu.current_context()};
    return state;
  }

  DeviceState* state_for(Platform platform, const char*& why_none) {
    const std::lock_guard lock(mutex_);
    why_none = "the database cannot be used";
    if (unusable_) return nullptr;
    try {
      Gpu& gpu = gpus_.try_emplace(platform, platform).first->second;
      const std::optional<int> device = gpu.current_device();
      if (device) return state_of(gpu, platform, *device);
      why_none = "the thread is not in a device's primary context";
    } catch (const Error& error) {
      if (may_pass(error)) throw;
      unusable_ = true;
      say(fmt::format("{}; every call goes to the vendor's library", error.what()));
    }
    return nullptr;
  }

  /// A database may well suit only some of a machine's devices. After a reset, a device gets a new state, as
  /// the kernels and memory of the old one are gone.
  DeviceState* state_of(const Gpu& gpu, Platform platform, int device) {
    const std::pair key(platform, gpu.current_context());
    if (const auto known = devices_.find(key); known != devices_.end()) return known->second.get();
    std::unique_ptr<DeviceState> state;
    const std::string name = fmt::format("{}:{}", name_of(platform), device);
    const RelaxedCapture relaxed(gpu);
    try {
      const Store store = Store::open_for_reading(database_);
      state = std::make_unique<DeviceState>(gpu, store, open_device(name), workspace_cap_);
    } catch (const NothingTuned& error) {
      say(fmt::format("{}; every call on {} goes to the vendor's library", error.what(), name));
    }
    return (devices_[key] = std::move(state)).get();
  }

  /// The choice depends on the cap, but not on capture or on the caller's workspace, so neither changes the
  /// bits.
  const Selection* select(DeviceState& state, const Problem& problem, bool& over_cap) const {
    const Selection* best = selection_for(state, {problem, math_});
    over_cap = best != nullptr && best->choice.workspace_bytes > workspace_cap_;
    return over_cap ? selection_for(state, {problem, math_, workspace_cap_}) : best;
  }

  static const Selection* selection_for(DeviceState& state, const Request& request) {
    if (const Selection* selection = state.library.remembered(request)) return selection;
    if (state.library.is_full()) return nullptr;
    const HideErrors hidden(state.gpu);
    const RelaxedCapture relaxed(state.gpu);
    return &state.library.select(request);
  }

  /// Returns why it launched nothing, or null.
  static const char* launch(DeviceState& state, const Selection& selection, Intercepted& call) {
    const Launcher& launcher = selection.launchers.front();
    const size_t bytes = selection.choice.workspace_bytes;
    if (const char* why = why_members_misaligned(call.problem, launcher.layout(), state.gpu.platform))
      return why;
    Call ours = call.call;
    ours.workspace = nullptr;
    if (!launcher.accepts(ours, 0)) return "its pointers are aligned less than the winner needs";
    with_workspace(state, call, bytes, [&](void* workspace) {
      ours.workspace = workspace;
      launcher.run(ours, &call.wrote_d);
    });
    return nullptr;
  }

  const std::string database_ = environment("GEMMSMITH_DB");
  const Math math_ = math_variable();
  const size_t workspace_cap_ = workspace_cap_variable();
  Recorder recorder_{environment("GEMMSMITH_RECORD")};
  CallReport report_{static_cast<int>(number_variable("GEMMSMITH_LOG", 0, 2))};
  std::atomic<bool> warned_of_failure_ = false;

  ForkSafeMutex mutex_;
  bool unusable_ = false;
  std::map<Platform, Gpu> gpus_;
  std::map<std::pair<Platform, intptr_t>, std::unique_ptr<DeviceState>> devices_;
};

/// Made at the first call, so processes that merely inherit LD_PRELOAD stay silent. Never destroyed: at exit
/// the driver may already be gone, and other threads may still be calling.
DropIn& drop_in() {
  static DropIn& one = []() -> DropIn& {
    const DelayFork delay;
    std::atexit([] { drop_in().report().print_summary(); });
    return *new DropIn;
  }();
  return one;
}

}  // namespace

std::optional<int> serve(Intercepted& call) noexcept try {
  return drop_in().serve(call);
} catch (const std::exception& error) {
  return drop_in().recover(call, error.what());
}

int report_missing(const Dialect& vendor, const char* routine) {
  say(fmt::format("{} was called, but the vendor's library is not loaded", routine));
  return vendor.internal_error;
}

}  // namespace gemmsmith::preload
