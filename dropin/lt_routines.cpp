// The entry points of cuBLASLt and hipBLASLt. We follow descriptors as the application builds them: hipBLASLt
// cannot report all of their fields, and no query could reveal an attribute that is newer than this code.

#include <array>
#include <string_view>
#include <tuple>

#include "dropin/default_algorithms.h"
#include "dropin/entry_point.h"
#include "dropin/live_descriptors.h"
#include "dropin/lt_product.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

template <class Descriptor>
constinit LiveDescriptors<Descriptor> live;
constinit DefaultAlgorithms default_algorithms;

/// One call of an entry point. `own` runs the vendor's routine with the same arguments.
template <class Own>
struct LtCall {
  const LtDialect& vendor;
  const char* name;
  Own own;
};

template <class Descriptor>
int create(const auto& entry, void* result, const Descriptor& descriptor) {
  const int status = entry.own();
  if (status == 0) live<Descriptor>.add(*static_cast<void**>(result), descriptor);
  return status;
}

int create_matmul(const auto& entry, void* result, int compute_type, int scale_type) {
  const int plain = entry.vendor.options.trans(Trans::none);
  return create(entry, result, LtOperation{compute_type, scale_type, plain, plain});
}

int create_layout(const auto& entry, void* result, int type, uint64_t rows, uint64_t columns, int64_t ld) {
  return create(entry, result,
                LtMatrix{.type = type,
                         .rows = static_cast<int64_t>(rows),
                         .columns = static_cast<int64_t>(columns),
                         .ld = ld});
}

/// Also for descriptors in the caller's own memory, which it could copy or overwrite unseen.
int forget(const auto& entry, void* descriptor, auto...) {
  if (!live<LtMatrix>.remove(descriptor)) live<LtOperation>.remove(descriptor);
  return entry.own();
}

template <class Descriptor>
int set_attribute(const auto& entry, void* descriptor, const LtSetting& setting) {
  const int status = entry.own();
  auto* found = live<Descriptor>.find(descriptor);
  if (found != nullptr && (status != 0 || !found->descriptor.apply(entry.vendor, setting)))
    found->descriptor.unknown_attribute = setting.attribute;
  return status;
}

int set_matmul_attribute(const auto& entry, void* descriptor, int attribute, const void* value, size_t size) {
  return set_attribute<LtOperation>(entry, descriptor, {attribute, value, size});
}

int set_layout_attribute(const auto& entry, void* descriptor, int attribute, const void* value, size_t size) {
  return set_attribute<LtMatrix>(entry, descriptor, {attribute, value, size});
}

/// An unknown address gives an empty one.
template <class Descriptor>
const Descriptor& known(const void* address, const char* kind, Intercepted& out) {
  static constexpr Descriptor kEmpty;
  const auto* found = live<Descriptor>.find(address);
  if (found == nullptr) {
    out.refuse("a descriptor was not made by the vendor's Create function");
    return kEmpty;
  }
  if (const auto attribute = found->descriptor.unknown_attribute)
    out.refuse("it sets {} attribute {}, which we do not support", kind, *attribute);
  return found->descriptor;
}

LtDescriptors look_up(const void* operation, const std::array<void*, 4>& layouts, Intercepted& out) {
  const auto& [a, b, c, d] = layouts;
  const auto matrix = [&out](const void* layout) -> const LtMatrix& {
    return known<LtMatrix>(layout, "layout", out);
  };
  return {known<LtOperation>(operation, "matmul", out), {matrix(a), matrix(b), matrix(c), matrix(d)}};
}

int note_default(const auto& entry, GEMMSMITH_PARAMETERS(HEURISTIC)) {
  std::ignore = std::tie(handle, b_layout, c_layout, preference);
  const int status = entry.own();
  if (status != 0 || most < 1 || *found < 1 || WithinVendor::now) return status;
  const auto* product = live<LtOperation>.find(operation);
  const auto *a = live<LtMatrix>.find(a_layout), *d = live<LtMatrix>.find(d_layout);
  if (product != nullptr && a != nullptr && d != nullptr) {
    default_algorithms.add(
        DefaultAlgorithms::key_of(entry.vendor, product->descriptor, a->descriptor, d->descriptor, results));
  }
  return status;
}

int matmul(const auto& entry, GEMMSMITH_PARAMETERS(MATMUL)) {
  const auto read = [&](Intercepted& out) {
    if (handle == nullptr) out.refuse("its handle cannot be read");
    LtDescriptors descriptors = look_up(operation, {a_layout, b_layout, c_layout, d_layout}, out);
    Call& call = out.call;
    call.a = a, call.b = b, call.c = c, call.d = d, call.workspace = workspace, call.stream = stream;
    out.workspace_bytes = workspace == nullptr ? 0 : workspace_bytes;
    out.lt_handle = handle;
    if (algorithm != nullptr) {
      const auto& [product, matrices] = descriptors;
      const size_t key =
          DefaultAlgorithms::key_of(entry.vendor, product, matrices[0], matrices[3], algorithm);
      out.own_algorithm = !default_algorithms.has(key);
    }
    read_lt_product(entry.vendor, descriptors, alpha, beta, out);
  };
  return serve_or_forward(entry.vendor, entry.name, read, entry.own);
}

}  // namespace

#define GEMMSMITH_DEFINE(vendor, name, form, handler)                                               \
  GEMMSMITH_ENTRY_POINT(name, form) {                                                               \
    if (own == nullptr) return report_missing(vendor, #name);                                       \
    const auto call_own = [&] {                                                                     \
      return reinterpret_cast<GEMMSMITH_SIGNATURE(form)*>(own)(GEMMSMITH_ARGUMENTS(form));          \
    };                                                                                              \
    return handler(LtCall<decltype(call_own)>{vendor, #name, call_own}, GEMMSMITH_ARGUMENTS(form)); \
  }
GEMMSMITH_LT_ROUTINES(GEMMSMITH_DEFINE)

void* bind_lt_routine(std::string_view wanted, void* own) {
  GEMMSMITH_LT_ROUTINES(GEMMSMITH_BIND_ROUTINE)
  return nullptr;
}

}  // namespace gemmsmith::preload
