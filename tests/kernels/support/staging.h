// An example in a device's memory.
#pragma once

#include <span>

#include "runtime/launcher.h"
#include "tests/kernels/support/example.h"

namespace gemmsmith::test {

/// How a caller passes its operands.
struct Passing {
  bool in_place = false;  ///< C is D, whose layouts must agree.
  bool scalars_on_device = false;
  int misalignment = 0;  ///< Elements by which each operand is off a round address.
};

/// Each input and the workspace ends where its allocation does, so that a memory checker sees overruns.
class Staging {
 public:
  /// The workspace is full of 0xFF.
  Staging(Device& device, const Example& example, size_t workspace_bytes, Passing passing = {});

  /// On a stream of its own.
  [[nodiscard]] const Call& call() const { return call_; }
  /// All the memory that the call uses.
  [[nodiscard]] const std::vector<std::span<std::byte>>& buffers() const { return spans_; }
  /// Puts D back as it began.
  void reset();
  /// Waits for the stream. Throws Error if D's guard bytes or padding have changed.
  [[nodiscard]] Matrices result() const;

 private:
  std::byte* allocate(size_t bytes);
  std::byte* upload(const void* data, size_t bytes, size_t margin);
  /// What the call takes for matrices that lie at `first`.
  void* argument(const Matrices& matrices, std::byte* first);
  const void* input(const Matrices& matrices);
  ScalarArg scalar(Number value, bool real);

  Device& device_;
  Problem problem_;
  Passing passing_;
  OwnedStream stream_;
  std::vector<Buffer> buffers_;
  std::vector<std::span<std::byte>> spans_;
  Matrices initial_d_;
  std::byte* d_ = nullptr;
  Call call_;
};

/// Stages the example, runs it once and returns D.
Matrices run(Device& device, const Example& example, const Launcher& launcher, Passing passing = {});

}  // namespace gemmsmith::test
