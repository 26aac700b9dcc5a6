// The entry points of cuBLASLt and hipBLASLt. We follow descriptors as the application builds them: hipBLASLt
// cannot report all of their fields, and no query could reveal an attribute that is newer than this code.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "base/fork.h"
#include "dropin/entry_point.h"
#include "dropin/lt_attributes.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

/// Of an operation or of a matrix.
struct LtDescriptor {
  int compute_type = 0, scale_type = 0, trans_a = 0, trans_b = 0;
  int epilogue = kNoEpilogue, pointer_mode = kHostPointerMode, bias_type = kNoCode;
  const void* bias = nullptr;
  size_t default_algorithm = 0;  ///< The hash of the first that the heuristic gave for it.

  int type = 0, order = kLtColumnMajor, batch = 1, batch_mode = 0;
  int64_t rows = 0, columns = 0, ld = 0, stride = 0;

  std::optional<int> unknown_attribute;
};

/// By address, under lookup_mutex(). Never destroyed: applications destroy descriptors while they exit.
auto& live_descriptors() {
  static auto& all = *new std::unordered_map<const void*, LtDescriptor>;
  return all;
}

template <class Use>
void with_descriptors(Use use) {
  const std::lock_guard lock(lookup_mutex());
  use(live_descriptors());
}

/// One call of an entry point. `own` runs the vendor's routine with the same arguments.
struct LtCall {
  const LtDialect& vendor;
  const char* name;
  std::function<int()> own;
};

int create(const LtCall& entry, void* result, const LtDescriptor& descriptor) {
  const int status = entry.own();
  if (status == 0) with_descriptors([&](auto& all) { all[*static_cast<void**>(result)] = descriptor; });
  return status;
}

int create_matmul(const LtCall& entry, void* result, int compute_type, int scale_type) {
  const int plain = entry.vendor.options.trans(Trans::none);
  return create(entry, result, {compute_type, scale_type, plain, plain});
}

int create_layout(const LtCall& entry, void* result, int type, uint64_t rows, uint64_t columns, int64_t ld) {
  return create(
      entry, result,
      {.type = type, .rows = static_cast<int64_t>(rows), .columns = static_cast<int64_t>(columns), .ld = ld});
}

/// Also for descriptors in the caller's own memory, which it could copy or overwrite unseen.
int forget(const LtCall& entry, void* descriptor, auto...) {
  with_descriptors([&](auto& all) { all.erase(descriptor); });
  return entry.own();
}

struct AttributeValue {
  int attribute;
  const void* value;
  size_t size;

  /// Returns whether this is that field's attribute, and was read.
  template <class Field>
  bool read(int its_attribute, Field& field) const {
    if (attribute != its_attribute || value == nullptr || size < sizeof(Field)) return false;
    std::memcpy(static_cast<void*>(&field), value, sizeof(Field));
    return true;
  }

  /// Whether this sets one of the attributes to 0, as it was.
  [[nodiscard]] bool clears(std::span<const int> attributes) const {
    return std::ranges::count(attributes, attribute) != 0 && value != nullptr &&
           std::ranges::all_of(std::span(static_cast<const char*>(value), size), std::logical_not());
  }
};

template <class Apply>
int set_attribute(const LtCall& entry, void* descriptor, int attribute, Apply apply) {
  const int status = entry.own();
  with_descriptors([&](auto& all) {
    const auto found = all.find(descriptor);
    if (found != all.end() && (status != 0 || !apply(found->second)))
      found->second.unknown_attribute = attribute;
  });
  return status;
}

int set_matmul_attribute(const LtCall& entry, void* descriptor, int attribute, const void* value,
                         size_t size) {
  return set_attribute(entry, descriptor, attribute, [&](LtDescriptor& d) {
    const AttributeValue setting{attribute, value, size};
    const auto& names = entry.vendor.matmul;
    if (entry.vendor.platform == Platform::cuda &&
        (attribute == kCublasLtFastAccum || setting.clears(kCublasLtMatmulOptions))) {
      return true;
    }
    return setting.read(names.trans_a, d.trans_a) || setting.read(names.trans_b, d.trans_b) ||
           setting.read(names.epilogue, d.epilogue) || setting.read(names.bias, d.bias) ||
           setting.read(names.bias_type, d.bias_type) || setting.read(names.pointer_mode, d.pointer_mode);
  });
}

int set_layout_attribute(const LtCall& entry, void* descriptor, int attribute, const void* value,
                         size_t size) {
  return set_attribute(entry, descriptor, attribute, [&](LtDescriptor& d) {
    const AttributeValue setting{attribute, value, size};
    const auto& names = entry.vendor.layout;
    if (entry.vendor.platform == Platform::cuda &&
        (setting.read(kCublasLtBatchMode, d.batch_mode) || setting.clears(kCublasLtLayoutOptions))) {
      return true;
    }
    return setting.read(names.type, d.type) || setting.read(names.order, d.order) ||
           setting.read(names.rows, d.rows) || setting.read(names.columns, d.columns) ||
           setting.read(names.ld, d.ld) || setting.read(names.batch, d.batch) ||
           setting.read(names.stride, d.stride);
  });
}

size_t hash_of(const LtDialect& vendor, const void* algorithm) {
  return std::hash<std::string_view>()({static_cast<const char*>(algorithm), vendor.algorithm_bytes});
}

/// Nearly every call names an algorithm. This tells the default from one that the program has tuned.
int note_default(const LtCall& entry, GEMMSMITH_PARAMETERS(HEURISTIC)) {
  std::ignore = std::tie(handle, a_layout, b_layout, c_layout, d_layout, preference);
  const int status = entry.own();
  if (status != 0 || most < 1 || *found < 1) return status;
  with_descriptors([&](auto& all) {
    if (const auto known = all.find(operation); known != all.end())
      known->second.default_algorithm = hash_of(entry.vendor, results);
  });
  return status;
}

/// The operation's, then those of A, B, C and D.
using CallDescriptors = std::array<LtDescriptor, 5>;

CallDescriptors look_up(const std::array<void*, 5>& addresses, Intercepted& out) {
  CallDescriptors descriptors;
  with_descriptors([&](const auto& all) {
    for (size_t i = 0; i < addresses.size(); ++i) {
      const auto found = all.find(addresses[i]);
      if (found == all.end()) return out.refuse("a descriptor was not made by the vendor's Create function");
      descriptors[i] = found->second;
      if (const auto attribute = found->second.unknown_attribute) {
        out.refuse(fmt::format("it sets {} attribute {}, which we do not support",
                               i == 0 ? "matmul" : "layout", *attribute));
      }
    }
  });
  return descriptors;
}

/// Restates the call with column-major matrices. A row-major one is its own transpose in column-major order,
/// and a row-major D = A B is computed as D' = B' A'.
void make_column_major(CallDescriptors& descriptors, Intercepted& out) {
  auto& [operation, a, b, c, d] = descriptors;
  const bool by_rows = d.order == kLtRowMajor;
  if (c.order != d.order) out.refuse("C and D are stored in different orders");
  if (by_rows && (operation.epilogue & kBiasEpilogue) != 0) out.refuse("it has a bias and a row-major D");
  const Codes<Trans>& codes = out.vendor.options.trans;
  for (const auto& [matrix, trans] : {std::tie(a, operation.trans_a), std::tie(b, operation.trans_b)}) {
    if ((matrix.order == kLtRowMajor) == by_rows || !codes.decode(trans)) continue;
    if (trans == codes(Trans::conjugate) &&
        is_complex(out.vendor.types.decode(matrix.type).value_or(Type::f32)))
      out.refuse("it conjugates a matrix that is stored in another order than D");
    trans = codes(trans == codes(Trans::none) ? Trans::transpose : Trans::none);
  }
  for (LtDescriptor* matrix : {&a, &b, &c, &d}) {
    if (matrix->order == kLtRowMajor) {
      std::swap(matrix->rows, matrix->columns);
    } else if (matrix->order != kLtColumnMajor) {
      out.refuse("a matrix is neither column-major nor row-major");
    }
  }
  if (!by_rows) return;
  std::swap(a, b);
  std::swap(operation.trans_a, operation.trans_b);
  std::swap(out.call.a, out.call.b);
}

void read_matrices(const CallDescriptors& descriptors, Intercepted& out) {
  const auto& [operation, a, b, c, d] = descriptors;
  const auto trans_a = out.decode(out.vendor.options.trans, operation.trans_a, "the transpose of A");
  out.problem = {.trans_a = trans_a,
                 .trans_b = out.decode(out.vendor.options.trans, operation.trans_b, "the transpose of B"),
                 .batch_kind = out.decode(kCublasLtBatchModes, d.batch_mode, "the batch mode"),
                 .m = d.rows,
                 .n = d.columns,
                 .k = trans_a == Trans::none ? a.columns : a.rows,
                 .batch = d.batch,
                 .lda = a.ld,
                 .ldb = b.ld,
                 .ldc = c.ld,
                 .ldd = d.ld,
                 .stride_a = a.stride,
                 .stride_b = b.stride,
                 .stride_c = c.stride,
                 .stride_d = d.stride};
  out.set_types({a.type, b.type, c.type, d.type}, operation.compute_type);
  for (const Operand operand : {Operand::a, Operand::b, Operand::c, Operand::d}) {
    const LtDescriptor& matrix = descriptors.at(1 + static_cast<size_t>(operand));
    const Storage expected = storage_of(out.problem, operand);
    if (matrix.rows != expected.rows || matrix.columns != expected.columns || matrix.batch != d.batch ||
        matrix.batch_mode != d.batch_mode) {
      out.refuse("the matrices' sizes or batches disagree");
    }
  }
}

void read_epilogue(const LtDialect& vendor, const LtDescriptor& operation, Intercepted& out) {
  if (operation.scale_type != vendor.types(sum_type_of(out.problem)))
    out.refuse("alpha has another type than the sums");
  if (operation.pointer_mode != kHostPointerMode && operation.pointer_mode != vendor.device_pointer_mode) {
    out.refuse(fmt::format("its pointer mode is {}, which we do not support", operation.pointer_mode));
  }
  if (operation.epilogue == kNoEpilogue) return;
  if (operation.epilogue != kBiasEpilogue)
    out.refuse(fmt::format("its epilogue, {}, is more than a bias", operation.epilogue));
  if (operation.bias_type != kNoCode && operation.bias_type != vendor.types(out.problem.out_type)) {
    out.refuse("the bias has another type than D");
  }
  if (out.problem.batch_kind == BatchKind::pointers) out.refuse("it has a bias and pointer arrays");
  out.problem.bias = true;
  out.call.bias = operation.bias;
}

int matmul(const LtCall& entry, GEMMSMITH_PARAMETERS(MATMUL)) {
  const auto read = [&](Intercepted& out) {
    if (handle == nullptr) out.refuse("its handle cannot be read");
    CallDescriptors descriptors = look_up({operation, a_layout, b_layout, c_layout, d_layout}, out);
    out.call = {.a = a, .b = b, .c = c, .d = d, .workspace = workspace, .stream = stream};
    out.workspace_bytes = workspace == nullptr ? 0 : workspace_bytes;
    out.lt_handle = handle;
    out.own_algorithm =
        algorithm != nullptr && hash_of(entry.vendor, algorithm) != descriptors[0].default_algorithm;
    make_column_major(descriptors, out);
    read_matrices(descriptors, out);
    read_epilogue(entry.vendor, descriptors[0], out);
    out.set_scalars(alpha, beta, descriptors[0].pointer_mode != kHostPointerMode);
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
