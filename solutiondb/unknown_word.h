#pragma once

#include <string_view>

#include "base/error.h"
#include "base/spellings.h"
#include "base/text.h"

namespace gemmsmith {

/// A field or a value that only a newer build would write, such as a role that this one lacks.
struct UnknownWord : Error {
  explicit UnknownWord(std::string_view word) : Error("cannot make sense of " + in_quotes(word)) {}
};

template <class Enum>
Enum known_word(std::string_view word) {
  const std::optional<Enum> value = from_name<Enum>(word);
  if (!value) throw UnknownWord(word);
  return *value;
}

}  // namespace gemmsmith
