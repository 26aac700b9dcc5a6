#pragma once

#include <CLI/App.hpp>
#include <string>
#include <vector>

#include "base/spellings.h"

namespace gemmsmith::cli {

/// A command's constructor adds its options to `app`. They point into the object, and are filled before
/// `run`.
class Command {
 public:
  Command(CLI::App& app, const std::string& summary, const std::string& example) {
    app.description(summary)->footer("Example:\n  " + example);
  }
  virtual ~Command() = default;
  /// Returns the exit status. An InputError ends the program with 2, any other exception with 1.
  virtual int run() = 0;
};

/// For `check`: allows only the names of an enum's values.
template <class Enum>
CLI::IsMember one_of() {
  return CLI::IsMember(std::vector<std::string>(kSpellings<Enum>.begin(), kSpellings<Enum>.end()));
}

}  // namespace gemmsmith::cli
