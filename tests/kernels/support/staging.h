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
  /// Puts the outputs back as they began.
  void reset();
  /// Waits for the stream. Throws Error if the call wrote in guard bytes, padding or columns of no group.
  [[nodiscard]] Matrices result() const { return fetch(d_); }
  /// The same for the second output.
  [[nodiscard]] Matrices aux() const { return fetch(aux_); }

 private:
  struct Output {
    const char* name;
    Matrices initial;
    std::byte* first = nullptr;
  };

  /// Puts it between guard bytes, and returns what the call takes for it.
  void* place(Output& output);
  [[nodiscard]] Matrices fetch(const Output& output) const;
  /// Values that are never passed as an array of pointers.
  const void* list(const Matrices& values);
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
  int64_t columns_;  ///< That the call may write.
  Output d_, aux_;
  Call call_;
};

/// Compares both outputs with the reference, once the call has run. Empty if nothing is wrong.
std::string what_is_wrong(const Example& example, const Staging& staging);

/// Stages the example, runs it once and returns D.
Matrices run(Device& device, const Example& example, const Launcher& launcher, Passing passing = {});

}  // namespace gemmsmith::test
