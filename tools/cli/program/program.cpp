#include "tools/cli/program/program.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/processes/process.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace gemmsmith::cli {
namespace {

/// While it lives, these signals wait to be taken, and do not end us.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
      sigaddset(&held, signal);
    std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, the program's status would be lost.
    pthread_sigmask(SIG_BLOCK, &held, &usual);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &usual, nullptr); }

  sigset_t held{}, usual{};
};

/// As a hang-up is under nohup.
bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) {
    if (!value.empty()) entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

pid_t start(const Program& program, const Variables& variables, const sigset_t& mask) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t id = 0;
  const int error = posix_spawnp(&id, program[0].c_str(), nullptr, &attributes, pointers_to(program).data(),
                                 pointers_to(environment_with(variables)).data());
  posix_spawnattr_destroy(&attributes);
  if (error == ENOEXEC) {  // A script with no #! line, which a shell would run.
    Program by_shell{"/bin/sh", "-c", R"(exec "$0" "$@")"};
    by_shell.insert(by_shell.end(), program.begin(), program.end());
    return start(by_shell, variables, mask);
  }
  if (error != 0)
    throw InputError(fmt::format("cannot run {}: {}", in_quotes(program[0]), std::strerror(error)));
  return id;
}

}  // namespace

void require_program(const Program& program) {
  if (program.empty())
    throw InputError("no program: end the command with -- and then the program, such as -- ./app");
}

std::string workload_name_of(const Program& program) {
  std::string module, executable;
  bool in_python = false;
  for (size_t i = 0; i < program.size(); ++i) {
    // Of a shell's command line, only the last word.
    const bool is_file = access(program[i].c_str(), F_OK) == 0;
    const std::filesystem::path word = program[i].substr(is_file ? 0 : program[i].rfind(' ') + 1);
    const std::string name = word.filename();
    for (const char* script : {".py", ".sh", ".jl", ".R"}) {
      if (word.extension() == script && !contains(program[i], "=")) return word.stem();
    }
    std::error_code ignored;
    if (in_python && module.empty() && program[i - 1] == "-m") {
      module = name;
    } else if (name.starts_with("python") || name == "torchrun") {
      in_python = true;
    } else if (i > 0 && executable.empty() && is_regular_file(word, ignored) &&
               access(word.c_str(), X_OK) == 0) {
      executable = name;
    }
  }
  if (!module.empty()) return module;
  return executable.empty() ? std::filesystem::path(program[0]).filename().string() : executable;
}

int Ending::pass_on() const {
  if (signal != 0) {
    const rlimit no_core{0, 0};  // Ours would replace the program's.
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  return status;
}

Ending run_program(const Program& program, const Variables& variables) {
  const HeldSignals signals;
  const Stopwatch stopwatch;
  const pid_t id = start(program, variables, signals.usual);
  Ending ending;
  const auto note = [&](int signal) {
    if (is_ignored(signal)) return;
    ending.interrupted |= signal == SIGINT;
    ending.told_to_stop |= signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
  };
  int status = 0;
  while (waitpid(id, &status, WNOHANG) == 0) {
    siginfo_t sender{};
    const int signal = sigwaitinfo(&signals.held, &sender);
    if (signal < 0 || signal == SIGCHLD) continue;
    note(signal);
    // The terminal sends its keys' signals to the program too, and a second Ctrl-C often means "at once".
    const bool from_keyboard = sender.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (!from_keyboard) kill(id, signal);
  }
  ending.seconds = stopwatch.seconds();
  // A signal to our whole group may have ended the program first. Ours must not cost the summary.
  const timespec no_wait{};
  for (int signal = 0; (signal = sigtimedwait(&signals.held, nullptr, &no_wait)) > 0;) note(signal);
  ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ending.status = WIFSIGNALED(status) ? 128 + ending.signal : WEXITSTATUS(status);
  return ending;
}

std::optional<int64_t> own_rank() {
  for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (const auto ranks = to_integer(environment(size)))
      return ranks > 1 ? to_integer(environment(rank)) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace gemmsmith::cli
