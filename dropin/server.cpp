#include "dropin/server.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <map>

#include "base/fork.h"
#include "base/host.h"
#include "base/text.h"
#include "dropin/call_report.h"
#include "dropin/recorder.h"
#include "dropin/workspaces.h"
#include "runtime/library.h"
#include "solutiondb/store.h"

namespace gemmsmith::preload {
namespace {

/// A lead smaller than this is within the noise of any timing.
constexpr double kLeastSpeedup = 1.01;

int64_t number_variable(const char* name, int64_t otherwise, int64_t most) {
  const std::string text = environment(name);
  const int64_t number = text.empty() ? otherwise : to_integer(text).value_or(-1);
  if (number >= 0 && number <= most) return number;
  warn(fmt::format("{} is {}, not a number from 0 to {}; using {}", name, in_quotes(text), most, otherwise));
  return otherwise;
}

Math math_variable() {
  const std::string text = environment("GEMMSMITH_MATH");
  const auto math = from_name<Math>(text.empty() ? "ieee" : text);
  if (!math) warn(fmt::format("GEMMSMITH_MATH is {}, not ieee or split; using ieee", in_quotes(text)));
  return math.value_or(Math::ieee);
}

const char* why_not_worth_running(const Choice& choice) {
  if (choice.basis == Basis::pin) return choice.match == Match::none ? "it is pinned to the vendor" : nullptr;
  if (choice.match == Match::none) return "no kernel in the database can run it";
  if (choice.is_stale() && !choice.winner->checked) {
    return "its kernel has changed since it was tuned; run `gemmsmith verify` on this device";
  }
  const bool tuned = choice.match == Match::exact || choice.is_stale();
  if (!choice.speedup) {
    return tuned ? "it was not timed against the vendor"
                 : "it is not tuned, and no similar problem vouches for a kernel";
  }
  if (*choice.speedup < kLeastSpeedup) {
    return tuned ? "the vendor is as fast or faster"
                 : "it is not tuned, and the vendor is as fast on a similar problem";
  }
  return *choice.speedup > 1 + choice.spread ? nullptr : "its lead is within the spread of its timings";
}

/// The database, opened on one of the application's devices.
struct DeviceState {
  DeviceState(const Gpu& gpu, const Store& store, const std::shared_ptr<Device>& device, size_t workspace_cap)
      : gpu(gpu),
        library(read_catalogs(store, device->info()), device),
        workspaces(gpu, *device, workspace_cap) {}

  const Gpu& gpu;
  Library library;
  Workspaces workspaces;
};

class DropIn {
 public:
  std::optional<int> serve(Intercepted& call) {
    call.finish();
    if (!call.refusal.empty()) return forward(call, call.refusal);
    recorder_.add(call.problem);
    if (database_.empty()) return forward(call, "GEMMSMITH_DB is not set");
    const char* why = nullptr;
    DeviceState* state = state_for(call.vendor.platform, why);
    if (state == nullptr) return forward(call, why);
    const HideErrors hidden(state->gpu);
    const Selection* selection = select(*state, call.problem);
    if (selection == nullptr) return forward(call, "the application has too many distinct problems");

    why = why_not_worth_running(selection->choice);
    if (why == nullptr) why = launch(*state, *selection, call);
    if (why != nullptr) return forward(call, why, &selection->choice);
    report_.served(call, selection->choice);
    return 0;
  }

  /// An operation that works in place may have overwritten its input; any other can start again.
  std::optional<int> recover(const Intercepted& call, const char* error) {
    if (!warned_of_failure_.exchange(true)) warn(fmt::format("{}: {}", call.routine, error));
    if (call.launched && info_of(call.problem.op).in_place) return call.vendor.internal_error;
    return forward(call, fmt::format("of a failure: {}", error));
  }

  CallReport& report() { return report_; }

 private:
  std::optional<int> forward(const Intercepted& call, std::string_view why, const Choice* choice = nullptr) {
    report_.forwarded(call, why, choice);
    return std::nullopt;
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
      warn(fmt::format("{}; every call goes to the vendor's library", error.what()));
    }
    return nullptr;
  }

  /// A database may well suit only some of a machine's devices.
  DeviceState* state_of(const Gpu& gpu, Platform platform, int device) {
    if (const auto known = devices_.find({platform, device}); known != devices_.end())
      return known->second.get();
    std::unique_ptr<DeviceState> state;
    const std::string name = fmt::format("{}:{}", name_of(platform), device);
    const RelaxedCapture relaxed(gpu);
    try {
      const Store store = Store::open_for_reading(database_);
      state = std::make_unique<DeviceState>(gpu, store, open_device(name), workspace_cap_);
    } catch (const NothingTuned& error) {
      warn(fmt::format("{}; every call on {} goes to the vendor's library", error.what(), name));
    }
    return (devices_[{platform, device}] = std::move(state)).get();
  }

  const Selection* select(DeviceState& state, const Problem& problem) const {
    // No workspace limit: it is the winner, not what would fit in less, that is known to beat the vendor.
    const Request request{problem, math_};
    if (const Selection* selection = state.library.remembered(request)) return selection;
    if (state.library.is_full()) return nullptr;
    const RelaxedCapture relaxed(state.gpu);
    return &state.library.select(request);
  }

  /// Returns why it launched nothing, or null.
  static const char* launch(DeviceState& state, const Selection& selection, Intercepted& call) {
    const Launcher& launcher = *selection.launcher;
    const size_t bytes = selection.choice.workspace_bytes;
    const bool callers_will_do = bytes <= call.workspace_bytes &&
                                 reinterpret_cast<uintptr_t>(call.call.workspace) % kWorkspaceAlignment == 0;
    if (!callers_will_do) call.call.workspace = nullptr;
    if (!launcher.accepts(call.call, 0)) return "its pointers are aligned less than the winner needs";
    const auto run = [&](void* workspace) {
      call.launched = true;
      call.call.workspace = workspace;
      launcher.run(call.call);
    };
    if (bytes == 0 || callers_will_do) {
      run(call.call.workspace);
      return nullptr;
    }
    if (state.gpu.is_capturing(call.call.stream)) return "it needs workspace while a graph is being captured";
    if (state.workspaces.lend(bytes, call.call.stream, run)) return nullptr;
    return "there is no room for its workspace (see GEMMSMITH_WORKSPACE_MIB)";
  }

  const std::string database_ = environment("GEMMSMITH_DB");
  const Math math_ = math_variable();
  const size_t workspace_cap_ = number_variable("GEMMSMITH_WORKSPACE_MIB", 1024, 1 << 20) << 20;
  Recorder recorder_{environment("GEMMSMITH_RECORD")};
  CallReport report_{static_cast<int>(number_variable("GEMMSMITH_LOG", 0, 2))};
  std::atomic<bool> warned_of_failure_ = false;

  ForkSafeMutex mutex_;
  bool unusable_ = false;
  std::map<Platform, Gpu> gpus_;
  std::map<std::pair<Platform, int>, std::unique_ptr<DeviceState>> devices_;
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

std::optional<int> serve(Intercepted& call) noexcept {
  try {
    return drop_in().serve(call);
  } catch (const std::exception& error) {
    return drop_in().recover(call, error.what());
  }
}

int report_missing(const Dialect& vendor, const char* routine) {
  warn(fmt::format("{} was called, but the vendor's library is not loaded", routine));
  return vendor.internal_error;
}

}  // namespace gemmsmith::preload
