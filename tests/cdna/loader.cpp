#include "tests/cdna/loader.h"

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace gemmsmith::cdna {
namespace {

Listing listing_of(const Kernel& kernel) {
  static std::mutex mutex;
  static std::map<std::string, Listing> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(kernel.id)) known[kernel.id] = disassemble(kernel.code, kernel.arch);
  return known[kernel.id];
}

class InterpretedModule final : public Module {
 public:
  InterpretedModule(KernelInfo info, Listing listing, std::shared_ptr<emulator::Memory> memory, Probe probe)
      : info_(std::move(info)),
        program_(std::move(listing)),
        memory_(std::move(memory)),
        probe_(std::move(probe)) {}

  // Few, so that persistent kernels take several tiles each.
  [[nodiscard]] int resident_blocks(int cluster) const override { return cluster == 1 ? 2 : 0; }

  void launch(const Grid& grid, const Arguments& args, Stream) const override {
    ParameterList parameters(info_, args);
    program_.run({grid.blocks, 1, info_.threads, kLanes, info_.shared_bytes}, parameters.data(), *memory_,
                 probe_.profile, probe_.read_only);
  }

 private:
  KernelInfo info_;
  Program program_;
  std::shared_ptr<emulator::Memory> memory_;
  Probe probe_;
};

}  // namespace

emulator::Loader loader(const Probe& probe) {
  return [probe](const Kernel& kernel, std::shared_ptr<emulator::Memory> memory) {
    const Probe own = kernel.info.role == Role::gemm ? probe : Probe{};
    Listing listing = listing_of(kernel);
    if (own.edit) own.edit(listing);
    return std::make_shared<InterpretedModule>(kernel.info, std::move(listing), std::move(memory), own);
  };
}

}  // namespace gemmsmith::cdna
