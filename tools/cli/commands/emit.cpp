#include <fmt/core.h>

#include "base/text.h"
#include "codegen/generator.h"
#include "runtime/device.h"
#include "solutiondb/store.h"
#include "tools/cli/command.h"

namespace gemmsmith::cli {
namespace {

class Emit : public Command {
 public:
  explicit Emit(CLI::App& app)
      : Command(app, "Print a kernel's source: as stored in a database, else as generated now",
                "gemmsmith emit KERNEL --db solutions.db > kernel.hip") {
    app.add_option("KERNEL", name_, "A kernel's name, as query and bench print it")->required();
    app.add_option("--db", database_, "The database to look in first");
    app.add_option("--arch", arch_, "Such as gfx942; by default the stored kernel's, else this machine's");
  }

  int run() override {
    const KernelPtr kernel = database_.empty() ? nullptr : stored();
    if (kernel && !kernel->source.empty()) {
      fmt::print("{}", kernel->source);
      return 0;
    }
    const std::string source = generate(kernel ? kernel->arch : arch_);
    if (!database_.empty())
      fmt::print(stderr, "{} holds no source of this kernel, so it was generated now\n", database_);
    fmt::print("{}", source);
    return 0;
  }

 private:
  /// The kernel of this name, with its source if any has one; null if there is none.
  [[nodiscard]] KernelPtr stored() const {
    const Store store = Store::open_for_reading(database_);
    KernelPtr best;
    for (const auto& record : store.kernels()) {
      if (record->info.name != name_ || (!arch_.empty() && record->arch != architecture(arch_).name))
        continue;
      if (best && best->arch != record->arch) {
        throw InputError(fmt::format("{} has this kernel for both {} and {}; choose with --arch", database_,
                                     best->arch, record->arch));
      }
      if (!best || best->source.empty()) best = store.with_code(*record);
    }
    return best;
  }

  [[nodiscard]] std::string generate(const std::string& arch) const {
    if (!arch.empty()) return generate_source(name_, architecture(arch));
    try {
      return generate_source(name_, architecture(open_device("")->info().arch));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}; for another architecture, pass --arch", printable(error.what())));
    }
  }

  std::string name_, database_, arch_;
};

}  // namespace

std::unique_ptr<Command> emit_command(CLI::App& app) { return std::make_unique<Emit>(app); }

}  // namespace gemmsmith::cli
