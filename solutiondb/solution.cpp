#include "solutiondb/solution.h"

#include <algorithm>

namespace gemmsmith {

Math Solution::math() const {
  Math math = Math::ieee;
  for (const auto& [role, kernel] : kernels) math = std::max(math, kernel->info.math);
  return math;
}

std::string Solution::name() const {
  std::string text = plan;
  for (const auto& [role, kernel] : kernels) text += " " + kernel->info.name;
  if (settings.splits != 1) text += " splits=" + std::to_string(settings.splits);
  if (settings.group != 1) text += " group=" + std::to_string(settings.group);
  if (settings.leaf != 0) text += " leaf=" + std::to_string(settings.leaf);
  return text;
}

}  // namespace gemmsmith
