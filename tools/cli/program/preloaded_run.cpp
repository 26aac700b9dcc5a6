#include "tools/cli/program/preloaded_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/host.h"
#include "base/processes/process.h"
#include "base/text.h"
#include "dropin/tally.h"
#include "problems/logs/read_log.h"

namespace gemmsmith::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreload = "libgemmsmith-preload.so";
constexpr const char* kRecordVariable = "GEMMSMITH_RECORD";

/// In a build tree or an installation, wherever that has been moved.
std::string find_preload() {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* folder : {GEMMSMITH_LIBRARIES_FROM_PROGRAMS, "../lib"}) {
    const fs::path path = (programs / folder / kPreload).lexically_normal();
    if (fs::exists(path)) return path;
  }
  throw Error(fmt::format("{} is not in {}; build the target gemmsmith_preload, or install gemmsmith again",
                          kPreload,
                          (programs / GEMMSMITH_LIBRARIES_FROM_PROGRAMS).lexically_normal().string()));
}

/// Absolute, as the program may change its folder. "" means TMPDIR.
std::string folder_of(const std::string& file) {
  const std::string folder = fs::absolute(file).parent_path();
  // The drop-in would expand a % in its log's path.
  return contains(folder, "%") ? "" : folder;
}

bool is_open_mpi_launcher(const std::string& program) try {
  // A script of the user's, such as mpirun_job.sh, must not be asked for its version.
  const fs::path path = program;
  const fs::path name = path.extension() == ".openmpi" ? path.stem() : path.filename();
  if (name != "mpirun" && name != "mpiexec" && name != "orterun") return false;
  Process launcher({program, "--version"});
  return launcher.wait() && contains(launcher.output(), "open-mpi");
} catch (const Error&) {
  return false;  // Running it will say what is wrong.
}

/// Slurm and MPICH pass the environment on to other machines, but Open MPI only what it is told to.
Program exporting(const Program& program, const Variables& variables) {
  if (!is_open_mpi_launcher(program[0])) return program;
  Program told;
  for (const std::string& word : program) {
    told.push_back(word);
    if (told.size() > 1 && word != ":") continue;  // In `mpirun a : b`, each program has flags of its own.
    for (const auto& [name, value] : variables) {
      if (!value.empty()) told.insert(told.end(), {"-x", name});
    }
  }
  return told;
}

const char* why_nothing_was_seen(const std::string& folder) {
  if (!fs::exists(folder)) return "the program removed the folder that held the counts of its calls";
  if (!fs::exists(folder + "/" + preload::kLoadedMark))
    return "no call was seen: the drop-in was never loaded. The program may be linked statically, or be "
           "set-user-ID";
  return "no call was seen before the program ended. It may use the CPU, kernels of its own, a static or "
         "preloaded BLAS, cuBLAS's legacy interface (cublas.h), cuBLASXt or hipblaslt_ext; load its code "
         "with RTLD_DEEPBIND; set LD_PRELOAD, where it should add to it; do its work in a container or "
         "with a cleared environment; or leave it to a process in the background, which it must wait for";
}

}  // namespace

std::string other_preloads() {
  std::string given = environment("LD_PRELOAD");
  std::ranges::replace(given, ' ', ':');
  std::vector<std::string> others;
  for (const std::string_view path : split(given, ':')) {
    if (!path.empty() && !path.ends_with(kPreload)) others.emplace_back(path);
  }
  return join(others, ":");
}

PreloadedRun::PreloadedRun(const std::string& file) : preload_(find_preload()), folder_(folder_of(file)) {
  if (preload_.find_first_of(" :") == std::string::npos) return;
  // LD_PRELOAD has no way to quote its separators.
  const std::string link = link_folder_.emplace().path() + "/" + kPreload;
  fs::create_symlink(preload_, link);
  preload_ = link;
}

Ending PreloadedRun::run(const Program& program, Variables variables) {
  // Ours goes last: a sanitizer's runtime must come first, and so must a BLAS that replaces the program's
  // own.
  const std::string others = other_preloads();
  variables["LD_PRELOAD"] = others.empty() ? preload_ : others + ":" + preload_;
  variables[preload::kTallyVariable] = fs::absolute(folder_.path());
  for (const char* name : {"GEMMSMITH_MATH", "GEMMSMITH_LOG", "GEMMSMITH_WORKSPACE_MIB"})
    variables.try_emplace(name, environment(name));
  // GCC's ASan would refuse to start, as the program's own libraries come after any preload.
  variables["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + environment("ASAN_OPTIONS");
  const Ending ending = run_program(exporting(program, variables), variables);
  // The Ctrl-C that ended the program may have ended the `tee` that we write to. Unlike SIG_IGN, a handler is
  // not inherited.
  std::signal(SIGPIPE, [](int) {});

  if (ending.signal != 0) {
    say(fmt::format("{} was ended by a signal ({})", program[0], strsignal(ending.signal)));
  } else if (ending.status != 0) {
    say(fmt::format("{} exited with status {}", program[0], ending.status));
  }
  preload::Counts counts = preload::Tally::read_all(folder_.path());
  if (auto plain = counts.extract(std::string(preload::kNoDatabase));
      plain && variables.contains(kRecordVariable))
    counts["they were being recorded"] = plain.mapped();
  for (const std::string& line : preload::summary_of(counts)) say(line);
  served_ = preload::served_calls(counts);
  if (counts.empty()) say(why_nothing_was_seen(folder_.path()));
  if (preload::Tally::is_any_in_use(folder_.path()))
    say("the program has left a process running, and any later calls of that are missed; have it wait for "
        "its workers");
  return ending;
}

Ending PreloadedRun::record(const Program& program, Workload& recorded) {
  // One log for each process, as machines cannot safely append to one file.
  const Ending ending = run(program, {{kRecordVariable, fs::absolute(folder_.path()) / "%h-%p.log"}});
  std::string lines;
  std::error_code ignored;  // The program may have removed the folder.
  for (const auto& file : fs::directory_iterator(folder_.path(), ignored)) {
    if (file.path().extension() == ".log") lines += file_bytes(file.path());
  }
  // A full disk may have cut a line short.
  recorded =
      lines.empty() ? Workload{} : logs::read_text(program[0], lines, {.skip_bad_lines = true}).workload;
  return ending;
}

void PreloadedRun::keep_logs() {
  folder_.keep();
  say(fmt::format("the recording is kept in the .log files of {}", folder_.path()));
}

std::vector<std::string> PreloadedRun::vendor_libraries() const {
  const std::string lines = file_bytes(folder_.path() + "/" + preload::kLibrariesFile);
  std::vector<std::string> paths;
  for (const std::string_view path : split(lines, '\n')) {
    if (!path.empty() && std::ranges::count(paths, path) == 0) paths.emplace_back(path);
  }
  return paths;
}

}  // namespace gemmsmith::cli
