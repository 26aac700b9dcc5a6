#include "tuner/measure/instruments.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "codegen/generator.h"
#include "tuner/measure/views.h"

namespace gemmsmith {

const std::map<std::string_view, std::string_view>& workbench_files();

namespace measure {

KernelPtr kernel_from(std::string_view file, const Architecture& arch, int threads,
                      const std::string& macros) {
  const std::string name(file.substr(0, file.find('.')));
  Kernel kernel{.info = {.name = name, .abi = kKernelAbi, .threads = arch.is_gpu() ? threads : 1},
                .arch = arch.name};
  kernel.source = assemble_source("#define KERNEL_NAME " + name + "\n" + macros,
                                  "tuner/measure/kernels/" + std::string(file), arch, workbench_files());
  return std::make_shared<const Kernel>(std::move(kernel));
}

Instruments::Instruments(std::shared_ptr<Device> device, Compiler& compiler)
    : device_(std::move(device)),
      compiler_(compiler),
      stream_(device_->create_stream()),
      module_(load("workbench.hip")),
      found_(device_->allocate(sizeof(long long))) {}

std::shared_ptr<Module> Instruments::load(std::string_view file) {
  return device_->load(*compiler_.compile(kernel_from(file, architecture(device_->info().arch))));
}

void Instruments::prepare_to_recompute() {
  if (!recomputer_) recomputer_ = load("recompute.hip");
}

// Neighbouring GPU threads take neighbouring addresses; a host thread takes them one after the other.
Walk Instruments::walk(int64_t members, int64_t rows, int64_t columns, bool rows_are_contiguous) const {
  const int64_t lanes = on_gpu() && rows_are_contiguous ? std::clamp<int64_t>(columns / 8, 1, 32) : 1;
  const int64_t run = on_gpu() ? 32 : rows_are_contiguous ? 512 : 8;
  return {rows, columns, members, lanes, run, ceil_div(columns, lanes * run)};
}

void Instruments::launch(Task task) const {
  const Walk& walk = task.walk;
  const int64_t threads = walk.lanes * walk.rows * walk.stretches * walk.members;
  if (threads == 0) return;
  KernelArgs args{};
  static_assert(sizeof task <= offsetof(KernelArgs, gate), "the fields that a device may read stay zero");
  std::memcpy(&args, static_cast<void*>(&task), sizeof task);
  const Module& kernel = task.action == Task::Action::recompute ? *recomputer_ : *module_;
  kernel.launch({.blocks = static_cast<unsigned>(ceil_div(threads, Task::kThreads))}, {args}, stream());
}

void Instruments::fill(View view, Fill fill) const {
  const int64_t members = distinct_members(view);
  if (fill.pattern == Pattern::softmax) {
    const Walk whole_rows{view.rows, view.columns, members, 1, view.columns, 1};
    return launch({.action = Task::Action::fill, .walk = whole_rows, .view = view, .fill = fill});
  }
  fill.cancelling.k_is_row = view.row_step == 1;
  if (fill.cancelling.k_is_row) view = transposed(view);
  launch({.action = Task::Action::fill,
          .walk = walk(members, view.rows, view.columns, true),
          .view = view,
          .fill = fill});
}

void Instruments::weigh(const View& view, const Weigh& weigh) const {
  launch({.action = Task::Action::weigh,
          .walk = walk(view.members, view.rows, view.columns, view.column_step == 1),
          .view = view,
          .weigh = weigh});
}

void Instruments::gather(const View& view, const Gather& gather, int64_t members, int64_t rows,
                         int64_t columns) const {
  launch({.action = Task::Action::gather,
          .walk = walk(members, rows, columns, true),
          .view = view,
          .gather = gather});
}

Task Instruments::scan_of(uint8_t value, const void* first, size_t bytes) const {
  const Scan scan{static_cast<const unsigned long long*>(first), value * 0x0101010101010101ULL,
                  reinterpret_cast<long long*>(found_.get())};
  return {.action = Task::Action::scan, .walk = walk(1, 1, bytes / sizeof scan.expected, true), .scan = scan};
}

void Instruments::read_zeros(const void* first, size_t bytes) const { launch(scan_of(0, first, bytes)); }

std::optional<int64_t> Instruments::found_by(const Task& search) const {
  device_->fill(found_.get(), 0xFF, sizeof(long long), stream());
  launch(search);
  const long long found = download<long long>(found_.get(), 1).front();
  if (found < 0) return std::nullopt;
  return found;
}

std::optional<size_t> Instruments::find_other_than(uint8_t value, const void* first, size_t bytes) const {
  const std::optional<int64_t> word = found_by(scan_of(value, first, bytes));
  if (!word) return std::nullopt;
  return *word * sizeof(Scan::expected);
}

std::optional<int64_t> Instruments::recompute(const Recomputation& how,
                                              const Recomputation* on_device) const {
  return found_by({.action = Task::Action::recompute,
                   .walk = walk(how.result.members, how.result.columns, how.result.rows, true),
                   .recompute = {on_device, reinterpret_cast<long long*>(found_.get())}});
}

bool GrowingBuffer::reserve(const Instruments& instruments, size_t bytes) {
  if (buffer_ != nullptr && bytes <= capacity_) return false;
  constexpr size_t kLeast = 4096;
  constexpr size_t kMostSpare = size_t{256} << 20U;
  instruments.device().synchronize(instruments.stream());
  buffer_.reset();
  capacity_ = kLeast + bytes + std::min(bytes / 2, kMostSpare);
  buffer_ = instruments.device().allocate(capacity_);
  return true;
}

}  // namespace measure
}  // namespace gemmsmith
