#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "problems/types.h"

namespace gemmsmith {

/// A value that only a newer build would write, such as a role that this one lacks.
struct UnknownWord : Error {
  explicit UnknownWord(std::string_view word) : Error("cannot make sense of " + in_quotes(word)) {}
};

template <class Enum>
Enum known_word(std::string_view word) {
  const std::optional<Enum> value = from_name<Enum>(word);
  if (!value) throw UnknownWord(word);
  return *value;
}

/// Runs `read`, and gives it up quietly at an unknown word: that costs one row, not the whole file.
template <class Read>
void unless_unknown(const Read& read) {
  try {
    read();
  } catch (const UnknownWord&) {
    return;
  }
}

}  // namespace gemmsmith
