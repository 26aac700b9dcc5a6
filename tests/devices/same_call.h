// Whether a function that we declared ourselves is called as the vendor's header has it.
#pragma once

#include <type_traits>

namespace gemmsmith::test {

/// Enums stand for ints, and `void*` for any pointer or device address.
template <class Ours, class Theirs>
constexpr bool passed_alike() {
  using Target = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_same_v<Ours, Theirs>;
  } else if constexpr (std::is_void_v<Target>) {
    return std::is_pointer_v<Theirs> || std::is_same_v<Theirs, unsigned long long>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passed_alike<Target, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  } else {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_call(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
    return passed_alike<OurResult, TheirResult>() && (passed_alike<Ours, Theirs>() && ...);
  }
  return false;
}

/// Takes no address, so the vendor's library need not be linked.
template <class Ours, class Theirs>
constexpr bool kSameCall = same_call(static_cast<Ours*>(nullptr), static_cast<Theirs*>(nullptr));

static_assert(!kSameCall<int(int), int(long)> && !kSameCall<int(int*), int(long*)> &&
              !kSameCall<int(int), int()>);

}  // namespace gemmsmith::test

/// Where a header overloads a function for C++, this hides all forms but the one that the library exports.
#define EXPORTED_FORM(symbol, ...) \
  std::remove_pointer_t<decltype(static_cast<std::add_pointer_t<__VA_ARGS__>>(::symbol))> symbol
#define CHECK_ROUTINE(symbol, ...) CHECK(kSameCall<__VA_ARGS__, decltype(symbol)>);
#define CHECK_ENTRY(symbol, Result, ...) CHECK_ROUTINE(symbol, Result(__VA_ARGS__))
