#include "codegen/architecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>

#include "base/error.h"

namespace gemmsmith {
namespace {

constexpr int kKiB = 1024;

/// A common device, from its maker's data sheet.
struct Card {
  const char* model;
  int units;
  double clock_ghz, memory_gb_per_s;
  int64_t cache_mib, memory_gib;
};

Architecture with_card(Architecture arch, const Card& card) {
  arch.typical = {arch.platform,
                  card.model,
                  arch.name,
                  "",
                  card.units,
                  card.clock_ghz,
                  card.memory_gb_per_s,
                  card.cache_mib << 20,
                  card.memory_gib << 30};
  return arch;
}

Architecture nvidia(int sm, int shared_kib, Architecture::Rates rates, const Card& card) {
  const MatrixUnit unit = sm >= 80 ? MatrixUnit::mma_sync : MatrixUnit::none;
  return with_card({fmt::format("sm_{}", sm), Platform::cuda, sm, unit, 32, shared_kib * kKiB,
                    (shared_kib + 1) * kKiB, 64 * kKiB, rates},
                   card);
}

Architecture amd(int gfx, MatrixUnit unit, int shared_kib, Architecture::Rates rates, const Card& card) {
  const int registers = (unit == MatrixUnit::mfma ? 128 : 64) * kKiB;
  return with_card({fmt::format("gfx{:x}", gfx), Platform::hip, gfx, unit, gfx >= 0x1000 ? 32 : 64,
                    shared_kib * kKiB, shared_kib * kKiB, registers, rates},
                   card);
}

Architecture host(const char* name, int vector_bytes, double vectors_per_cycle) {
  const double f32_rate = vectors_per_cycle * vector_bytes / 4;
  return with_card(
      {name, Platform::cpu, vector_bytes, MatrixUnit::none, 1, 0, 0, 0, {f32_rate, f32_rate / 2}},
      {name, 8, 3.0, 40, 32, 16});
}

std::optional<int> number_after(std::string_view prefix, std::string_view name, int base) {
  if (!name.starts_with(prefix)) return std::nullopt;
  int number = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + prefix.size(), end, number, base);
  if (parsed.ptr != end || number <= 0) return std::nullopt;
  return number;
}

Architecture cautious(std::string_view name) {
  const Card card{"unknown model", 64, 1.8, 600, 8, 16};
  if (const auto sm = number_after("sm_", name, 10)) {
    return nvidia(*sm, *sm >= 80 ? 99 : 48, {64, 2, *sm >= 80 ? 512.0 : 0}, card);
  }
  if (const auto gfx = number_after("gfx", name, 16)) {
    const bool wmma = *gfx >= 0x1100 && *gfx < 0x1210;
    return amd(*gfx, wmma ? MatrixUnit::wmma : MatrixUnit::none, 64, {64, 2, wmma ? 256.0 : 0}, card);
  }
  throw InputError(
      fmt::format("\"{}\" is no architecture; use a name such as gfx942, sm_90 or x86-64-v3", name));
}

}  // namespace

int Architecture::blocks_per_unit(int threads, int registers, int shared_bytes) const {
  if (!is_gpu()) return 1;
  const int reserved = shared_per_unit - shared_per_block;
  const int by_shared = shared_per_unit / std::max(shared_bytes + reserved, 1);
  const int by_registers = registers_per_unit / (threads * static_cast<int>(round_up(registers, 8)));
  const int most_threads = version == 86 || version == 89 || version >= 120 ? 1536 : 2048;
  return std::min(
      {by_shared, by_registers, (platform == Platform::cuda ? most_threads : 2048) / threads, 16});
}

const std::vector<Architecture>& known_architectures() {
  using enum MatrixUnit;
  static const std::vector<Architecture> table = {
      nvidia(80, 163, {64, 32, 1024, 0, 64}, {"NVIDIA A100-SXM4-80GB", 108, 1.41, 2039, 40, 80}),
      nvidia(86, 99, {128, 2, 512}, {"NVIDIA A10", 72, 1.695, 600, 6, 24}),
      nvidia(89, 99, {128, 2, 512}, {"NVIDIA L40S", 142, 2.52, 864, 96, 48}),
      nvidia(90, 227, {128, 64, 2048, 0, 128}, {"NVIDIA H100 80GB HBM3", 132, 1.98, 3352, 50, 80}),
      amd(0x908, mfma, 64, {64, 32, 512, 128}, {"AMD Instinct MI100", 120, 1.502, 1229, 8, 32}),
      amd(0x90a, mfma, 64, {64, 64, 512, 128, 128}, {"AMD Instinct MI210", 104, 1.7, 1638, 8, 64}),
      // These two reach twice the FP32 rate only with packed instructions, which our kernels do not ask for.
      amd(0x942, mfma, 64, {64, 64, 1024, 128, 128}, {"AMD Instinct MI300X", 304, 2.1, 5300, 256, 192}),
      amd(0x950, mfma, 160, {64, 64, 2048, 128, 64}, {"AMD Instinct MI355X", 256, 2.4, 8000, 256, 288}),
      amd(0x1100, wmma, 64, {128, 2, 256}, {"AMD Radeon RX 7900 XTX", 96, 2.5, 960, 96, 24}),
      amd(0x1151, wmma, 64, {128, 2, 256}, {"AMD Radeon 8060S", 40, 2.9, 256, 32, 96}),
      amd(0x1200, wmma, 64, {128, 2, 512}, {"AMD Radeon RX 9060 XT", 32, 3.13, 320, 32, 16}),
      amd(0x1201, wmma, 64, {128, 2, 512}, {"AMD Radeon RX 9070 XT", 64, 2.97, 640, 64, 16}),
      host("x86-64", 16, 1),
      host("x86-64-v2", 16, 1),
      host("x86-64-v3", 32, 2),
      host("x86-64-v4", 64, 2),
      host("aarch64", 16, 2),
  };
  return table;
}

const Architecture& architecture(std::string_view name) {
  name = name.substr(0, name.find(':'));
  for (const Architecture& arch : known_architectures()) {
    if (arch.name == name) return arch;
  }
  static std::mutex mutex;
  static std::map<std::string, Architecture> others;
  const std::scoped_lock lock(mutex);
  return others.try_emplace(std::string(name), cautious(name)).first->second;
}

}  // namespace gemmsmith
