#include <fmt/core.h>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/input.h"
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

void db_pin_command(Command& command) {
  command.describe("Override the kernel for some shapes; pins survive tune and merge",
                   "gemmsmith db pin app.db -f gemm -r f32_r -m 64 -n 64 -k 4096 --kernel vendor");
  const std::string& path = command.required("FILE", "The database");
  const std::string& kernel =
      command.option("--kernel", "A kernel's name, or vendor to leave the shapes to the vendor library");
  const bool& remove = command.flag("--remove", "Remove the shapes' pins instead");
  const std::string& arch = command.option("--arch", "Only on the devices of this architecture");
  const auto& input = command.make<Input>(command);
  command.run = [&] {
    if (kernel.empty() != remove) throw InputError("give one of --kernel NAME, --kernel vendor and --remove");
    Workload workload = input.merged();
    if (!remove && kernel != "vendor") workload = only_supported({workload}).front();
    const Store store = Store::open_for_reading(path);
    const std::vector<Catalog> catalogs = chosen_catalogs(store, arch);
    remove ? remove_pins(path, catalogs, workload) : add_pins(store, kernel, catalogs, workload);
    return 0;
  };
}

}  // namespace gemmsmith::cli
