#include "tests/cdna/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "base/arithmetic.h"

namespace gemmsmith::cdna {
namespace {

/// Follow the kernel's own arguments, in code object version 5.
struct HiddenArguments {
  uint32_t blocks[3];
  uint16_t threads[3];
  uint16_t others[119];
};

/// The start of an HSA dispatch packet.
struct alignas(64) DispatchPacket {
  uint16_t header, dimensions, threads[3], reserved;
  uint32_t grid_threads[3];
};

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

std::string argument_segment(const AmdKernel& kernel, const void* const* arguments,
                             const HiddenArguments& hidden) {
  std::string segment;
  for (const AmdKernel::Argument& argument : kernel.arguments) {
    segment.resize(argument.offset);
    segment.append(static_cast<const char*>(*arguments++), argument.bytes);
  }
  segment.resize(round_up(std::ssize(segment), 8));
  return segment.append(reinterpret_cast<const char*>(&hidden), sizeof hidden);
}

/// A directive that the architecture lacks is 0.
int64_t directive(const Listing& listing, const std::string& name) {
  return listing.descriptor.contains(name) ? listing.descriptor.at(name) : 0;
}

/// The scalar registers that the kernel's descriptor asks for follow each other, in this order.
void start_wave(Wave& wave, const Listing& listing, const std::string& segment, const DispatchPacket& packet,
                unsigned block) {
  constexpr uint64_t kScratchDescriptor = uint64_t{1} << 55;  // Its second half, with ADD_TID_ENABLE.
  struct Preset {
    const char* directive;
    int count;
    uint64_t value;
  };
  const Preset presets[] = {{"user_sgpr_private_segment_buffer", 2, 0},
                            {"user_sgpr_private_segment_buffer", 2, kScratchDescriptor},
                            {"user_sgpr_dispatch_ptr", 2, address_of(&packet)},
                            {"user_sgpr_queue_ptr", 2, 0},
                            {"user_sgpr_kernarg_segment_ptr", 2, address_of(segment.data())},
                            {"user_sgpr_dispatch_id", 2, 0},
                            {"user_sgpr_flat_scratch_init", 2, 0},
                            {"user_sgpr_private_segment_size", 1, 0},
                            {"system_sgpr_workgroup_id_x", 1, block},
                            {"system_sgpr_workgroup_id_y", 1, 0},
                            {"system_sgpr_workgroup_id_z", 1, 0},
                            {"system_sgpr_private_segment_wavefront_offset", 1, 0}};
  int next = 0;
  for (const Preset& preset : presets) {
    if (directive(listing, preset.directive) == 0) continue;
    wave.set_scalar(next, preset.count, preset.value);
    next += preset.count;
  }
  const int first_thread = wave.number * kLanes;
  wave.set_scalar(kExec, 2, Format{.bits = std::min(kLanes, packet.threads[0] - first_thread)}.mask());
  for_lanes(wave.exec(), [&](int lane) { wave.sums(0)[lane] = first_thread + lane; });
  wave.pc = address_of(listing.image.data()) + listing.entry;
}

}  // namespace

Program::Program(Listing listing) : listing_(std::move(listing)) {
  static const std::map<std::string, Opcodes> opcodes = {
      {"gfx90a", Opcodes("gfx90a")}, {"gfx942", Opcodes("gfx942")}, {"gfx950", Opcodes("gfx950")}};
  for (const Line& line : listing_.lines) {
    try {
      actions_.push_back(opcodes.at(listing_.arch).decode(line.text));
    } catch (const Fault& fault) {
      actions_.emplace_back([why = std::string(fault.what())](Wave&) { throw Fault(why); });
    }
  }
}

void Program::run_to_barrier(Wave& wave, Profile* profile) const {
  const std::vector<Line>& lines = listing_.lines;
  const uint64_t base = address_of(listing_.image.data());
  size_t at = 0;
  for (wave.state = Wave::kRunning; wave.state == Wave::kRunning; ++at) {
    const uint64_t address = wave.pc - base;
    if (at >= lines.size() || lines[at].address != address) {
      at = std::ranges::lower_bound(lines, address, {}, &Line::address) - lines.begin();
      if (at == lines.size() || lines[at].address != address)
        throw Fault(fmt::format("there is no instruction at {:#x}", address));
    }
    wave.pc = base + (at + 1 < lines.size() ? lines[at + 1].address : address + 4);
    if (profile != nullptr) {
      ++(*profile)[at].executions;
      wave.conflict_cycles = &(*profile)[at].conflict_cycles;
    }
    try {
      actions_[at](wave);
    } catch (const Fault& fault) {
      throw Fault(
          fmt::format("{}\nin wave {}, at {:#x}: {}", fault.what(), wave.number, address, lines[at].text));
    }
    wave.hazards.pass(1);
  }
}

void Program::run(const emulator::LaunchShape& shape, const void* const* arguments,
                  const emulator::Memory& memory, Profile* profile, emulator::Extent read_only) const {
  const auto threads = static_cast<uint16_t>(shape.threads);
  const std::string segment =
      argument_segment(listing_.metadata, arguments, {{shape.blocks, 1, 1}, {threads, 1, 1}});
  const DispatchPacket packet{
      .dimensions = 1, .threads = {threads, 1, 1}, .grid_threads = {shape.blocks * threads, 1, 1}};
  GlobalMemory global(memory, {{segment.data(), segment.size()},
                               {&packet, sizeof packet},
                               {listing_.image.data(), listing_.image.size()},
                               read_only});
  if (profile != nullptr) profile->resize(actions_.size());

  for (unsigned block = 0; block < shape.blocks; ++block) {
    Lds lds(directive(listing_, "group_segment_fixed_size") + shape.shared_bytes);
    std::deque<Wave> waves;
    for (int number = 0; number * kLanes < shape.threads; ++number) {
      start_wave(waves.emplace_back(number, directive(listing_, "private_segment_fixed_size"), lds, global),
                 listing_, segment, packet, block);
    }
    // A wave that has ended counts as having reached every barrier.
    const auto goes_on = [](const Wave& wave) { return wave.state != Wave::kEnded; };
    for (; std::ranges::any_of(waves, goes_on); lds.pass_barrier()) {
      for (Wave& wave : waves) {
        if (goes_on(wave)) run_to_barrier(wave, profile);
      }
    }
  }
}

}  // namespace gemmsmith::cdna
