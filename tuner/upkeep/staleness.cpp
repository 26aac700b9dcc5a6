#include "tuner/upkeep/staleness.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "codegen/compiler.h"
#include "codegen/generator.h"
#include "runtime/device.h"
#include "solutiondb/contents.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith {
namespace {

/// This machine's software, as far as it has it.
struct Software {
  std::optional<std::string> compiler, driver, vendor;
  std::set<std::string> changed_kernels;  ///< By stored id.
};

bool is_generated_alike(const Kernel& kernel, const Architecture& arch, const Compiler& compiler) try {
  return compiler.id_of(generate_source(kernel.info.name, arch)) == kernel.id;
} catch (const InputError&) {
  return false;  // No kernel has that name any more.
}

void look_at_compiler(const Catalog& catalog, Software& here) {
  const Architecture& arch = architecture(catalog.device.arch);
  const Compiler compiler(arch, 1);
  here.compiler = compiler.version();
  for (const KernelPtr& kernel : kernels_of(catalog)) {
    if (!is_generated_alike(*kernel, arch, compiler)) here.changed_kernels.insert(kernel->id);
  }
}

void look_at_device(const Catalog& catalog, Software& here) {
  for (const PlatformDevices& platform : find_devices()) {
    if (platform.platform != catalog.device.platform) continue;
    for (const std::string& name : platform.names) {
      const std::shared_ptr<Device> device = open_device(name);
      if (!device->info().same_kind(catalog.device)) continue;
      const std::unique_ptr<Vendor> vendor = open_vendor(device);
      here.driver = device->driver_version();
      here.vendor = vendor ? vendor->version() : "";
      return;
    }
  }
  throw Error("this machine has no such device");
}

std::vector<std::string> causes_of(const Winner& winner, const Software& here) {
  std::vector<std::string> causes;
  const auto compare = [&causes](const char* part, const std::string& then,
                                 const std::optional<std::string>& now) {
    const auto shown = [](const std::string& version) { return version.empty() ? "none" : version; };
    if (now && *now != then)
      causes.push_back(fmt::format("the {} was {}, and is {}", part, shown(then), shown(*now)));
  };
  const Versions& then = winner.evidence.versions;
  compare("compiler", then.compiler, here.compiler);
  const auto changed = [&here](const auto& entry) { return here.changed_kernels.contains(entry.second->id); };
  // Another compiler changes every identity, which says nothing about the source.
  if (causes.empty() && std::ranges::any_of(winner.solution.kernels, changed))
    causes.emplace_back("a kernel's source has changed");
  compare("driver", then.driver, here.driver);
  compare("vendor library", then.vendor, here.vendor);
  return causes;
}

}  // namespace

Staleness staleness_of(const Catalog& catalog) {
  Staleness staleness;
  if (std::ranges::none_of(catalog.winners, &Winner::measured)) return staleness;

  Software here;
  for (const auto& [part, look] : {std::pair{"compiler and kernel sources", &look_at_compiler},
                                   std::pair{"driver and vendor library", &look_at_device}}) {
    try {
      look(catalog, here);
    } catch (const Error& error) {
      staleness.unchecked.push_back(fmt::format("{}: {}", part, error.what()));
    }
  }
  for (const Winner& winner : catalog.winners) {
    if (!winner.measured) continue;
    const std::vector<std::string> causes = causes_of(winner, here);
    staleness.winners += causes.empty() ? 0 : 1;
    for (const std::string& cause : causes) ++staleness.causes[cause];
  }
  return staleness;
}

int64_t record_checks(Store& store, const DeviceInfo& device, const std::vector<Winner>& winners) {
  std::map<std::tuple<Problem, Math, std::string>, bool> verdicts;
  for (const Winner& winner : winners)
    verdicts[{winner.problem, winner.math, identity_of(winner.solution)}] = winner.checked;
  int64_t written = 0;
  store.transaction([&] {
    Catalog catalog = store.catalog(device);
    for (const auto& [rows, put] :
         {std::pair{&catalog.winners, &Store::put_winner}, {&catalog.runners_up, &Store::put_runner_up}}) {
      for (Winner& stored : *rows) {
        const auto verdict = verdicts.find({stored.problem, stored.math, identity_of(stored.solution)});
        if (verdict == verdicts.end() || stored.measured) continue;
        stored.checked = verdict->second;
        (store.*put)(device, stored);
        ++written;
      }
    }
  });
  return written;
}

}  // namespace gemmsmith
