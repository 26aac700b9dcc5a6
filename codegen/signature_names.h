// A signature as part of a kernel's name, such as "f16_tn", "f32_nt_tri" or
// "f8e4m3bf16_tn_atensor_bvector_gelu".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "solutiondb/kernel.h"

namespace gemmsmith {

std::string spell(const Signature& signature);

/// Removes a signature from the start of `text`. Nothing if it starts with none that a problem can have.
std::optional<Signature> take_signature(std::string_view& text);

}  // namespace gemmsmith
