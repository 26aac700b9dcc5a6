// gemmsmith db merge, ship, export and import: the commands that copy what a database holds.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iostream>
#include <sstream>

#include "base/files.h"
#include "base/text.h"
#include "solutiondb/text/text_form.h"
#include "tools/cli/db/output_files.h"
#include "tools/cli/flags.h"
#include "tools/cli/terminal.h"
#include "tuner/upkeep/recompile.h"

namespace gemmsmith::cli {
namespace {

std::string read_all(const std::string& path) {
  if (path == "-") return (std::ostringstream() << std::cin.rdbuf()).str();
  if (access(path.c_str(), R_OK) == 0) return file_bytes(path);
  throw InputError(fmt::format("{}: cannot be read ({}); check the name", path, std::strerror(errno)));
}

/// Compiles a catalog's kernels, and says on standard error how it goes.
Recompiled recompile_aloud(const Catalog& exported) {
  fmt::print(stderr, "compiling {} for {}\n", counted(std::ssize(kernels_of(exported)), "kernel"),
             printable(exported.device.arch));
  Recompiled result = recompile(exported, [](size_t done, size_t total) {
    show_progress(fmt::format("{} of {} kernels compiled", done, total));
  });
  clear_progress();
  if (result.demoted > 0) {
    fmt::print(stderr,
               "{} became predicted, as the compiler or the kernels have changed; `gemmsmith tune` "
               "measures them again\n",
               counted(result.demoted, "winner"));
  }
  if (const int64_t waiting = std::ranges::count_if(result.catalog.winners, awaits_check); waiting > 0) {
    fmt::print(stderr,
               "the earlier speed-up is kept for {}, which the drop-in serves once `gemmsmith verify` "
               "has checked them on the device\n",
               counted(waiting, "winner"));
  }
  for (const auto& [reason, rows] : result.lost)
    fmt::print(stderr, "left out {}: {}\n", counted(rows, "row"), printable(reason));
  return result;
}

}  // namespace

int db_merge_command(const Flags& flags) {
  Contents merged;
  for (const std::string& path : flags.databases) merge_into(merged, contents_of(path, Extent::everything));

  Store store = Store::open_for_writing(flags.output);
  store.transaction([&] {
    merge_into(merged, contents_of(store, Extent::everything));
    put_contents(store, merged);
  });
  announce_database(flags.output, merged);
  return 0;
}

int db_ship_command(const Flags& flags) {
  const Contents contents = contents_of(flags.database, Extent::selection);
  write_database(flags.output, contents, std::filesystem::status(flags.database).permissions());
  return 0;
}

int db_export_command(const Flags& flags) {
  const Contents contents = contents_of(flags.database, Extent::workloads);
  write_text(flags.output, text::export_text(contents), text::kMagic.size());
  warn_of_folding(contents);
  return 0;
}

int db_import_command(const Flags& flags) {
  Contents contents = text::parse_text(read_all(flags.text_file), flags.text_file);
  require_replaceable_database(flags.output);

  bool complete = true;
  for (Contents::OfDevice& part : contents.devices) {
    Recompiled result = recompile_aloud(part.catalog);
    complete = complete && result.lost.empty();
    part.catalog = std::move(result.catalog);
  }
  write_database(flags.output, contents);
  return complete ? 0 : 1;
}

}  // namespace gemmsmith::cli
