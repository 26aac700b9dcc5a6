#include "dropin/lt_descriptors.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

namespace gemmsmith::preload {
namespace {

/// Returns whether the setting is of that attribute, and was read.
template <class Field>
bool read(const LtSetting& setting, int attribute, Field& field) {
  if (setting.attribute != attribute || setting.value == nullptr || setting.size < sizeof(Field))
    return false;
  std::memcpy(static_cast<void*>(&field), setting.value, sizeof(Field));
  return true;
}

/// Whether it sets one of the attributes to 0, as it was.
bool clears(const LtSetting& setting, std::span<const int> attributes) {
  return std::ranges::count(attributes, setting.attribute) != 0 && setting.value != nullptr &&
         std::ranges::all_of(std::span(static_cast<const char*>(setting.value), setting.size),
                             std::logical_not());
}

}  // namespace

bool LtOperation::apply(const blas::LtDialect& vendor, const LtSetting& setting) {
  const auto& names = vendor.matmul;
  const auto sets = [&setting](int attribute, auto& field) { return read(setting, attribute, field); };
  if (sets(names.trans_a, trans_a) || sets(names.trans_b, trans_b) || sets(names.epilogue, epilogue) ||
      sets(names.bias, bias) || sets(names.bias_type, bias_type) || sets(names.pointer_mode, pointer_mode) ||
      sets(names.scale_a, scale_a.pointer) || sets(names.scale_a_mode, scale_a.mode) ||
      sets(names.scale_b, scale_b.pointer) || sets(names.scale_b_mode, scale_b.mode) ||
      sets(names.fast_accumulation, fast_accumulation) || sets(names.aux, aux.pointer) ||
      sets(names.aux_ld, aux.ld) || sets(names.aux_stride, aux.stride) || sets(names.aux_type, aux.type)) {
    return true;
  }
  const std::array of_outputs{names.scale_c, names.scale_d, names.scale_aux, names.amax_d, names.amax_aux};
  for (size_t i = 0; i < of_outputs.size(); ++i) {
    const void* pointer = nullptr;
    if (!sets(of_outputs[i], pointer)) continue;
    output_scales.at(i) = pointer != nullptr;
    return true;
  }
  return vendor.platform == Platform::cuda && clears(setting, blas::kCublasLtMatmulOptions);
}

bool LtMatrix::apply(const blas::LtDialect& vendor, const LtSetting& setting) {
  const auto& names = vendor.layout;
  const auto sets = [&setting](int attribute, auto& field) { return read(setting, attribute, field); };
  if (vendor.platform == Platform::cuda &&
      (sets(blas::kCublasLtBatchMode, batch_mode) || clears(setting, blas::kCublasLtLayoutOptions))) {
    return true;
  }
  return sets(names.type, type) || sets(names.order, order) || sets(names.rows, rows) ||
         sets(names.columns, columns) || sets(names.ld, ld) || sets(names.batch, batch) ||
         sets(names.stride, stride);
}

}  // namespace gemmsmith::preload
