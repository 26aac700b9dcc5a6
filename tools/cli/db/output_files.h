// Writes a command's result so that a failure, an interruption, or arguments in the wrong order lose nothing.
// A file appears whole or not at all, and keeps the permissions of the one that it replaces.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "solutiondb/contents.h"

namespace gemmsmith::cli {

constexpr auto kOpenToAll = static_cast<std::filesystem::perms>(0666);

/// Throws InputError unless `path` is free, or is a database with no measurements to lose.
void require_replaceable_database(const std::string& path);
/// Checks `path` as above, and ends with `announce_database`. A new file gets no more permissions than
/// `allowed` and the umask give.
void write_database(const std::string& path, const Contents& contents,
                    std::filesystem::perms allowed = kOpenToAll);

/// `path` may be "-" for standard output. An existing file is replaced only if it starts as `text` does, up
/// to `kind_bytes`: if it is an earlier result of the same command.
void write_text(const std::string& path, std::string_view text, size_t kind_bytes);

/// Warns of folding, and prints a line such as "app.db: 1 device, 12 winners, 3 kernels, 1.50 MiB".
void announce_database(const std::string& path, const Contents& contents);

/// Says on stderr which models of device were read as one.
void warn_of_folding(const Contents& contents);

}  // namespace gemmsmith::cli
