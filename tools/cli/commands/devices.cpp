// What this machine has, for `gemmsmith devices` and `--version`.
#include <fmt/core.h>
#include <gemmsmith/gemmsmith.h>

#include "codegen/compilers/toolchain.h"
#include "runtime/device.h"
#include "tools/cli/flags.h"
#include "tools/cli/units.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith::cli {
namespace {

/// Each gives the name and version, or else why there is none.
std::string compiler_found(Platform platform) try {
  return open_toolchain(platform)->version();
} catch (const Error& error) {
  return error.what();
}

std::string baseline_found(Platform platform) try {
  return vendor_version(platform);
} catch (const Error& error) {
  return fmt::format("none ({})", error.what());
}

void print_device(const std::string& name) try {
  const auto device = open_device(name);
  const DeviceInfo& info = device->info();
  if (info.platform == Platform::cpu) {
    fmt::print("{:<8}{}, {} threads, {}\n", name, info.arch, info.units, human_bytes(info.memory_bytes));
  } else {
    fmt::print("{:<8}{} ({}{}{}), {} compute units at {:.2f} GHz, {}\n", name, info.model, info.arch,
               info.features.empty() ? "" : ":", info.features, info.units, info.clock_ghz,
               human_bytes(info.memory_bytes));
    fmt::print("        driver:   {}\n", device->driver_version());
  }
  fmt::print("        compiler: {}\n", compiler_found(info.platform));
  fmt::print("        baseline: {}\n", baseline_found(info.platform));
  const std::unique_ptr<Vendor> vendor = info.platform == Platform::cpu ? open_vendor(device) : nullptr;
  if (vendor && !vendor->handicap().empty()) fmt::print("        warning:  {}\n", vendor->handicap());
} catch (const Error& error) {
  fmt::print("{:<8}unusable: {}\n", name, error.what());
}

}  // namespace

std::string version_text() {
  std::string text = fmt::format("gemmsmith {}", gemmsmith_version());
  for (const Platform platform : {Platform::cuda, Platform::hip, Platform::cpu}) {
    text += fmt::format("\n{:<4} compiler: {}", name_of(platform), compiler_found(platform));
    text += fmt::format("\n{:<4} baseline: {}", name_of(platform), baseline_found(platform));
  }
  return text;
}

int devices_command(const Flags& /*flags*/) {
  for (const auto& [platform, names, why_none] : find_devices()) {
    if (names.empty()) fmt::print("{:<8}none: {}\n", name_of(platform), why_none);
    for (const std::string& name : names) print_device(name);
  }
  return 0;
}

}  // namespace gemmsmith::cli
