#include "tools/cli/command.h"

#include <CLI/App.hpp>

namespace gemmsmith::cli {

void Command::describe(const std::string& summary, const std::string& example) {
  app.description(summary)->footer("Example:\n  " + example);
}

const std::string& Command::option(const std::string& name, const std::string& help) {
  auto& value = make<std::string>();
  app.add_option(name, value, help);
  return value;
}

const std::string& Command::required(const std::string& name, const std::string& help) {
  auto& value = make<std::string>();
  app.add_option(name, value, help)->required();
  return value;
}

const std::string& Command::choice(const std::string& name, const std::string& help,
                                   std::span<const std::string_view> words, const std::string& by_default) {
  auto& value = make<std::string>(by_default);
  const CLI::IsMember is_one_of_them(std::vector<std::string>(words.begin(), words.end()));
  app.add_option(name, value, help)->check(is_one_of_them)->capture_default_str();
  return value;
}

const std::vector<std::string>& Command::repeatable(const std::string& name, const std::string& help) {
  auto& values = make<std::vector<std::string>>();
  app.add_option(name, values, help)->allow_extra_args(false);
  return values;
}

const bool& Command::flag(const std::string& name, const std::string& help) {
  auto& value = make<bool>();
  app.add_flag(name, value, help);
  return value;
}

}  // namespace gemmsmith::cli
