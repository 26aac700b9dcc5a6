#include "tools/cli/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/input.h"
#include "tools/cli/registry.h"
#include "tools/cli/version.h"

namespace gemmsmith::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

CLI::Option* add_option(CLI::App& app, const Flag& flag, bool* value) {
  return app.add_flag(flag.names, *value, flag.help);
}

CLI::Option* add_option(CLI::App& app, const Flag& flag, std::string* value) {
  return app.add_option(flag.names, *value, flag.help)->default_str(*value);
}

// CLI11's own conversion would read "010" as octal and clamp what overflows.
CLI::Option* add_option(CLI::App& app, const Flag& flag, int64_t* value) {
  const auto store = [names = flag.names, value](const std::string& text) {
    const auto number = to_integer(text);
    if (!number)
      throw InputError(fmt::format("{} is {}, which is not a whole number", names, in_quotes(text)));
    *value = *number;
  };
  return app.add_option_function<std::string>(flag.names, store, flag.help)->type_name("N");
}

CLI::Option* add_option(CLI::App& app, const Flag& flag, std::vector<std::string>* values) {
  CLI::Option* option = app.add_option(flag.names, *values, flag.help);
  // A flag takes one value each time, so that it cannot swallow INPUT.
  return option->allow_extra_args(option->get_positional());
}

void add_flags(CLI::App& app, const std::vector<Flag>& flags, const std::string& heading) {
  for (const Flag& flag : flags) {
    // A command's own flag wins over one of rocblas-bench's.
    const auto is_taken = [&](std::string_view name) {
      return app.get_option_no_throw(std::string(name)) != nullptr;
    };
    if (flag.hidden && std::ranges::any_of(split(flag.names, ','), is_taken)) continue;
    CLI::Option* option = std::visit([&](auto* value) { return add_option(app, flag, value); }, flag.value);
    option->required(flag.required)->group(flag.hidden ? "" : heading);
    if (option->get_positional()) option->type_name("");
    if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  }
}

CLI::App& group_named(CLI::App& root, const std::string& name) {
  const auto found = root.get_subcommands([&](CLI::App* app) { return app->get_name() == name; });
  return found.empty() ? *root.add_subcommand(name, std::string(group_summary(name))) : *found.front();
}

CLI::App* add_command(CLI::App& root, Command& command) {
  const Command::Help help = command.help();
  const size_t space = help.name.find(' ');
  CLI::App& parent = space == std::string::npos ? root : group_named(root, help.name.substr(0, space));
  CLI::App* app = parent.add_subcommand(help.name.substr(space + 1), help.summary);
  std::string footer = "Example:\n  " + help.example;
  add_flags(*app, command.flags(), "Options");
  if (Input* input = command.input()) {
    add_flags(*app, input->flags(), "Input");
    footer = fmt::format("{}\n\n{}", Input::kHelp, footer);
  }
  return app->footer(footer);
}

/// The innermost command or group that the arguments named.
CLI::App& chosen(CLI::App& app) {
  const auto named = app.get_subcommands();
  return named.empty() ? app : chosen(*named.front());
}

std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : full_name(*app.get_parent()) + " " + app.get_name();
}

std::vector<std::string> words_of(const CLI::App& app) {
  std::vector<std::string> words;
  for (const CLI::App* command : app.get_subcommands({})) words.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  return words;
}

/// A stray word explains a failed parse better than its consequences do, such as a missing `--db`.
std::string explain(CLI::App& root, const std::string& otherwise) {
  const CLI::App& app = chosen(root);
  const std::string see_help = fmt::format("see '{} --help'", full_name(app));
  const std::vector<std::string> strays = root.remaining(true);
  if (strays.empty()) return fmt::format("{}; {}", otherwise, see_help);
  const std::string word = strays.front().substr(0, strays.front().find('='));
  const bool wants_command = !app.get_subcommands({}).empty();
  const char* kind = word.starts_with('-') ? "unknown flag"
                     : wants_command       ? "unknown command"
                                           : "unexpected argument";
  const auto meant = closest(word, words_of(app));
  return fmt::format("{} {}; {}", kind, in_quotes(word),
                     meant ? fmt::format("did you mean {}?", *meant) : see_help);
}

int parse_and_run(const std::vector<std::unique_ptr<Command>>& commands,
                  const std::vector<std::string>& arguments) {
  CLI::App root("Tunes GEMM kernels for the shapes in an application's BLAS log.", "gemmsmith");
  root.require_subcommand(0, 1);
  root.set_version_flag("--version", version_text, "Print the version and the libraries found");
  std::map<const CLI::App*, Command*> command_of;
  for (const auto& command : commands) command_of[add_command(root, *command)] = command.get();
  root.footer("Each command has its own help and an example: gemmsmith COMMAND --help");
  try {
    root.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForVersion& version) {
    return root.exit(version);
  } catch (const CLI::CallForHelp&) {
    const CLI::App& app = chosen(root);
    fmt::print("{}", app.help(app.get_parent() == nullptr ? "" : full_name(*app.get_parent())));
    return 0;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain(root, error.what()));
  }
  const auto found = command_of.find(&chosen(root));
  if (found != command_of.end()) return found->second->run();
  fmt::print(stderr, "{}", root.help());
  return kBadUsage;
}

}  // namespace

int run_command_line(const std::vector<std::unique_ptr<Command>>& commands,
                     const std::vector<std::string>& arguments) {
  try {
    const int status = parse_and_run(commands, arguments);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    }
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gemmsmith: {}\n", error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadUsage : kFailed;
  }
}

}  // namespace gemmsmith::cli
