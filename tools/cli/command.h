// What a command is. Commands describe their flags as data, so that only one file includes the parser.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace gemmsmith::cli {

struct Flag {
  std::string names;  ///< "--db", "-o,--output", or a positional's name such as "FILE".
  std::variant<bool*, int64_t*, std::string*, std::vector<std::string>*> value;
  std::string help;
  bool required = false;
  std::vector<std::string> choices;  ///< Empty for any value.
  bool hidden = false;               ///< Left out of the help.
};

class Input;

class Command {
 public:
  struct Help {
    std::string name;  ///< "tune", or "db merge" for a command in a group.
    std::string summary;
    std::string example;
  };

  virtual ~Command() = default;
  [[nodiscard]] virtual Help help() const = 0;
  /// The flags point into this object, and are filled before `run`.
  virtual std::vector<Flag> flags() = 0;
  /// Where INPUT and the flags that narrow it go, for commands that take one.
  virtual Input* input() { return nullptr; }
  /// Returns the exit status. An InputError ends the program with 2, any other exception with 1.
  virtual int run() = 0;
};

}  // namespace gemmsmith::cli
