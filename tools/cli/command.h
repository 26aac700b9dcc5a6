#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace gemmsmith::cli {

/// A function in commands/ describes one of these, adds its options, and sets `run`.
/// The options' values belong to the command and are filled just before `run`, so keep references to them.
class Command {
 public:
  explicit Command(CLI::App& app) : app(app) {}

  void describe(const std::string& summary, const std::string& example);
  const std::string& option(const std::string& name, const std::string& help);
  const std::string& required(const std::string& name, const std::string& help);
  const std::string& choice(const std::string& name, const std::string& help,
                            std::span<const std::string_view> words, const std::string& by_default = "");
  /// One value each time that it is given, so that it cannot swallow a positional argument.
  const std::vector<std::string>& repeatable(const std::string& name, const std::string& help);
  const bool& flag(const std::string& name, const std::string& help);

  /// A place for the value of an option of another kind, or for a group of options such as Input.
  template <class Value, class... Arguments>
  Value& make(Arguments&&... arguments) {
    const auto value = std::make_shared<Value>(std::forward<Arguments>(arguments)...);
    values_.push_back(value);
    return *value;
  }

  CLI::App& app;
  /// A command that emplaces this gets all that follows `--`, unparsed.
  std::optional<std::vector<std::string>> program;
  /// Returns the exit status. An InputError ends the program with 2, any other exception with 1.
  std::function<int()> run;

 private:
  std::vector<std::shared_ptr<void>> values_;
};

}  // namespace gemmsmith::cli
