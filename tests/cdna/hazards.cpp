#include "tests/cdna/hazards.h"

#include <fmt/core.h>

#include <algorithm>

namespace gemmsmith::cdna {
namespace {

constexpr int kAluToMatrix = 2;

}  // namespace

MatrixLatency latency_of(const std::string& arch, std::string_view type, int passes) {
  const int cdna4 = arch == "gfx950";
  if (type == "f64") return {cdna4 ? 19 : 11, 18, 11, cdna4 ? 17 : 9, 0};
  if (arch == "gfx90a") {
    if (type != "f32") passes *= 2;
    return {passes + 3, passes + 3, passes + 3, passes, passes - 1};
  }
  if (type == "f32") return {passes + 2, passes + 2, passes + 2, passes, 0};
  const int result = passes + 3 + cdna4;
  return {result, result, result, passes + 1 + cdna4, passes - 1};
}

std::string vector_name(int vector) {
  return fmt::format("{}{}", vector < kFirstAccumulator ? 'v' : 'a', vector % kFirstAccumulator);
}

void Hazards::require(int64_t safe, int vector, const char* after) const {
  if (now_ > safe) return;
  throw Fault(
      fmt::format("{} needs {} more wait states after {}", vector_name(vector), safe + 1 - now_, after));
}

void Hazards::read(int vector, Unit unit) const {
  const Safe& safe = safe_[vector];
  require(unit == Unit::memory ? safe.to_store : safe.to_read, vector, "an MFMA");
  if (unit == Unit::matrix) require(safe.to_multiply, vector, "the ALU wrote it");
}

void Hazards::write(int vector, Unit unit) {
  require(safe_[vector].to_write, vector, "an MFMA");
  safe_[vector] = {.to_multiply = unit == Unit::alu ? now_ + kAluToMatrix : 0};
}

void Hazards::multiply(const MatrixLatency& latency, const Operand& d, const Operand& c) {
  for (int vector = c.first; vector < c.first + c.count; ++vector) {
    Safe& safe = safe_[vector];
    require(safe.to_multiply, vector, "the ALU wrote it");
    if (safe.first_of_result != c.first) require(safe.to_overlap, vector, "an MFMA");
    safe.to_write = std::max(safe.to_write, now_ + latency.addend_overwritten);
  }
  for (int vector = d.first; vector < d.first + d.count; ++vector) {
    safe_[vector] = {.to_read = now_ + latency.read,
                     .to_store = now_ + latency.stored,
                     .to_write = now_ + latency.overwritten,
                     .to_overlap = now_ + latency.overlapped,
                     .first_of_result = d.first};
  }
}

}  // namespace gemmsmith::cdna
