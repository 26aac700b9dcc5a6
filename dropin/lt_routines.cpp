// The entry points of cuBLASLt and hipBLASLt. We follow descriptors as the application builds them: hipBLASLt
// cannot report all of their fields, and no query could reveal an attribute that is newer than this code.

#include <fmt/core.h>

#include <array>
#include <functional>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "base/fork.h"
#include "dropin/entry_point.h"
#include "dropin/lt_product.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

/// By address, under lookup_mutex(). Never destroyed: applications destroy descriptors while they exit.
template <class Descriptor>
auto& live() {
  static auto& all = *new std::unordered_map<const void*, Descriptor>;
  return all;
}

template <class Descriptor, class Use>
void with_live(Use use) {
  const std::lock_guard lock(lookup_mutex());
  use(live<Descriptor>());
}

/// One call of an entry point. `own` runs the vendor's routine with the same arguments.
struct LtCall {
  const LtDialect& vendor;
  const char* name;
  std::function<int()> own;
};

template <class Descriptor>
int create(const LtCall& entry, void* result, const Descriptor& descriptor) {
  const int status = entry.own();
  if (status == 0) with_live<Descriptor>([&](auto& all) { all[*static_cast<void**>(result)] = descriptor; });
  return status;
}

int create_matmul(const LtCall& entry, void* result, int compute_type, int scale_type) {
  const int plain = entry.vendor.options.trans(Trans::none);
  return create(entry, result, LtOperation{compute_type, scale_type, plain, plain});
}

int create_layout(const LtCall& entry, void* result, int type, uint64_t rows, uint64_t columns, int64_t ld) {
  return create(entry, result,
                LtMatrix{.type = type,
                         .rows = static_cast<int64_t>(rows),
                         .columns = static_cast<int64_t>(columns),
                         .ld = ld});
}

/// Also for descriptors in the caller's own memory, which it could copy or overwrite unseen.
int forget(const LtCall& entry, void* descriptor, auto...) {
  with_live<LtMatrix>([&](auto& matrices) {
    if (matrices.erase(descriptor) == 0) live<LtOperation>().erase(descriptor);
  });
  return entry.own();
}

template <class Descriptor>
int set_attribute(const LtCall& entry, void* descriptor, const LtSetting& setting) {
  const int status = entry.own();
  with_live<Descriptor>([&](auto& all) {
    const auto found = all.find(descriptor);
    if (found != all.end() && (status != 0 || !found->second.apply(entry.vendor, setting)))
      found->second.unknown_attribute = setting.attribute;
  });
  return status;
}

int set_matmul_attribute(const LtCall& entry, void* descriptor, int attribute, const void* value,
                         size_t size) {
  return set_attribute<LtOperation>(entry, descriptor, {attribute, value, size});
}

int set_layout_attribute(const LtCall& entry, void* descriptor, int attribute, const void* value,
                         size_t size) {
  return set_attribute<LtMatrix>(entry, descriptor, {attribute, value, size});
}

size_t hash_of(const LtDialect& vendor, const void* algorithm) {
  return std::hash<std::string_view>()({static_cast<const char*>(algorithm), vendor.algorithm_bytes});
}

/// Nearly every call names an algorithm. This tells the default from one that the program has tuned.
int note_default(const LtCall& entry, GEMMSMITH_PARAMETERS(HEURISTIC)) {
  std::ignore = std::tie(handle, a_layout, b_layout, c_layout, d_layout, preference);
  const int status = entry.own();
  if (status != 0 || most < 1 || *found < 1) return status;
  with_live<LtOperation>([&](auto& all) {
    if (const auto asked = all.find(operation); asked != all.end())
      asked->second.default_algorithm = hash_of(entry.vendor, results);
  });
  return status;
}

/// Under lookup_mutex(). An unknown address gives an empty one.
template <class Descriptor>
const Descriptor& known(const void* address, const char* kind, Intercepted& out) {
  static constexpr Descriptor kEmpty;
  const auto& all = live<Descriptor>();
  const auto found = all.find(address);
  if (found == all.end()) {
    out.refuse("a descriptor was not made by the vendor's Create function");
    return kEmpty;
  }
  if (const auto attribute = found->second.unknown_attribute)
    out.refuse(fmt::format("it sets {} attribute {}, which we do not support", kind, *attribute));
  return found->second;
}

LtDescriptors look_up(const void* operation, const std::array<void*, 4>& layouts, Intercepted& out) {
  const auto& [a, b, c, d] = layouts;
  const auto matrix = [&out](const void* layout) -> const LtMatrix& {
    return known<LtMatrix>(layout, "layout", out);
  };
  const std::lock_guard lock(lookup_mutex());
  return {known<LtOperation>(operation, "matmul", out), {matrix(a), matrix(b), matrix(c), matrix(d)}};
}

int matmul(const LtCall& entry, GEMMSMITH_PARAMETERS(MATMUL)) {
  const auto read = [&](Intercepted& out) {
    if (handle == nullptr) out.refuse("its handle cannot be read");
    LtDescriptors descriptors = look_up(operation, {a_layout, b_layout, c_layout, d_layout}, out);
    Call& call = out.call;
    call.a = a, call.b = b, call.c = c, call.d = d, call.workspace = workspace, call.stream = stream;
    out.workspace_bytes = workspace == nullptr ? 0 : workspace_bytes;
    out.lt_handle = handle;
    out.own_algorithm =
        algorithm != nullptr && hash_of(entry.vendor, algorithm) != descriptors.operation.default_algorithm;
    read_lt_product(entry.vendor, descriptors, alpha, beta, out);
  };
  return serve_or_forward(entry.vendor, entry.name, read, entry.own);
}

}  // namespace

#define GEMMSMITH_DEFINE(vendor, name, form, handler)                                      \
  GEMMSMITH_ENTRY_POINT(name, form) {                                                      \
    if (own == nullptr) return report_missing(vendor, #name);                              \
    const auto call_own = [&] {                                                            \
      return reinterpret_cast<GEMMSMITH_SIGNATURE(form)*>(own)(GEMMSMITH_ARGUMENTS(form)); \
    };                                                                                     \
    return handler({vendor, #name, std::cref(call_own)}, GEMMSMITH_ARGUMENTS(form));       \
  }
GEMMSMITH_LT_ROUTINES(GEMMSMITH_DEFINE)

void* bind_lt_routine(std::string_view wanted, void* own) {
  GEMMSMITH_LT_ROUTINES(GEMMSMITH_BIND_ROUTINE)
  return nullptr;
}

}  // namespace gemmsmith::preload
