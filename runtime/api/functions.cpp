// The C API: checks its arguments, and turns exceptions into statuses.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "runtime/api/internals.h"
#include "runtime/library.h"
#include "solutiondb/store.h"

using namespace gemmsmith;

struct gemmsmith_handle {
  Library library;
};

namespace {

struct NoDevice : Error {
  using Error::Error;
};

/// Fixed in size, so that reporting a failure cannot fail.
thread_local std::array<char, 1024> last_error;

gemmsmith_status fail(gemmsmith_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
gemmsmith_status guarded(Work work) noexcept {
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
  } catch (const std::exception& error) {
    return fail(GEMMSMITH_FAILED, error.what());
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is null", name));
  return *pointer;
}

/// A caller built against a later header may pass a larger struct, as long as it uses none of the new fields.
template <class Struct>
Struct& sized(Struct* pointer, const char* name) {
  constexpr size_t kLargest = 4096;
  const size_t size = required(pointer, name).size;
  if (size < sizeof(Struct) || size > kLargest) {
    throw InputError(fmt::format("the {}'s size is {}, not {}; start it with its _INIT macro", name, size,
                                 sizeof(Struct)));
  }
  const auto* bytes = reinterpret_cast<const char*>(pointer);
  if (std::is_const_v<Struct> &&
      std::any_of(bytes + sizeof(Struct), bytes + size, [](char byte) { return byte != 0; })) {
    throw InputError(
        fmt::format("the {} sets fields that gemmsmith {} does not know", name, gemmsmith_version()));
  }
  return *pointer;
}

std::shared_ptr<Device> device_named(const char* name) {
  try {
    return open_device(name == nullptr ? "" : name);
  } catch (const InputError& error) {
    throw NoDevice(error.what());
  }
}

Call call_from(const gemmsmith_call& call, const Selection& selection) {
  const Problem& problem = selection.problem;
  const bool solves = problem.op == Op::trsm;
  const auto scalar = [&](const void* pointer, const char* name) {
    return scalar_from(&required(static_cast<const char*>(pointer), name), problem.type,
                       call.scalars_on_device != 0);
  };
  const size_t needed = selection.choice.workspace_bytes;
  const size_t given = call.workspace == nullptr ? 0 : call.workspace_bytes;
  if (given < needed) {
    throw InputError(
        fmt::format("the workspace has {} bytes, but {} are needed; pass more, or select with a lower limit",
                    given, needed));
  }
  return {.a = call.a,
          .b = solves ? nullptr : call.b,
          .c = solves ? nullptr : call.c,
          .d = call.d,
          .bias = problem.bias ? call.bias : nullptr,
          .alpha = scalar(call.alpha, "alpha"),
          .beta = solves ? ScalarArg{} : scalar(call.beta, "beta"),
          .workspace = call.workspace,
          .stream = call.stream,
          .redone = selection.redone};
}

}  // namespace

Handle gemmsmith::open_handle(std::vector<Catalog> catalogs, std::shared_ptr<Device> device,
                              unsigned long long* redone) {
  return {new gemmsmith_handle{{catalog_source(std::move(catalogs)), std::move(device), redone}},
          &gemmsmith_close};
}

gemmsmith_status gemmsmith_open(const char* path, const char* device, gemmsmith_handle** handle) {
  return guarded([&] {
    required(handle, "handle") = nullptr;
    const Store store = Store::open_for_reading(&required(path, "path"));
    const std::shared_ptr<Device> opened = device_named(device);
    *handle = new gemmsmith_handle{{catalog_source(store, *opened), opened}};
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
  return guarded([&]() -> gemmsmith_status {
    gemmsmith_selection& result = sized(selection, "selection");
    result = {.size = result.size};
    if (math != GEMMSMITH_MATH_IEEE && math != GEMMSMITH_MATH_SPLIT) {
      throw InputError(
          fmt::format("math is {}, but must be GEMMSMITH_MATH_IEEE or GEMMSMITH_MATH_SPLIT", math));
    }
    const Request request{from_c(sized(problem, "problem")), static_cast<Math>(math), workspace_limit};
    const Selection& selected = required(handle, "handle").library.select(request);
    if (!selected.launcher) return fail(GEMMSMITH_NO_SOLUTION, selected.why_none.c_str());
    const Choice& choice = selected.choice;
    result = {.size = result.size,
              .solution = reinterpret_cast<const gemmsmith_solution*>(&selected),
              .kernel = choice.solution.main_kernel().info.name.c_str(),
              .workspace_bytes = choice.workspace_bytes,
              .time_us = choice.time_us,
              .speedup = choice.speedup.value_or(0),
              .match = static_cast<gemmsmith_match>(choice.match)};
    return GEMMSMITH_OK;
  });
}

gemmsmith_status gemmsmith_run(const gemmsmith_solution* solution, const gemmsmith_call* call) {
  return guarded([&]() -> gemmsmith_status {
    const Selection& selection = required(reinterpret_cast<const Selection*>(solution), "solution");
    const Call checked = call_from(sized(call, "call"), selection);
    if (const char* why = why_invalid(selection.problem, checked, selection.platform)) throw InputError(why);
    const int alignment =
        call->member_alignment != 0 ? call->member_alignment : size_of(selection.problem.type);
    for (const auto* launcher : {&selection.launcher, &selection.for_any_pointers}) {
      if (!launcher->has_value() || !(*launcher)->accepts(checked, alignment)) continue;
      (*launcher)->run(checked);
      return GEMMSMITH_OK;
    }
    return fail(GEMMSMITH_NO_SOLUTION,
                "no kernel takes pointers with this alignment; align them to 256 bytes");
  });
}

const char* gemmsmith_last_error() { return last_error.data(); }

const char* gemmsmith_version() { return GEMMSMITH_VERSION; }
