#include "solutiondb/solution.h"

#include <algorithm>

namespace gemmsmith {

Math Solution::math() const {
  const auto splits = [](const auto& entry) { return entry.second->info.math == Math::split; };
  return std::ranges::any_of(kernels, splits) ? Math::split : Math::ieee;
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
