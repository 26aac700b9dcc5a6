// Runs a call on known data between guard bytes, and judges what it wrote.
#pragma once

#include "tuner/measure/equation.h"
#include "tuner/measure/instruments.h"
#include "tuner/measure/test_data.h"

namespace gemmsmith::measure {

class Checker {
 public:
  explicit Checker(const Instruments& instruments) : instruments_(instruments) {}

  /// Of the operands that `set_problem` allocates.
  static size_t bytes_for(const Problem& problem);
  void set_problem(const Problem& problem, size_t workspace_bytes);
  [[nodiscard]] void* workspace() const { return workspace_.data(); }

  /// What is wrong; empty if nothing is. D is apart from C, unless C is only poison.
  std::string on_integers(const Runner& runner, const Leeway& leeway);
  /// D starts as a copy of the C or B that it may overwrite, and is that matrix if their layouts allow.
  Verdict on_random_data(const Runner& runner, const Leeway& leeway, Distribution distribution);

 private:
  struct Pass {
    bool in_place;
    bool over_b;       ///< For a triangular product.
    uint8_t around_d;  ///< The byte in and around the outputs, but not in a D that is read.
  };

  /// Returns what the operands must now satisfy.
  std::vector<Equation> run(const Runner& runner, const TestData& data, Pass pass);
  /// Where the call wrote outside its outputs and the workspace; empty if nowhere. It erases the outputs.
  std::string stray_write(uint8_t around_d, const GroupEnds& ends);
  std::string stray_write_near(Slot output, uint8_t around_d, const GroupEnds& ends);

  const Instruments& instruments_;
  Problem problem_;
  size_t workspace_bytes_ = 0;
  PerSlot<GrowingBuffer> buffers_;
  PerSlot<View> views_;
  GrowingBuffer workspace_, arrays_, group_ends_, redone_, indices_, scratch_;
};

}  // namespace gemmsmith::measure
