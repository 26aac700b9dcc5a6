#include <fmt/core.h>

#include "base/text.h"
#include "solutiondb/contents.h"
#include "tools/cli/command.h"
#include "tools/cli/input.h"
#include "tuner/upkeep/pinning.h"

namespace gemmsmith::cli {
namespace {

class DbPin : public Command {
 public:
  explicit DbPin(CLI::App& app)
      : Command(app, "Override the kernel for some shapes; pins survive tune and merge",
                "gemmsmith db pin app.db -f gemm -r f32_r -m 64 -n 64 -k 4096 --kernel vendor") {
    app.add_option("FILE", path_, "The database")->required();
    app.add_option("--kernel", kernel_,
                   "A kernel's name, or vendor to leave the shapes to the vendor library");
    app.add_flag("--remove", remove_, "Remove the shapes' pins instead");
    app.add_option("--arch", arch_, "Only on the devices of this architecture");
    input_.add_to(app);
  }

  int run() override {
    if (kernel_.empty() != remove_)
      throw InputError("give one of --kernel NAME, --kernel vendor and --remove");
    const Workload workload = input_.merged();
    const Store store = Store::open_for_reading(path_);
    const std::vector<Catalog> catalogs = chosen_catalogs(store);
    remove_ ? remove_pins(catalogs, workload) : add_pins(store, catalogs, workload);
    return 0;
  }

 private:
  [[nodiscard]] std::vector<Catalog> chosen_catalogs(const Store& store) const {
    std::vector<Catalog> catalogs = store.catalogs();
    std::erase_if(catalogs,
                  [this](const Catalog& catalog) { return !arch_.empty() && catalog.device.arch != arch_; });
    if (catalogs.empty()) {
      throw InputError(fmt::format("{}: it has no device{}; `gemmsmith db info` shows what it holds", path_,
                                   arch_.empty() ? "" : " of architecture " + in_quotes(arch_)));
    }
    return catalogs;
  }

  void remove_pins(const std::vector<Catalog>& catalogs, const Workload& workload) const {
    Store store = Store::open_for_writing(path_);
    int64_t removed = 0;
    store.transaction([&] {
      for (const Catalog& catalog : catalogs) {
        for (const WorkloadEntry& entry : workload.entries)
          removed += store.remove_pin(catalog.device, entry.problem) ? 1 : 0;
      }
    });
    fmt::print("removed {}\n", counted(removed, "pin"));
  }

  /// All or none.
  void add_pins(const Store& history, const std::vector<Catalog>& catalogs, const Workload& workload) const {
    std::vector<std::pair<DeviceInfo, Pin>> pins;
    for (const Catalog& catalog : catalogs) {
      Pinner pinner(kernel_, {catalog}, catalog.device, &history);
      for (const WorkloadEntry& entry : workload.entries) {
        Pin pin{.problem = entry.problem, .date = current_date()};
        if (kernel_ != "vendor") pin.solution = pinner.solution_for(entry.problem);
        if (kernel_ != "vendor" && !pin.solution) {
          throw InputError(fmt::format(
              "{} has no kernel {} that can serve {}; `gemmsmith tune --dry-run` lists those that can, and "
              "--arch leaves other devices out",
              label_of(catalog.device), in_quotes(kernel_), describe(entry.problem)));
        }
        pins.emplace_back(catalog.device, std::move(pin));
      }
    }
    Store store = Store::open_for_writing(path_);
    store.transaction([&] {
      for (const auto& [device, pin] : pins) store.put_pin(device, pin);
    });
    for (const auto& [device, pin] : pins) {
      fmt::print("{} on {}: {}\n", describe(pin.problem), printable(device.model),
                 pin.solution ? printable(pin.solution->name()) : "vendor");
    }
    if (kernel_ != "vendor")
      fmt::print(stderr, "pinning runs nothing; `gemmsmith verify` checks these shapes on the device\n");
  }

  Input input_;
  std::string path_, kernel_, arch_;
  bool remove_ = false;
};

}  // namespace

std::unique_ptr<Command> db_pin_command(CLI::App& app) { return std::make_unique<DbPin>(app); }

}  // namespace gemmsmith::cli
