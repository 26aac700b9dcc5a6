// What the descriptors of cuBLASLt and hipBLASLt hold, as far as the application has set it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/vendors/dialects.h"

namespace gemmsmith::preload {

/// The arguments of a SetAttribute routine.
struct LtSetting {
  int attribute;
  const void* value;
  size_t size;
};

struct LtOperation {
  struct Scales {
    const float* pointer = nullptr;
    int mode = blas::kLtScaleModes(Scale::tensor);
  };
  struct Aux {
    void* pointer = nullptr;
    int64_t ld = 0, stride = 0;
    int type = kNoCode;
  };

  int compute_type = 0, scale_type = 0, trans_a = 0, trans_b = 0;
  int epilogue = blas::kNoEpilogue, pointer_mode = blas::kHostPointerMode, bias_type = kNoCode;
  int8_t fast_accumulation = 0;
  /// Which of the scales of C, D and the second output, and of the amax of the last two, are not null.
  std::array<bool, 5> output_scales{};
  const void* bias = nullptr;
  Scales scale_a, scale_b;
  Aux aux;
  std::optional<int> unknown_attribute;

  /// Returns false for a setting that we cannot honour.
  bool apply(const blas::LtDialect& vendor, const LtSetting& setting);
};

struct LtMatrix {
  int type = 0, order = blas::kLtColumnMajor, batch = 1, batch_mode = 0;
  int64_t rows = 0, columns = 0, ld = 0, stride = 0;
  std::optional<int> unknown_attribute;

  /// Likewise.
  bool apply(const blas::LtDialect& vendor, const LtSetting& setting);
};

/// Those of one product.
struct LtDescriptors {
  LtOperation operation;
  std::array<LtMatrix, 4> matrices;  ///< A, B, C and D.
};

}  // namespace gemmsmith::preload
