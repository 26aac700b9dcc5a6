// cuBLAS's own log: a line that names the function, a line for each argument, then the time and
// the state of the handle.
#include <utility>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/functions.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kCublas{.name = "cuBLAS log", .layer = {"cuBLAS", 1}};

/// The function in "I! cuBLAS (v13.1.0) function cublasStatus_t cublasSgemm_v2(...) called:".
std::string_view function_in(std::string_view line) {
  const size_t opening = line.find("I! cuBLAS");
  const size_t start = line.find(" function ", opening);
  if (start == line.npos) return {};
  const std::string_view declaration = line.substr(start, line.find('(', start) - start);
  return declaration.substr(declaration.rfind(' ') + 1);
}

class CublasLogReader : public BlockReader {
 public:
  bool read(std::string_view line, int64_t number, Collector& collector) override {
    if (const auto function = function_in(line); !function.empty()) {
      close(collector);
      record_.emplace(kCublas).set(Field::function, function);
      first_line_ = number;
      has_all_arguments_ = false;
      return true;
    }
    const size_t mark = line.find("i!");
    if (first_line_ == 0 || mark == line.npos) return false;
    const std::string_view text = trim(line.substr(mark + 2));
    has_all_arguments_ = has_all_arguments_ || text.starts_with("Time:");
    if (record_) read_argument(text);
    return true;
  }

  void finish(Collector& collector) override {
    if (record_ && !has_all_arguments_) collector.set_unfinished_line(first_line_);
    close(collector);
  }

 private:
  void read_argument(std::string_view text) {
    constexpr std::string_view kMathMode = "MathMode=";
    if (const size_t mode = text.find(kMathMode); mode != text.npos)
      return record_->set(Field::math_mode, text.substr(mode + kMathMode.size()));
    const size_t value = text.find("val=");
    if (value == text.npos || contains(text, "POINTER")) return;  // Alpha and beta appear as addresses only.
    record_->set_named(text.substr(0, text.find(':')), text.substr(value + 4));
  }

  void close(Collector& collector) {
    if (!record_) return;
    Record record = *std::exchange(record_, std::nullopt);
    if (const auto function = function_named(record.text(Field::function));
        function && function->other == nullptr) {
      // These are the last of the arguments that matter.
      const Field last_ld = info_of(function->op).in_place ? Field::ldb : Field::ldc;
      const Field last = function->batching ? Field::batch : last_ld;
      if (!record.has(last))
        return collector.reject(first_line_, BadRecord(record.name(last) + " is missing"));
    }
    collector.add(std::move(record), first_line_);
  }

  std::optional<Record> record_;
  int64_t first_line_ = 0;
  bool has_all_arguments_ = false;
};

}  // namespace

std::unique_ptr<BlockReader> cublas_log_reader(std::string_view /*head*/, const Options& /*options*/) {
  return std::make_unique<CublasLogReader>();
}

}  // namespace gemmsmith::logs
