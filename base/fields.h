// Lists the fields of a struct once, for everything that writes or reads them by name.
#pragma once

#include <string_view>
#include <type_traits>

namespace gemmsmith {

/// Calls `visit(name, field)` for each field; `names` is their comma-separated list.
template <class Visit, class... Fields>
constexpr void visit_named(std::string_view names, Visit& visit, Fields&... fields) {
  const auto next_name = [&names] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(name.size() == names.size() ? name.size() : name.size() + 2);
    return name;
  };
  (visit(next_name(), fields), ...);
}

/// Defines `each_field(record, visit)`, which calls `visit(name, field)` for each field of a const or mutable
/// `Record`. List them all, in the order of their declaration: a forgotten one does not compile.
#define GEMMSMITH_FIELDS(Record, ...)                           \
  template <class Self, class Visit>                            \
  requires std::is_same_v<std::remove_const_t<Self>, Record>    \
  void each_field(Self& record, Visit&& visit) {                \
    auto& [__VA_ARGS__] = record;                               \
    ::gemmsmith::visit_named(#__VA_ARGS__, visit, __VA_ARGS__); \
  }

}  // namespace gemmsmith
