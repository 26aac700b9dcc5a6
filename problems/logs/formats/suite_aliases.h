// Suites use aliases that their included files define. Those files are never opened, so the usual aliases
// are known here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith::logs {

/// Takes the place of the '*' of an alias that its file does not define.
constexpr char kOutsideAlias = '=';

/// `text` as valid YAML, on the same lines: outside aliases become scalars, and comments go.
std::string with_outside_aliases_as_scalars(std::string_view text);

struct Precision {
  std::string a, b, output, compute;
};

/// What a precision alias stands for; nothing if it is unknown.
std::vector<Precision> precisions_of_alias(std::string_view name);

}  // namespace gemmsmith::logs
