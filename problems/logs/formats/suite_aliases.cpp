#include "problems/logs/formats/suite_aliases.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"

namespace gemmsmith::logs {

std::string with_outside_aliases_as_scalars(std::string_view text) {
  std::string result;
  std::set<std::string_view> anchors;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view before = i == 0 ? " " : text.substr(i - 1, 1);
    if (text[i] == '#' && contains(" \t\n", before)) {
      i = std::min(text.find('\n', i), text.size()) - 1;
      continue;
    }
    result += text[i];
    if ((text[i] != '&' && text[i] != '*') || !contains(" \t\n[{,", before)) continue;
    const std::string_view name = text.substr(i + 1, text.find_first_of(" \t\n[]{},", i) - i - 1);
    if (text[i] == '&') anchors.insert(name);
    if (text[i] == '*' && !anchors.contains(name)) result.back() = kOutsideAlias;
  }
  return result;
}

std::vector<Precision> precisions_of_alias(std::string_view name) {
  constexpr Precision kHalf{"f16", "f16", "f16"}, kHalfHpa{"f16", "f16", "f32"},
      kBfloatHpa{"bf16", "bf16", "f32"};
  constexpr Precision kS{"f32", "f32", "f32"}, kD{"f64", "f64", "f64"}, kC{"c32", "c32", "c32"},
      kZ{"c64", "c64", "c64"};
  static const std::map<std::string_view, std::vector<Precision>> kAliases = {
      {"half_precision", {kHalf}},
      {"bf16_precision", {{"bf16", "bf16", "bf16"}}},
      {"hpa_half_precision", {kHalfHpa}},
      {"hpa_bf16_precision", {kBfloatHpa}},
      {"hpa_half_in_single_out_precision", {{"f16", "f32", "f32"}}},
      {"hpa_bf16_in_single_out_precision", {{"bf16", "f32", "f32"}}},
      {"single_precision", {kS}},
      {"double_precision", {kD}},
      {"single_precision_complex", {kC}},
      {"double_precision_complex", {kZ}},
      {"half_single_precisions", {kHalf, kS}},
      {"half_single_double_precisions", {kHalf, kS, kD}},
      {"hpa_half_single_precisions", {kHalfHpa, kS}},
      {"hpa_half_single_double_precisions", {kHalfHpa, kS, kD}},
      {"single_double_precisions", {kS, kD}},
      {"single_double_precisions_complex", {kC, kZ}},
      {"single_double_precisions_complex_real", {kS, kD, kC, kZ}},
  };
  const auto found = kAliases.find(name);
  return found == kAliases.end() ? std::vector<Precision>() : found->second;
}

}  // namespace gemmsmith::logs
