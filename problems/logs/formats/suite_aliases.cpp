#include "problems/logs/formats/suite_aliases.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "problems/logs/vocabulary.h"

namespace gemmsmith::logs {
namespace {

/// hipBLASLt's names for 8 bits follow a rule, as in "f8bf8_fnuz_precision_dst_fp16".
std::vector<Precision> byte_precision(std::string_view name) {
  constexpr std::string_view kMark = "_precision_dst_";
  const size_t mark = name.find(kMark);
  const std::string_view inputs = name.substr(0, name.find('_'));
  if (mark == name.npos || !is_among(inputs, "i8 f8 bf8 f8bf8 bf8f8")) return {};
  const std::string format(name.substr(inputs.size(), mark - inputs.size()));
  const std::string a(inputs.substr(0, inputs.find('8') + 1)), b(inputs.substr(a.size()));
  return {
      {a + format, (b.empty() ? a : b) + format, std::string(name.substr(mark + kMark.size())), "default"}};
}

}  // namespace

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
  // Each precision is "input>output>compute", or one type for all three.
  static const std::map<std::string_view, std::string_view> kAliases = {
      {"half_precision", "f16"},
      {"bf16_precision", "bf16"},
      {"hpa_half_precision", "f16>f16>f32"},
      {"hpa_bf16_precision", "bf16>bf16>f32"},
      {"hpa_half_in_single_out_precision", "f16>f32>f32"},
      {"hpa_bf16_in_single_out_precision", "bf16>f32>f32"},
      {"int8_precision", "i8>i32>i32"},
      {"xf32_precision", "f32>f32>tf32"},
      {"single_precision", "f32"},
      {"double_precision", "f64"},
      {"single_precision_complex", "c32"},
      {"double_precision_complex", "c64"},
      {"half_single_precisions", "f16 f32"},
      {"half_single_double_precisions", "f16 f32 f64"},
      {"hpa_half_single_precisions", "f16>f16>f32 f32"},
      {"hpa_half_single_double_precisions", "f16>f16>f32 f32 f64"},
      {"real_precisions", "f16>f16>f32 bf16>bf16>f32 f32"},
      {"real_precisions_2b", "f16>f16>f32 bf16>bf16>f32"},
      {"single_double_precisions", "f32 f64"},
      {"single_double_precisions_complex", "c32 c64"},
      {"single_double_precisions_complex_real", "f32 f64 c32 c64"},
  };
  const auto found = kAliases.find(name);
  if (found == kAliases.end()) return byte_precision(name);
  std::vector<Precision> precisions;
  for (const auto item : split(found->second, ' ')) {
    const auto views = split(item, '>');
    std::vector<std::string> types(views.begin(), views.end());
    types.resize(3, std::string(views[0]));
    precisions.push_back({types[0], types[0], types[1], types[2]});
  }
  return precisions;
}

}  // namespace gemmsmith::logs
