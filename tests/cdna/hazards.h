// The matrix unit has no interlocks: code must leave enough wait states, which are other instructions or
// s_nops, between an MFMA and the next use of its registers. The counts are those of LLVM's hazard
// recognizer.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/cdna/listing.h"

namespace gemmsmith::cdna {

/// What touches a register.
enum class Unit : uint8_t { alu, memory, matrix };

/// The wait states that one kind of MFMA needs before...
struct MatrixLatency {
  int read = 0;                ///< the ALU, or an MFMA as a factor, reads its result;
  int stored = 0;              ///< a memory instruction does;
  int overwritten = 0;         ///< either overwrites it;
  int overlapped = 0;          ///< an MFMA adds to registers that overlap it, but are not the same;
  int addend_overwritten = 0;  ///< its own addend is overwritten.
};

/// For an MFMA on factors of `type`, as its opcode names it, that makes so many passes of four cycles on CDNA
/// 3 or 4.
MatrixLatency latency_of(const std::string& arch, std::string_view type, int passes);

/// Each check throws Fault.
class Hazards {
 public:
  void pass(int wait_states) { now_ += wait_states; }
  void read(int vector, Unit unit) const;
  void write(int vector, Unit unit);
  /// Notes d = a b + c, whose factors have been `read`.
  void multiply(const MatrixLatency& latency, const Operand& d, const Operand& c);

 private:
  /// The times after which each use of a register is safe.
  struct Safe {
    int64_t to_read = 0, to_store = 0, to_write = 0, to_overlap = 0, to_multiply = 0;
    int first_of_result = -1;
  };

  void require(int64_t safe, int vector, const char* after) const;

  int64_t now_ = 1;
  std::array<Safe, kVectorRegisters> safe_;
};

/// Such as "v7" or "a12".
std::string vector_name(int vector);

}  // namespace gemmsmith::cdna
