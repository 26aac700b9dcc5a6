#include "runtime/library.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/fork.h"
#include "base/text.h"
#include "solutiondb/contents.h"

namespace gemmsmith {
namespace {

template <class Real>
ScalarArg read_scalar(const void* scalar, bool complex) {
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), scalar, sizeof(Real) * (complex ? 2 : 1));
  return {nullptr, static_cast<double>(parts[0]), static_cast<double>(parts[1])};
}

std::string kind_of(const DeviceInfo& device) {
  return device.model == device.arch ? device.arch : fmt::format("{} ({})", device.model, device.arch);
}

}  // namespace

Library::Library(std::vector<Catalog> catalogs, std::shared_ptr<Device> device, unsigned long long* redone)
    : platform(device->info().platform),
      redone(redone),
      selector_(std::move(catalogs), device->info()),
      modules_(std::move(device)) {}

const Selection* Library::remembered(const Request& request) const {
  const std::shared_lock lock(lookup_mutex());
  const auto found = selections_.find(request);
  return found == selections_.end() ? nullptr : &found->second;
}

const Selection& Library::select(const Request& request) {
  if (const Selection* selection = remembered(request)) return *selection;
  // Loading kernels takes milliseconds, so other threads' lookups go on meanwhile.
  Selection selection = prepare(request);
  const std::unique_lock lock(lookup_mutex());
  const Selection& kept = selections_.try_emplace(request, std::move(selection)).first->second;
  count_ = selections_.size();
  return kept;
}

Launcher Library::launcher_for(const Problem& problem, const Solution& solution) {
  const DelayFork delay;  // The module cache has a lock.
  return {problem, solution, modules_};
}

Selection Library::prepare(Request request) {
  const DelayFork delay;
  request.problem = canonical(request.problem);
  const Problem& problem = request.problem;
  if (const auto why = why_invalid(problem)) throw InputError(fmt::format("{}: {}", describe(problem), *why));

  Selection selection{{}, this, problem};
  std::string failure;
  const auto load = [&](const Solution& solution) {
    try {
      selection.launchers.push_back(launcher_for(problem, solution));
      return true;
    } catch (const Error& error) {
      if (may_pass(error)) throw;  // So that neither a slower choice nor the lack of one is remembered.
      failure = error.what();
      return false;
    }
  };

  selection.choice = selector_.choose(request, load);
  if (selection.launchers.empty()) {
    if (failure.empty() || selection.choice.basis == Basis::pin)
      failure = selector_.why_none(problem, selection.choice);
    selection.why_none = fmt::format("{}: {}", describe(problem), failure);
  } else if (!takes_any_pointers(problem, selection.launchers[0].layout())) {
    Choice fallback = selector_.choose_for_any_pointers(problem, load);
    if (selection.launchers.size() > 1) selection.fallback = std::move(fallback.solution);
  }
  return selection;
}

void Library::load_kernels() {
  const DelayFork delay;
  std::string failure;
  for (const Catalog& catalog : selector_.catalogs()) {
    for (const KernelPtr& kernel : kernels_of(catalog)) {
      try {
        modules_.load(*kernel);
      } catch (const Error& error) {
        if (failure.empty()) failure = error.what();
      }
    }
  }
  if (!failure.empty()) throw Error(failure);
}

bool may_pass(const Error& error) {
  // The loader and SQLite give the system's reason only as text.
  const auto named = [&error](int shortage) { return contains(error.what(), std::strerror(shortage)); };
  return dynamic_cast<const TransientError*>(&error) != nullptr || named(EMFILE) || named(ENFILE) ||
         named(ENOMEM);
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

ScalarArg scalar_from(const void* scalar, const Problem& problem, bool real, bool on_device) {
  if (on_device) return {scalar, 0, 0};
  const Type type = scalar_type_of(problem.type, problem.out_type), part = real_of(type);
  const bool complex = is_complex(type) && !real;
  if (is_integer(part)) return read_scalar<int32_t>(scalar, false);
  return part == Type::f64 ? read_scalar<double>(scalar, complex) : read_scalar<float>(scalar, complex);
}

const char* why_invalid(const Problem& problem, const Call& call, Platform platform) {
  if (problem.m == 0 || problem.n == 0 || problem.batch == 0) return nullptr;
  const OpInfo& op = info_of(problem.op);
  const bool multiplies = problem.k != 0 && may_be_nonzero(call.alpha);
  if (call.d == nullptr) return "d is null";
  if (call.a == nullptr && multiplies) return "a is null, but alpha is not zero";
  if (call.b == nullptr && multiplies && op.has_b && !op.in_place) return "b is null, but alpha is not zero";
  if (call.c == nullptr && may_be_nonzero(call.beta) && op.has_beta) return "c is null, but beta is not zero";
  if (call.c == call.d && !c_is_laid_out_as_d(problem))
    return "c is d, but their leading dimensions or strides differ";
  if (op.may_overwrite_b() && call.b == call.d && !b_is_laid_out_as_d(problem))
    return "b is d, but their leading dimensions or strides differ";
  if (call.bias == nullptr && problem.bias) return "bias is null, but the problem has one";
  if (call.scale_a == nullptr && problem.scale_a != Scale::none && multiplies)
    return "scale_a is null, but the problem scales A";
  if (call.scale_b == nullptr && problem.scale_b != Scale::none && multiplies)
    return "scale_b is null, but the problem scales B";
  if (call.group_ends == nullptr && problem.groups != 0)
    return "group_ends is null, but the problem has groups";
  if (problem.aux) {
    if (call.aux == nullptr) return "aux is null, but the problem has a second output";
    if (call.aux == call.d) return "aux is d, but the two outputs need memory of their own";
  }

  const auto misaligned = [&](const void* pointer, Type type) {
    // A GPU loads both parts of a complex number at once.
    const int bytes = size_of(type) / (platform == Platform::cpu && is_complex(type) ? 2 : 1);
    return (reinterpret_cast<uintptr_t>(pointer) & (bytes - 1U)) != 0;
  };
  // An array of pointers is aligned as one of doubles is.
  const bool strided = problem.batch_kind == BatchKind::strided;
  const Type in = strided ? problem.type : Type::f64, out = strided ? problem.out_type : Type::f64;
  if (misaligned(call.a, in) || misaligned(call.b, in) || misaligned(call.c, out) ||
      misaligned(call.d, out) || misaligned(call.bias, problem.out_type) || misaligned(call.aux, out) ||
      misaligned(call.scale_a, Type::f32) || misaligned(call.scale_b, Type::f32) ||
      misaligned(call.group_ends, Type::i32)) {
    return "a pointer is not aligned to the size of its elements";
  }
  return nullptr;
}

}  // namespace gemmsmith
