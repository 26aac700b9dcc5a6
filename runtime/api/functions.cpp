// The C API: checks its arguments, and turns exceptions into statuses.

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <cstdio>
#include <new>

#include "base/fork.h"
#include "runtime/api/compact_selections.h"
#include "runtime/api/internals.h"
#include "runtime/api/sized_structs.h"
#include "runtime/library.h"
#include "solutiondb/store.h"

using namespace gemmsmith;

struct gemmsmith_handle {
  Library library;
  CompactSelections overflow{library};  ///< Those that came after the library was full.
};

namespace {

struct NoDevice : Error {
  using Error::Error;
};

constexpr gemmsmith_problem kDefaultProblem = GEMMSMITH_PROBLEM_INIT;
constexpr gemmsmith_selection kNoSelection = GEMMSMITH_SELECTION_INIT;
constexpr gemmsmith_call kDefaultCall = GEMMSMITH_CALL_INIT;
constexpr size_t kFirstProblemSize = offsetof(gemmsmith_problem, groups);
constexpr size_t kFirstCallSize = offsetof(gemmsmith_call, scale_a);

/// Fixed in size, so that reporting a failure cannot fail.
thread_local std::array<char, 1024> last_error;

gemmsmith_status fail(gemmsmith_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

gemmsmith_status guarded(auto work) noexcept {
  try {
    return work();
  } catch (const BadDatabase& error) {
    return fail(GEMMSMITH_BAD_DATABASE, error.what());
  } catch (const InputError& error) {
    return fail(GEMMSMITH_BAD_ARGUMENT, error.what());
  } catch (const NothingTuned& error) {
    return fail(GEMMSMITH_NO_SOLUTION, error.what());
  } catch (const NoDevice& error) {
    return fail(GEMMSMITH_NO_DEVICE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(GEMMSMITH_FAILED, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(GEMMSMITH_FAILED, error.what());
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is null", name));
  return *pointer;
}

std::shared_ptr<Device> device_named(const char* name) try {
  return open_device(name == nullptr ? "" : name);
} catch (const InputError& error) {
  throw NoDevice(error.what());
}

/// `facts` is a Choice, or a CompactSelection, which keeps the same ones.
gemmsmith_status fill_in(const gemmsmith_solution& selection, const Solution& first, const auto& facts,
                         double speedup, gemmsmith_selection* result) {
  const gemmsmith_selection ours{.size = sizeof ours,
                                 .solution = &selection,
                                 .kernel = first.main_kernel().info.name.c_str(),
                                 .workspace_bytes = facts.workspace_bytes,
                                 .time_us = facts.time_us,
                                 .speedup = speedup,
                                 .match = static_cast<gemmsmith_match>(facts.match)};
  copy_out(ours, result, "selection");
  return GEMMSMITH_OK;
}

gemmsmith_status answer(const Selection& selection, gemmsmith_selection* result) {
  if (selection.launchers.empty()) return fail(GEMMSMITH_NO_SOLUTION, selection.why_none.c_str());
  const Choice& choice = selection.choice;
  return fill_in(selection, choice.solution, choice, choice.speedup.value_or(0), result);
}

gemmsmith_status answer(const CompactSelection& selection, gemmsmith_selection* result) {
  selection.shared->owner->ready(selection);  // So that the run which follows allocates nothing.
  return fill_in(selection, selection.shared->solutions.front(), selection, selection.speedup, result);
}

gemmsmith_status look_up(gemmsmith_handle& handle, const CRequest& given, gemmsmith_selection* result) {
  const Request request{from_c(given.problem), static_cast<Math>(given.math), given.workspace_limit};
  Library& library = handle.library;
  if (!library.is_full()) return answer(library.select(request), result);
  if (const Selection* known = library.remembered(request)) return answer(*known, result);
  if (const CompactSelection* known = handle.overflow.find(given)) return answer(*known, result);
  const Selection fresh = library.prepare(request);
  return fresh.launchers.empty() ? answer(fresh, result) : answer(handle.overflow.add(given, fresh), result);
}

/// Throws InputError unless some kernel could run the call.
Call checked_call(const gemmsmith_call& call, const Problem& problem, size_t workspace_bytes,
                  const Library& library) {
  const OpInfo& op = info_of(problem.op);
  const auto scalar = [&](const void* pointer, const char* name, bool real) {
    return scalar_from(&required(static_cast<const char*>(pointer), name), problem, real,
                       call.scalars_on_device != 0);
  };
  const bool has_c = takes_c(problem);
  if (problem.activation == Activation::swiglu && call.beta != nullptr && call.scalars_on_device == 0 &&
      may_be_nonzero(scalar(call.beta, "beta", false))) {
    throw InputError("beta is not zero, but swiglu has no C");
  }
  const size_t given = call.workspace == nullptr ? 0 : call.workspace_bytes;
  if (given < workspace_bytes) {
    throw InputError(
        fmt::format("the workspace has {} bytes, but {} are needed; pass more, or select with a lower limit",
                    given, workspace_bytes));
  }
  const void* b = problem.gram ? call.a : call.b;
  const Call result{.a = call.a,
                    .b = op.has_b && !op.in_place ? b : nullptr,
                    .c = has_c ? call.c : nullptr,
                    .d = call.d,
                    .bias = problem.bias ? call.bias : nullptr,
                    .alpha = scalar(call.alpha, "alpha", op.has_real_alpha()),
                    .beta = has_c ? scalar(call.beta, "beta", op.has_real_beta()) : ScalarArg{},
                    .workspace = call.workspace,
                    .stream = call.stream,
                    .redone = library.redone,
                    .scale_a = problem.scale_a != Scale::none ? call.scale_a : nullptr,
                    .scale_b = problem.scale_b != Scale::none ? call.scale_b : nullptr,
                    .aux = problem.aux ? call.aux : nullptr,
                    .group_ends = problem.groups != 0 ? call.group_ends : nullptr};
  if (const char* why = why_invalid(problem, result, library.platform)) throw InputError(why);
  return result;
}

/// Runs the first launcher that accepts the call's pointers.
gemmsmith_status run(const gemmsmith_call& given, const Problem& problem, size_t workspace_bytes,
                     const std::vector<Launcher>& launchers, const Library& library) {
  const Call call = checked_call(given, problem, workspace_bytes, library);
  const int member_alignment = given.member_alignment != 0 ? given.member_alignment : size_of(problem.type);
  for (const Launcher& launcher : launchers) {
    if (!launcher.accepts(call, member_alignment)) continue;
    launcher.run(call);
    return GEMMSMITH_OK;
  }
  return fail(GEMMSMITH_NO_SOLUTION, "no kernel takes pointers with this alignment; align them to 256 bytes");
}

}  // namespace

Handle gemmsmith::open_handle(std::vector<Catalog> catalogs, std::shared_ptr<Device> device,
                              unsigned long long* redone) {
  return {new gemmsmith_handle{{std::move(catalogs), std::move(device), redone}}, &gemmsmith_close};
}

gemmsmith_status gemmsmith_open(const char* path, const char* device, gemmsmith_handle** handle) {
  return guarded([&] {
    required(handle, "handle") = nullptr;
    const DelayFork delay;  // SQLite has locks of its own.
    const Store store = Store::open_for_reading(&required(path, "path"));
    const std::shared_ptr<Device> opened = device_named(device);
    *handle = open_handle(read_catalogs(store, opened->info()), opened).release();
    return GEMMSMITH_OK;
  });
}

void gemmsmith_close(gemmsmith_handle* handle) { delete handle; }

gemmsmith_status gemmsmith_load_kernels(gemmsmith_handle* handle) {
  return guarded([&] {
    required(handle, "handle").library.load_kernels();
    return GEMMSMITH_OK;
  });
}

gemmsmith_status gemmsmith_select(gemmsmith_handle* handle, const gemmsmith_problem* problem,
                                  gemmsmith_math math, size_t workspace_limit,
                                  gemmsmith_selection* selection) {
  return guarded([&] {
    copy_out(kNoSelection, selection, "selection");  // What a failure leaves.
    if (math < GEMMSMITH_MATH_IEEE || math > GEMMSMITH_MATH_EMULATE) {
      throw InputError(fmt::format(
          "math is {}, but must be GEMMSMITH_MATH_IEEE, GEMMSMITH_MATH_SPLIT or GEMMSMITH_MATH_EMULATE",
          math));
    }
    const CRequest request{copy_in<kFirstProblemSize>(problem, kDefaultProblem, "problem"), math,
                           workspace_limit};
    return look_up(required(handle, "handle"), request, selection);
  });
}

gemmsmith_status gemmsmith_run(const gemmsmith_solution* solution, const gemmsmith_call* call) {
  return guarded([&]() -> gemmsmith_status {
    const gemmsmith_solution& selection = required(solution, "solution");
    const auto given = copy_in<kFirstCallSize>(call, kDefaultCall, "call");
    if (selection.is_compact) {
      const auto& compact = static_cast<const CompactSelection&>(selection);
      CompactSelections& owner = *compact.shared->owner;
      const auto ready = owner.ready(compact);
      return run(given, ready->problem, compact.workspace_bytes, ready->launchers, owner.library);
    }
    const auto& full = static_cast<const Selection&>(selection);
    return run(given, full.problem, full.choice.workspace_bytes, full.launchers, *full.library);
  });
}

const char* gemmsmith_last_error() { return last_error.data(); }

const char* gemmsmith_version() { return GEMMSMITH_VERSION; }
