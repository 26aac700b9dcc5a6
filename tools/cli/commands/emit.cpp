#include <fmt/core.h>

#include "base/text.h"
#include "codegen/generator.h"
#include "runtime/device.h"
#include "solutiondb/store.h"
#include "tools/cli/flags.h"

namespace gemmsmith::cli {
namespace {

/// The kernel of this name, with its source if any has one; null if there is none.
KernelPtr stored(const std::string& database, const std::string& name, const std::string& arch) {
  const Store store = Store::open_for_reading(database);
  KernelPtr best;
  for (const auto& record : store.kernels()) {
    if (record->info.name != name || (!arch.empty() && record->arch != architecture(arch).name)) continue;
    if (best && best->arch != record->arch) {
      throw InputError(fmt::format("{} has this kernel for both {} and {}; choose with --arch", database,
                                   best->arch, record->arch));
    }
    if (!best || best->source.empty()) best = store.with_code(*record);
  }
  return best;
}

std::string generate(const std::string& name, const std::string& arch) {
  if (!arch.empty()) return generate_source(name, architecture(arch));
  try {
    return generate_source(name, architecture(open_device("")->info().arch));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; for another architecture, pass --arch", printable(error.what())));
  }
}

}  // namespace

int emit_command(const Flags& flags) {
  const KernelPtr kernel =
      flags.database.empty() ? nullptr : stored(flags.database, flags.kernel, flags.arch);
  const bool has_source = kernel && !kernel->source.empty();
  const std::string source =
      has_source ? kernel->source : generate(flags.kernel, kernel ? kernel->arch : flags.arch);
  if (!has_source && !flags.database.empty())
    fmt::print(stderr, "{} holds no source of this kernel, so it was generated now\n", flags.database);
  fmt::print("{}", source);
  return 0;
}

}  // namespace gemmsmith::cli
