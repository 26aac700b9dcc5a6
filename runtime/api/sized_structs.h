// The C API's structs start with their size, so that caller and library may come from different releases.
// The fields that only one of the two knows are at the end.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/error.h"

namespace gemmsmith {

[[noreturn, gnu::cold]] inline void refuse_struct(const char* name, const char* why) {
  throw InputError(fmt::format("the {} {}", name, why));
}

/// Throws InputError unless it could be that of some release's struct.
inline size_t size_of_struct(const void* theirs, const char* name) {
  constexpr size_t kSmallest = 16, kLargest = 4096;
  if (theirs == nullptr) refuse_struct(name, "is null");
  const size_t size = *static_cast<const size_t*>(theirs);
  if (size < kSmallest || size > kLargest || size % 4 != 0)
    refuse_struct(name, "has a wrong size; start it with its _INIT macro");
  return size;
}

/// The caller's struct as ours, with `defaults` for the fields that it lacks. Throws InputError if it sets
/// one that we lack: ignoring that would run another call than was asked for. `kFirstSize` is its size in the
/// first release.
template <size_t kFirstSize = 0, class Struct>
Struct copy_in(const void* theirs, const Struct& defaults, const char* name) {
  const size_t size = size_of_struct(theirs, name);
  if (size == sizeof(Struct)) return *static_cast<const Struct*>(theirs);
  const size_t common = std::min(size, sizeof(Struct));
  const auto* bytes = static_cast<const char*>(theirs);
  if (std::any_of(bytes + common, bytes + size, [](char byte) { return byte != 0; })) {
    refuse_struct(name, "sets fields that this gemmsmith does not know; install a later one");
  }
  Struct ours = defaults;
  if (size == kFirstSize) {
    std::memcpy(static_cast<void*>(&ours), theirs, kFirstSize);  // Quicker than a copy whose length varies.
  } else {
    std::memcpy(static_cast<void*>(&ours), theirs, common);
  }
  ours.size = sizeof ours;
  return ours;
}

/// Writes the fields that both sides have, and leaves the caller's size as it is.
template <class Struct>
void copy_out(const Struct& ours, void* theirs, const char* name) {
  const size_t size = size_of_struct(theirs, name);
  if (size == sizeof ours) {
    *static_cast<Struct*>(theirs) = ours;  // Quicker than a copy whose length varies.
  } else {
    std::memcpy(theirs, &ours, std::min(size, sizeof ours));
  }
  *static_cast<size_t*>(theirs) = size;
}

}  // namespace gemmsmith
