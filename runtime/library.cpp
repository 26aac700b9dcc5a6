#include "runtime/library.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "base/text.h"
#include "runtime/devices/gpu_device.h"
#include "solutiondb/store.h"

namespace gemmsmith {
namespace {

template <class Real>
ScalarArg read_scalar(const void* scalar, bool complex) {
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), scalar, sizeof(Real) * (complex ? 2 : 1));
  return {nullptr, parts[0], parts[1]};
}

std::string kind_of(const DeviceInfo& device) {
  return device.model == device.arch ? device.arch : fmt::format("{} ({})", device.model, device.arch);
}

}  // namespace

Library::Library(CatalogSource catalogs, std::shared_ptr<Device> device, unsigned long long* redone)
    : catalogs_(std::move(catalogs)), modules_(std::move(device)), redone_(redone) {}

const Selector& Library::selector() {
  const std::lock_guard lock(selector_mutex_);
  if (!selector_) {
    selector_.emplace(catalogs_(device().info()), device().info());
    catalogs_ = nullptr;
  }
  return *selector_;
}

const Selection* Library::remembered(const Request& request) {
  const std::shared_lock lock(mutex_);
  const auto found = selections_.find(request);
  return found == selections_.end() ? nullptr : &found->second;
}

const Selection& Library::select(const Request& request) {
  if (const Selection* selection = remembered(request)) return *selection;
  // Loading kernels takes milliseconds, so other threads' lookups go on meanwhile.
  Selection selection = prepare(request);
  const std::unique_lock lock(mutex_);
  return selections_.try_emplace(request, std::move(selection)).first->second;
}

Selection Library::prepare(Request request) {
  request.problem = canonical(request.problem);
  const Problem& problem = request.problem;
  if (const auto why = why_invalid(problem)) throw InputError(fmt::format("{}: {}", describe(problem), *why));

  Selection selection{problem, device().info().platform, redone_};
  std::string why_none = "the database has no kernel for this operation and type; tune such a problem first";
  const auto load_into = [&](std::optional<Launcher>& launcher) {
    return [&, launcher = &launcher](const Solution& solution) {
      try {
        launcher->emplace(problem, solution, modules_);
      } catch (const OutOfMemory&) {
        throw;  // It may pass, so no slower choice is remembered.
      } catch (const Error& error) {
        why_none = error.what();
      }
      return launcher->has_value();
    };
  };

  selection.choice = selector().choose(request, load_into(selection.launcher));
  if (!selection.launcher) {
    if (selection.choice.basis == Basis::pin) why_none = "it is pinned to the vendor library";
    selection.why_none = fmt::format("{}: {}", describe(problem), why_none);
  } else if (!takes_any_pointers(problem, selection.launcher->layout())) {
    std::ignore = selector().choose_for_any_pointers(problem, load_into(selection.for_any_pointers));
  }
  return selection;
}

void Library::load_kernels() {
  std::set<KernelPtr> tried;
  std::string failure;
  const auto load = [&](const Solution& solution) {
    for (const auto& [role, kernel] : solution.kernels) {
      try {
        if (tried.insert(kernel).second) modules_.load(*kernel);
      } catch (const Error& error) {
        if (failure.empty()) failure = error.what();
      }
    }
  };
  for (const Catalog& catalog : selector().catalogs()) {
    for (const Winner& winner : catalog.winners) load(winner.solution);
    for (const Solution& fallback : catalog.fallbacks) load(fallback);
    for (const Pin& pin : catalog.pins) load(pin.solution.value_or(Solution{}));
  }
  if (!failure.empty()) throw Error(failure);
}

std::vector<Catalog> read_catalogs(const Store& store, const DeviceInfo& device) {
  std::vector<Catalog> catalogs = catalogs_for(store, device);
  if (!catalogs.empty()) return catalogs;
  std::vector<std::string> kinds;
  for (const DeviceInfo& stored : store.devices()) kinds.push_back(kind_of(stored));
  throw NothingTuned(
      fmt::format("{}: it has kernels for {}, but this is {}; run `gemmsmith tune` on this device",
                  store.path(), kinds.empty() ? "no device" : join(kinds, ", "), kind_of(device)));
}

CatalogSource catalog_source(const Store& store, const Device& device) {
  return catalog_source(read_catalogs(store, device.info()));
}

CatalogSource catalog_source(std::vector<Catalog> catalogs) {
  return [catalogs = std::move(catalogs)](const DeviceInfo&) mutable { return std::move(catalogs); };
}

ScalarArg scalar_from(const void* scalar, Type type, bool on_device) {
  if (on_device) return {scalar, 0, 0};
  const bool is_double = type == Type::f64 || type == Type::c64;
  return is_double ? read_scalar<double>(scalar, is_complex(type))
                   : read_scalar<float>(scalar, is_complex(type));
}

bool may_be_nonzero(const ScalarArg& scalar) {
  return scalar.pointer != nullptr || scalar.real != 0 || scalar.imaginary != 0;
}

const char* why_invalid(const Problem& problem, const Call& call, Platform platform) {
  if (problem.m == 0 || problem.n == 0 || problem.batch == 0) return nullptr;
  const bool solves = problem.op == Op::trsm;
  const bool multiplies = problem.k != 0 && may_be_nonzero(call.alpha);
  if (call.d == nullptr) return "d is null";
  if (call.a == nullptr && multiplies) return "a is null, but alpha is not zero";
  if (call.b == nullptr && multiplies && !solves) return "b is null, but alpha is not zero";
  if (call.c == nullptr && may_be_nonzero(call.beta) && !solves) return "c is null, but beta is not zero";
  if (call.c == call.d && (problem.ldc != problem.ldd || problem.stride_c != problem.stride_d)) {
    return "c is d, but their leading dimensions or strides differ";
  }
  if (call.bias == nullptr && problem.bias) return "bias is null, but the problem has one";

  const auto misaligned = [&](const void* pointer, Type type) {
    // A GPU loads both parts of a complex number at once.
    const int bytes = size_of(type) / (platform == Platform::cpu && is_complex(type) ? 2 : 1);
    return (reinterpret_cast<uintptr_t>(pointer) & (bytes - 1U)) != 0;
  };
  const bool strided = problem.batch_kind == BatchKind::strided;
  const Type in = strided ? problem.type : Type::f64, out = strided ? problem.out_type : Type::f64;
  if (misaligned(call.a, in) || misaligned(call.b, in) || misaligned(call.c, out) ||
      misaligned(call.d, out) || misaligned(call.bias, problem.out_type)) {
    return "a pointer is not aligned to the size of its elements";
  }
  return nullptr;
}

}  // namespace gemmsmith
