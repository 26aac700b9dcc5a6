#include "tests/cdna/operands.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace gemmsmith::cdna {
namespace {

/// An inline real is rounded to the operand's width. A 32-bit literal is the upper half of a double.
uint64_t constant_bits(const Operand& operand, const Format& format) {
  if (operand.kind == Operand::kReal)
    return Format{Format::kFloat, format.bits == 24 ? 32 : format.bits}.from_real(operand.real);
  const bool is_literal = operand.integer > 64 && operand.integer <= UINT32_MAX;
  if (format.bits < 64 || !is_literal) return operand.integer;
  return format.is_real() ? static_cast<uint64_t>(operand.integer) << 32
                          : static_cast<uint64_t>(Format{format.kind, 32}.to_integer(operand.integer));
}

uint64_t modified(uint64_t bits, const Source& source) {
  const auto& [operand, format, field] = source;
  if (field.width != 0)
    bits = Format{operand.sign_extended ? Format::kSigned : Format::kUnsigned, field.width}.to_integer(bits);
  const uint64_t sign = uint64_t{1} << (format.bits - 1);
  return ((operand.absolute ? bits & ~sign : bits) ^ (operand.negated ? sign : 0)) & format.mask();
}

}  // namespace

uint64_t Source::uniform_bits(const Wave& wave) const {
  if (operand.kind != Operand::kScalar) return modified(constant_bits(operand, format) >> field.shift, *this);
  return modified(wave.scalar(operand.first + field.shift / 32, format.bits == 64 ? operand.count : 1) >>
                      field.shift % 32,
                  *this);
}

Lanes<uint64_t> Source::bits(const Wave& wave, Unit unit) const {
  Lanes<uint64_t> result;
  if (operand.kind != Operand::kVector) {
    result.fill(uniform_bits(wave));
    return result;
  }
  const Lanes<uint32_t>& low = wave.vector(operand.first + field.shift / 32, unit);
  const Lanes<uint32_t>& high = format.bits == 64 ? wave.vector(operand.first + 1, unit) : low;
  for (int lane = 0; lane < kLanes; ++lane)
    result[lane] = modified((uint64_t{high[lane]} << 32 | low[lane]) >> field.shift % 32, *this);
  return result;
}

void Source::read(const Wave& wave, Lanes<Wide>& values) const {
  std::ranges::transform(bits(wave), values.begin(), [this](uint64_t raw) { return format.to_integer(raw); });
}

void Source::read(const Wave& wave, Lanes<double>& values) const {
  std::ranges::transform(bits(wave), values.begin(), [this](uint64_t raw) { return format.to_real(raw); });
}

void Destination::write_bits(Wave& wave, const Lanes<uint64_t>& bits) const {
  const int shift = field.shift % 32;
  const uint64_t mask = Format{.bits = field.width != 0 ? field.width : format.bits}.mask() << shift;
  for (int word = 0; word * 32 < format.bits; ++word) {
    Lanes<uint32_t>& to = wave.vector_to_write(operand.first + field.shift / 32 + word);
    for_lanes(wave.exec(), [&](int lane) {
      const uint64_t own = (bits[lane] & format.mask()) << shift & mask;
      to[lane] = static_cast<uint32_t>(own >> 32 * word | (keeps_other_bits ? to[lane] & ~mask : 0));
    });
  }
}

void Destination::write(Wave& wave, const Lanes<Wide>& values) const {
  Lanes<uint64_t> bits;
  for (int lane = 0; lane < kLanes; ++lane)
    bits[lane] = clamps ? format.saturated(values[lane]) : values[lane];
  write_bits(wave, bits);
}

void Destination::write(Wave& wave, const Lanes<double>& values) const {
  Lanes<uint64_t> bits;
  for (int lane = 0; lane < kLanes; ++lane)
    bits[lane] = format.from_real(clamps ? std::fmin(std::fmax(values[lane], 0), 1) : values[lane]);
  write_bits(wave, bits);
}

Field take_field(Instruction& instruction, const std::string& name) {
  const std::string part = instruction.take(name).value_or("DWORD");
  if (part == "DWORD") return {};
  const int width = part.starts_with("BYTE_") ? 8 : 16;
  return {width * (part.back() - '0'), width};
}

}  // namespace gemmsmith::cdna
