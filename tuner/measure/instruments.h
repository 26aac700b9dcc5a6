// The kernel that fills and inspects operands, and the stream on which all measuring happens.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "codegen/compiler.h"
#include "runtime/device.h"
#include "tuner/measure/kernels/task.h"

namespace gemmsmith::measure {

/// A kernel from one of the files in tuner/measure/kernels, with its source and not compiled.
KernelPtr kernel_from(std::string_view file, const Architecture& arch, int threads = Task::kThreads,
                      const std::string& macros = "");

/// Members that return nothing only queue their work.
class Instruments {
 public:
  /// The compiler must outlive it.
  Instruments(std::shared_ptr<Device> device, Compiler& compiler);

  /// Compiles and loads what `recompute` needs, once.
  void prepare_to_recompute();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Stream stream() const { return stream_.get(); }
  [[nodiscard]] bool on_gpu() const { return device_->info().platform != Platform::cpu; }

  /// Writes the stored elements only. K runs along the view's rows, from column to column.
  void fill(View view, Fill fill) const;
  /// Adds up each row, weighted, modulo 2^32.
  void weigh(const View& view, const Weigh& weigh) const;
  /// The sizes are those of the lists.
  void gather(const View& view, const Gather& gather, int64_t members, int64_t rows, int64_t columns) const;
  /// What Recompute::found gets, if anything. `on_device` is a copy of `how`.
  [[nodiscard]] std::optional<int64_t> recompute(const Recomputation& how,
                                                 const Recomputation* on_device) const;
  /// Reads whole 8-byte words of zeros, which leaves nothing else in the caches.
  void read_zeros(const void* first, size_t bytes) const;
  /// The offset of some 8-byte word that holds another byte than `value`.
  [[nodiscard]] std::optional<size_t> find_other_than(uint8_t value, const void* first, size_t bytes) const;

  template <class T>
  [[nodiscard]] std::vector<T> download(const void* first, size_t count) const {
    std::vector<T> values(count);
    device_->copy(values.data(), first, count * sizeof(T), stream());
    return values;
  }

 private:
  std::shared_ptr<Module> load(std::string_view file);
  [[nodiscard]] Walk walk(int64_t members, int64_t rows, int64_t columns, bool rows_are_contiguous) const;
  [[nodiscard]] Task scan_of(uint8_t value, const void* first, size_t bytes) const;
  void launch(Task task) const;
  /// Clears `found_`, and returns what `search` leaves there.
  [[nodiscard]] std::optional<int64_t> found_by(const Task& search) const;

  std::shared_ptr<Device> device_;
  Compiler& compiler_;
  OwnedStream stream_;
  std::shared_ptr<Module> module_, recomputer_;
  Buffer found_;
};

/// Device memory that only grows, so that a run of problems allocates rarely.
class GrowingBuffer {
 public:
  /// Returns whether it grew, and so lost its contents. Throws OutOfMemory.
  bool reserve(const Instruments& instruments, size_t bytes);
  [[nodiscard]] std::byte* data() const { return buffer_.get(); }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

  template <class T>
  const T* upload(const Instruments& instruments, const std::vector<T>& values) {
    const size_t bytes = values.size() * sizeof(T);
    reserve(instruments, bytes);
    instruments.device().copy(data(), static_cast<const void*>(values.data()), bytes, instruments.stream());
    return as<T>();
  }

 private:
  Buffer buffer_;
  size_t capacity_ = 0;
};

}  // namespace gemmsmith::measure
