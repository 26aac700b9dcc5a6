// Runs the command that the arguments name. The exit status is 0 for done, 1 failed, 2 bad usage or input.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/host.h"
#include "base/processes/worker.h"
#include "base/text.h"
#include "tools/cli/flags.h"
#include "tools/cli/terminal.h"

namespace gemmsmith::cli {

void add_commands(CLI::App& root, Flags& flags);  // In usage.cpp.
std::string version_text();                       // In commands/devices.cpp.

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

bool takes_program(std::string_view command) {
  return command == "record" || command == "tune" || command == "run";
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

/// The commands under `group` that take `flag`.
void find_owners(const CLI::App& group, const std::string& flag, std::vector<std::string>& owners) {
  for (const CLI::App* app : group.get_subcommands({})) {
    if (app->get_option_no_throw(flag) != nullptr)
      owners.push_back(full_name(*app).substr(sizeof "gemmsmith"));
    find_owners(*app, flag, owners);
  }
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
  std::vector<std::string> owners;
  if (word.starts_with("--") && !wants_command) find_owners(root, word, owners);
  if (!owners.empty())
    return fmt::format("{} {}; it is for {}; {}", kind, in_quotes(word), join(owners, ", "), see_help);
  if (!word.starts_with('-') && takes_program(app.get_name()))
    return fmt::format("{} {}; a program goes after --; {}", kind, in_quotes(word), see_help);
  const auto meant = closest(word, words_of(app));
  return fmt::format("{} {}; {}", kind, in_quotes(word),
                     meant ? fmt::format("did you mean {}?", *meant) : see_help);
}

/// Gives what follows `--` to the command, if that takes a program. Returns how many arguments are left.
int hand_over_program(int argc, char** argv, Program& program) {
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes == argv + argc || !takes_program(argv[1])) return argc;
  program.assign(dashes + 1, argv + argc);
  return static_cast<int>(dashes - argv);
}

int parse_and_run(int argc, char** argv) {
  CLI::App root("Tunes GEMM kernels for the shapes in an application's BLAS log.", "gemmsmith");
  root.require_subcommand(0, 1);
  root.set_version_flag("--version", version_text, "Print the version and the libraries found");
  Flags flags;
  add_commands(root, flags);
  root.footer("Each command has its own help and an example: gemmsmith COMMAND --help");
  try {
    root.parse(hand_over_program(argc, argv, flags.program), argv);
  } catch (const CLI::CallForVersion& version) {
    fmt::print("{}\n", version.what());
    return 0;
  } catch (const CLI::CallForHelp&) {
    const CLI::App& app = chosen(root);
    fmt::print("{}", app.help(app.get_parent() == nullptr ? "" : full_name(*app.get_parent())));
    return 0;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain(root, error.what()));
  }
  if (flags.command != nullptr) return flags.command(flags);
  fmt::print(stderr, "{}", root.help());
  return kBadUsage;
}

int fail(std::string_view message, int status) {
  say(message);
  return status;
}

int run(int argc, char** argv) {
  keep_output_printable();
  // If the drop-in is preloaded into us too, it must leave our calls alone: they are the vendor's baseline.
  for (const char* name : {"GEMMSMITH_DB", "GEMMSMITH_RECORD", "GEMMSMITH_TALLY"}) unsetenv(name);
  try {
    return parse_and_run(argc, argv);
  } catch (const InputError& error) {
    return fail(error.what(), kBadUsage);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; free some, or narrow the work with --top, --op or --type", kFailed);
  } catch (const std::exception& error) {
    if (std::ferror(stdout) != 0)
      return fail(fmt::format("cannot write to standard output: {}", std::strerror(errno)), kFailed);
    return fail(error.what(), kFailed);
  }
}

}  // namespace
}  // namespace gemmsmith::cli

int main(int argc, char** argv) {
  gemmsmith::serve_if_worker(argc, argv);
  return gemmsmith::cli::run(argc, argv);
}
