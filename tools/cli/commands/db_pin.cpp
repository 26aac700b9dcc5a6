#include <fmt/core.h>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "tools/cli/flags.h"
#include "tuner/upkeep/pinning.h"

namespace gemmsmith::cli {
namespace {

std::vector<Catalog> chosen_catalogs(const Store& store, const std::string& arch) {
  std::vector<Catalog> catalogs = store.catalogs();
  std::erase_if(catalogs,
                [&](const Catalog& catalog) { return !arch.empty() && catalog.device.arch != arch; });
  if (catalogs.empty()) {
    throw InputError(fmt::format("{}: it has no device{}; `gemmsmith db info` shows what it holds",
                                 store.path(), arch.empty() ? "" : " of architecture " + in_quotes(arch)));
  }
  return catalogs;
}

void remove_pins(const std::string& path, const std::vector<Catalog>& catalogs, const Workload& workload) {
  Store store = Store::open_for_writing(path);
  int64_t removed = 0;
  store.transaction([&] {
    for (const Catalog& catalog : catalogs) {
      for (const WorkloadEntry& entry : workload.entries) {
        Problem strict = entry.problem;  // Its pin also holds for a call that allows less accuracy.
        strict.compute = Compute::standard;
        if (store.remove_pin(catalog.device, entry.problem) || store.remove_pin(catalog.device, strict))
          ++removed;
      }
    }
  });
  fmt::print("removed {}\n", counted(removed, "pin"));
}

/// All or none.
void add_pins(const Store& history, const std::string& kernel, const std::vector<Catalog>& catalogs,
              const Workload& workload) {
  std::vector<std::pair<DeviceInfo, Pin>> pins;
  for (const Catalog& catalog : catalogs) {
    Pinner pinner(kernel, {catalog}, catalog.device, &history);
    for (const WorkloadEntry& entry : workload.entries) {
      Pin pin{.problem = entry.problem, .date = current_date()};
      if (kernel != "vendor") pin.solution = pinner.solution_for(entry.problem);
      if (kernel != "vendor" && !pin.solution) {
        throw InputError(fmt::format(
            "{} has no kernel {} that can serve {}; `gemmsmith tune --dry-run` lists those that can, and "
            "--arch leaves other devices out",
            label_of(catalog.device), in_quotes(kernel), describe(entry.problem)));
      }
      pins.emplace_back(catalog.device, std::move(pin));
    }
  }
  Store store = Store::open_for_writing(history.path());
  store.transaction([&] {
    for (const auto& [device, pin] : pins) store.put_pin(device, pin);
  });
  for (const auto& [device, pin] : pins) {
    fmt::print("{} on {}: {}\n", describe(pin.problem), printable(device.model),
               pin.solution ? printable(pin.solution->name()) : "vendor");
  }
  if (kernel != "vendor")
    fmt::print(stderr, "pinning runs nothing; `gemmsmith verify` checks these shapes on the device\n");
}

}  // namespace

int db_pin_command(const Flags& flags) {
  if (flags.kernel.empty() != flags.remove)
    throw InputError("give one of --kernel NAME, --kernel vendor and --remove");
  Workload workload = flags.input.merged();
  if (!flags.remove && flags.kernel != "vendor") workload = only_supported({workload}).front();
  const Store store = Store::open_for_reading(flags.database);
  const std::vector<Catalog> catalogs = chosen_catalogs(store, flags.arch);
  flags.remove ? remove_pins(flags.database, catalogs, workload)
               : add_pins(store, flags.kernel, catalogs, workload);
  return 0;
}

}  // namespace gemmsmith::cli
