// The C API's structs start with their size, so that caller and library may come from different releases.
// The fields that only one of the two knows are at the end.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/error.h"

namespace gemmsmith {

/// Throws InputError unless it could be that of some release's struct.
inline size_t size_of_struct(const void* theirs, const char* name) {
  constexpr size_t kSmallest = 16, kLargest = 4096;
  if (theirs == nullptr) throw InputError(fmt::format("{} is null", name));
  size_t size = 0;
  std::memcpy(&size, theirs, sizeof size);
  if (size >= kSmallest && size <= kLargest && size % 4 == 0) return size;
  throw InputError(fmt::format("the {}'s size is {}; start it with its _INIT macro", name, size));
}

/// The caller's struct as ours, with `defaults` for the fields that it lacks. Throws InputError if it sets
/// one that we lack: ignoring that would run another call than was asked for.
template <class Struct>
Struct copy_in(const void* theirs, Struct defaults, const char* name) {
  const size_t size = size_of_struct(theirs, name);
  if (size == sizeof(Struct)) return *static_cast<const Struct*>(theirs);
  const size_t common = std::min(size, sizeof(Struct));
  const auto* bytes = static_cast<const char*>(theirs);
  if (std::any_of(bytes + common, bytes + size, [](char byte) { return byte != 0; })) {
    throw InputError(
        fmt::format("the {} sets fields that this gemmsmith does not know; install a later one", name));
  }
  std::memcpy(&defaults, theirs, common);
  defaults.size = sizeof(Struct);
  return defaults;
}

/// Writes the fields that both sides have, and leaves the caller's size as it is.
template <class Struct>
void copy_out(Struct ours, void* theirs, const char* name) {
  ours.size = size_of_struct(theirs, name);
  std::memcpy(theirs, &ours, std::min(ours.size, sizeof(Struct)));
}

}  // namespace gemmsmith
