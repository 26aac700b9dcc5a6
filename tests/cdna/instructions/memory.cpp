// Loads, stores and atomics. Each address space says which bytes the lanes reach, and the rest is common.
#include <algorithm>
#include <cstring>

#include "tests/cdna/instructions/opcodes.h"

namespace gemmsmith::cdna {
namespace {

/// What each lane reaches. An access that is partly out of a buffer's range gets a shorter span.
using Places = Lanes<std::span<std::byte>>;
using Locator = std::function<Places(Wave&)>;

struct Width {
  const char *global_name, *lds_name;
  int bytes;
  bool is_signed = false;
  int skipped = 0;  ///< Bytes at the start of the register.
};

constexpr Width kLoads[] = {{"ubyte", "u8", 1},         {"sbyte", "i8", 1, true}, {"ushort", "u16", 2},
                            {"sshort", "i16", 2, true}, {"dword", "b32", 4},      {"dwordx2", "b64", 8},
                            {"dwordx3", "b96", 12},     {"dwordx4", "b128", 16}};
constexpr Width kStores[] = {{"byte", "b8", 1},      {"byte_d16_hi", "b8_d16_hi", 1, false, 2},
                             {"short", "b16", 2},    {"short_d16_hi", "b16_d16_hi", 2, false, 2},
                             {"dword", "b32", 4},    {"dwordx2", "b64", 8},
                             {"dwordx3", "b96", 12}, {"dwordx4", "b128", 16}};

void load(Wave& wave, const Places& places, int first, const Width& width, const Waits::Ticket& ticket) {
  for (size_t at = 0; std::cmp_less(at, width.bytes); at += 4) {
    Lanes<uint32_t>& to = wave.vector_to_load(first + static_cast<int>(at / 4), ticket);
    for_lanes(wave.exec(), [&](int lane) {
      uint32_t word = 0;
      if (at < places[lane].size()) std::memcpy(&word, &places[lane][at], std::min(width.bytes, 4));
      to[lane] = width.is_signed
                     ? static_cast<uint32_t>(Format{Format::kSigned, 8 * width.bytes}.to_integer(word))
                     : word;
    });
  }
}

void store(Wave& wave, const Places& places, int first, const Width& width) {
  for (size_t at = 0; std::cmp_less(at, width.bytes); at += 4) {
    const Lanes<uint32_t>& from = wave.vector(first + static_cast<int>(at / 4), Unit::memory);
    for_lanes(wave.exec(), [&](int lane) {
      const uint32_t word = from[lane] >> 8 * width.skipped;
      if (at < places[lane].size()) std::memcpy(&places[lane][at], &word, std::min(width.bytes, 4));
    });
  }
}

/// The sum of the operands, each as wide as its registers, and `offset`.
Lanes<uint64_t> sum_of(const Wave& wave, const std::vector<Operand>& terms, int64_t offset) {
  Lanes<uint64_t> sums;
  sums.fill(offset);
  for (const Operand& term : terms) {
    const Lanes<uint64_t> bits = Source{term, {.bits = term.count == 2 ? 64 : 32}}.bits(wave, Unit::memory);
    for (int lane = 0; lane < kLanes; ++lane) sums[lane] += bits[lane];
  }
  return sums;
}

/// They change where data is cached, and nothing that the interpreter sees.
void take_cache_policy(Instruction& instruction) {
  for (const char* policy : {"glc", "slc", "scc", "sc0", "sc1", "nt"}) instruction.take(policy);
}

/// For global, flat and scratch instructions. A flat address must be a global one.
Locator locate_by_address(Instruction& instruction, const std::vector<Operand>& terms, int bytes,
                          bool writes) {
  return [=, offset = instruction.take_number("offset"),
          is_private = instruction.opcode.starts_with("scratch")](Wave& wave) {
    const Lanes<uint64_t> addresses = sum_of(wave, terms, offset);
    Places places;
    for_lanes(wave.exec(), [&](int lane) {
      places[lane] = is_private ? wave.scratch(lane, static_cast<uint32_t>(addresses[lane]), bytes)
                                : wave.memory.access(addresses[lane], bytes, writes);
    });
    return places;
  };
}

/// A raw buffer checks each dword against its size. AMD's manuals disagree on whether the scalar offset
/// counts in that, and say nothing of a dword that is cut in two, so code must depend on neither.
size_t bytes_in_range(uint64_t offset, uint64_t scalar_offset, int bytes, uint64_t size) {
  const auto within = [&](uint64_t start) { return std::min<uint64_t>(bytes, size - std::min(size, start)); };
  const uint64_t kept = within(offset);
  if (kept != within(offset + scalar_offset) || kept % std::min(bytes, 4) != 0)
    throw Fault(fmt::format("it is not defined which of {} bytes at {} + {} a buffer of {} holds", bytes,
                            scalar_offset, offset, size));
  return kept;
}

/// The operands are the lanes' offsets, a descriptor and a scalar offset.
Locator locate_in_buffer(Instruction& instruction, const std::vector<Operand>& terms, int bytes,
                         bool writes) {
  instruction.take("offen");  // The first operand is "off" without it.
  return [=, offset = instruction.take_number("offset")](Wave& wave) {
    constexpr uint64_t kAddsLane = 1 << 23;  // As gfx90a's scratch memory does.
    const int descriptor = terms[1].first;
    const uint64_t base = wave.scalar(descriptor, 2), size = wave.scalar(descriptor + 2);
    const uint64_t shift = Source{terms[2]}.uniform_bits(wave);
    const bool is_private = (wave.scalar(descriptor + 3) & kAddsLane) != 0;
    if (!is_private && base >> 48 != 0) throw Fault("unknown modifier: a buffer with a stride");
    const Lanes<uint64_t> offsets = sum_of(wave, {terms[0]}, offset);
    Places places;
    for_lanes(wave.exec(), [&](int lane) {
      if (is_private) {
        places[lane] = wave.scratch(lane, static_cast<uint32_t>(offsets[lane] + shift / kLanes), bytes);
      } else if (const size_t kept = bytes_in_range(offsets[lane], shift, bytes, size)) {
        places[lane] = wave.memory.access(base + shift + offsets[lane], kept, writes);
      }
    });
    return places;
  };
}

Decoder vector_memory(const Width& width, bool writes) {
  return [&width, writes](Instruction& instruction) -> Action {
    take_cache_policy(instruction);
    const bool in_buffer = instruction.opcode.starts_with("buffer");
    std::vector<Operand> terms = instruction.operands;
    const auto data = terms.begin() + (writes && !in_buffer ? 1 : 0);
    const int first = data->first;
    terms.erase(data);
    return [&width, writes, first,
            locate = (in_buffer ? locate_in_buffer : locate_by_address)(instruction, terms, width.bytes,
                                                                        writes)](Wave& wave) {
      const Waits::Ticket ticket = wave.waits.issue(kVectorMemory);
      writes ? store(wave, locate(wave), first, width) : load(wave, locate(wave), first, width, ticket);
    };
  };
}

struct Atomic {
  const char* name;
  Format::Kind kind;
  Wide (*result)(Wide old, Wide value);
};

constexpr Atomic kAtomics[] = {
    {"add", Format::kUnsigned, [](Wide old, Wide value) { return old + value; }},
    {"sub", Format::kUnsigned, [](Wide old, Wide value) { return old - value; }},
    {"and", Format::kUnsigned, [](Wide old, Wide value) { return old & value; }},
    {"or", Format::kUnsigned, [](Wide old, Wide value) { return old | value; }},
    {"xor", Format::kUnsigned, [](Wide old, Wide value) { return old ^ value; }},
    {"swap", Format::kUnsigned, [](Wide, Wide value) { return value; }},
    {"umin", Format::kUnsigned, [](Wide old, Wide value) { return std::min(old, value); }},
    {"umax", Format::kUnsigned, [](Wide old, Wide value) { return std::max(old, value); }},
    {"smin", Format::kSigned, [](Wide old, Wide value) { return std::min(old, value); }},
    {"smax", Format::kSigned, [](Wide old, Wide value) { return std::max(old, value); }},
};

Action decode_atomic(const Atomic& atomic, Instruction& instruction) {
  const bool returns = instruction.modifiers.contains("glc") || instruction.modifiers.contains("sc0");
  take_cache_policy(instruction);
  const Format format{atomic.kind, instruction.opcode.ends_with("_x2") ? 64 : 32};
  std::vector<Operand> terms(instruction.operands.begin() + returns, instruction.operands.end());
  const Source data{terms[1], format};
  terms.erase(terms.begin() + 1);
  return [=, to = instruction.operands[0],
          locate = locate_by_address(instruction, terms, format.bits / 8, true)](Wave& wave) {
    const Places places = locate(wave);
    const Lanes<uint64_t> values = data.bits(wave, Unit::memory);
    Lanes<uint64_t> before{};
    Places of_before;
    for_lanes(wave.exec(), [&](int lane) {
      std::memcpy(&before[lane], places[lane].data(), places[lane].size());
      of_before[lane] = std::as_writable_bytes(std::span(&before[lane], 1));
      const auto after = static_cast<uint64_t>(
          atomic.result(format.to_integer(before[lane]), format.to_integer(values[lane])));
      std::memcpy(places[lane].data(), &after, places[lane].size());
    });
    const Waits::Ticket ticket = wave.waits.issue(kVectorMemory);
    if (returns) load(wave, of_before, to.first, {.bytes = format.bits / 8}, ticket);
  };
}

Action decode_scalar_load(Instruction& instruction) {
  take_cache_policy(instruction);
  return [to = instruction.operands[0], base = instruction.operands[1], shift = instruction.operands[2],
          offset = instruction.take_number("offset")](Wave& wave) {
    const uint64_t address = wave.scalar(base.first, 2) + offset +
                             (shift.kind == Operand::kScalar ? wave.scalar(shift.first) : shift.integer);
    if (address % 4 != 0) throw Fault("stray access: a scalar load drops the low bits of its address");
    const std::span<std::byte> bytes = wave.memory.access(address, 4 * to.count, false);
    const Waits::Ticket ticket = wave.waits.issue(kScalarMemory);
    for (int i = 0; i < to.count; ++i) {
      uint32_t word = 0;
      std::memcpy(&word, &bytes[4 * i], sizeof word);
      wave.set_scalar(to.first + i, 1, word);
      wave.waits.of_scalar[to.first + i] = ticket;
    }
  };
}

Places locate_in_lds(Wave& wave, const Operand& address, int64_t offset, int bytes, bool writes) {
  Lanes<uint32_t> addresses = wave.vector(address.first, Unit::memory);
  Places places;
  for_lanes(wave.exec(), [&](int lane) {
    addresses[lane] += offset;
    places[lane] = wave.lds.access(wave.number, addresses[lane], bytes, writes);
  });
  if (wave.conflict_cycles != nullptr)
    *wave.conflict_cycles += conflict_cycles(addresses, wave.exec(), bytes, writes);
  return places;
}

/// With a `stride`, it makes two accesses, whose offsets count in so many elements.
Decoder lds_access(const Width& width, bool writes, int stride = 0) {
  return [&width, writes, stride](Instruction& instruction) -> Action {
    const auto scaled = [&](const char* name) {
      return instruction.take_number(name) * stride * width.bytes;
    };
    const std::vector offsets = stride == 0 ? std::vector{instruction.take_number("offset")}
                                            : std::vector{scaled("offset0"), scaled("offset1")};
    return [&width, writes, offsets, operands = instruction.operands](Wave& wave) {
      const Waits::Ticket ticket = wave.waits.of_last_lds_access = wave.waits.issue(kLds);
      std::array<Places, 2> places;
      for (size_t i = 0; i < offsets.size(); ++i)
        places[i] = locate_in_lds(wave, operands[writes ? 0 : 1], offsets[i], width.bytes, writes);
      for (int i = 0; i < std::ssize(offsets); ++i) {
        writes ? store(wave, places[i], operands[1 + i].first, width)
               : load(wave, places[i], operands[0].first + i * width.bytes / 4, width, ticket);
      }
    };
  };
}

void add_width(Opcodes& opcodes, const Width& width, bool writes) {
  opcodes.add(fmt::format("global_{0}_{1} flat_{0}_{1} scratch_{0}_{1} buffer_{0}_{1}",
                          writes ? "store" : "load", width.global_name),
              vector_memory(width, writes));
  const char* verb = writes ? "write" : "read";
  opcodes.add(fmt::format("ds_{}_{}", verb, width.lds_name), lds_access(width, writes));
  if (width.bytes != 4 && width.bytes != 8) return;
  opcodes.add(fmt::format("ds_{}2_{}", verb, width.lds_name), lds_access(width, writes, 1));
  opcodes.add(fmt::format("ds_{}2st64_{}", verb, width.lds_name), lds_access(width, writes, 64));
}

}  // namespace

void add_memory(Opcodes& opcodes) {
  for (const Width& width : kLoads) add_width(opcodes, width, false);
  for (const Width& width : kStores) add_width(opcodes, width, true);
  for (const Atomic& atomic : kAtomics) {
    opcodes.add(
        fmt::format("global_atomic_{0} global_atomic_{0}_x2 flat_atomic_{0} flat_atomic_{0}_x2", atomic.name),
        [&atomic](Instruction& instruction) { return decode_atomic(atomic, instruction); });
  }
  opcodes.add("s_load_dword s_load_dwordx2 s_load_dwordx4 s_load_dwordx8 s_load_dwordx16",
              decode_scalar_load);
  opcodes.add("buffer_wbl2 buffer_inv buffer_invl2 buffer_wbinvl1 buffer_wbinvl1_vol",
              [](Instruction& instruction) {
                take_cache_policy(instruction);
                return [](Wave& wave) { wave.waits.issue(kVectorMemory); };
              });
}

}  // namespace gemmsmith::cdna
