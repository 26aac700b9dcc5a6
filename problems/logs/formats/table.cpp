// Tables with a problem in each row: the results of the bench programs, rocblas-gemm-tune's overrides,
// clBLAS's performance data, plain CSV, and the TableFormats.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/formats/table_header.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

constexpr const char* kOpenQuote = "a quote is never closed";

char separator_of_numbers(std::string_view line) {
  if (contains(line, ";")) return ';';
  if (contains(trim(line), "\t")) return '\t';
  return contains(line, ",") ? ',' : ' ';
}

/// How many cells the line has, if they are three or more whole numbers; else 0.
size_t count_numbers(std::string_view line) {
  const Cells cells = split_cells(line, separator_of_numbers(line));
  const bool all =
      std::ranges::all_of(cells, [](const auto& cell) { return whole_number(cell).has_value(); });
  return all && cells.size() >= 3 ? cells.size() : 0;
}

/// Whether the file is a bare table of numbers, rather than a log in which a program prints some.
bool is_bare_table(std::string_view head) {
  constexpr size_t kSampleBytes = 4096;
  int balance = 0;
  for (const auto line : split(head.substr(0, kSampleBytes), '\n')) {
    if (key_of(line).empty() || line.starts_with('#')) continue;
    if (contains_any(line, {"blas-", "blaslt-", "blas_"})) return false;
    balance += count_numbers(line) > 0 ? 1 : -1;
  }
  return balance >= 0;
}

/// rocblas-gemm-tune's two tables may share a file and a header, and are told apart by their width.
std::optional<TableHeader> gemm_tune_header(std::string_view line) {
  if (!contains(line, "_r") && !contains(line, "_c")) return {};
  const Cells cells = split_cells(line, first_separator(line));
  if ((cells.size() != 15 && cells.size() != 18) || cells[0].size() != 1 || cells[1].size() != 1) return {};
  if (const auto& type = cells[cells.size() - 2]; !type.ends_with("_r") && !type.ends_with("_c")) return {};
  auto header = TableHeader::of_names(fmt::format(
      "transA,transB,M,N,batch_count,K,alpha,beta,lda,ldb,ldc,{}input_type,output_type,compute_type,-",
      cells.size() == 18 ? "stride_a,stride_b,stride_c," : ""));
  header.separator = first_separator(line);
  return header;
}

class TableReader : public BlockReader {
 public:
  TableReader(std::string_view head, const Options& options) : is_bare_(is_bare_table(head)) {
    if (!options.columns.empty()) told_ = TableHeader::of_names(options.columns);
  }

  [[nodiscard]] bool owns(std::string_view line) const override {
    return !open_row_.empty() || (header_ && header_->fits(header_->cells_of(line)));
  }

  bool read(std::string_view line, int64_t number, Collector& collector) override {
    if (!open_row_.empty()) return continue_row(line, collector);
    const bool follows_header = std::exchange(after_header_, false);
    const Cells cells = header_ ? header_->cells_of(line) : Cells();
    if (header_ && header_->fits(cells) && !cells.open_quote)
      return header_->is_row(cells) && add(*header_, cells, number, collector);
    if (auto header = TableHeader::parse(line, collector.source())) {
      header_ = std::move(header);
      after_header_ = true;
      return false;
    }
    if (const auto header = gemm_tune_header(line))
      return add(*header, split_cells(line, header->separator), number, collector);
    remember_device(line);
    if (!header_) return read_unnamed(line, number, collector);
    if (header_->is_result()) {
      // A bench program prints rows right under their header, and other output anywhere.
      after_header_ = follows_header && cells.size() < 2;
      return follows_header && cells.size() > 2 && add(*header_, cells, number, collector);
    }
    if (!cells.open_quote) return header_->is_row(cells) && add(*header_, cells, number, collector);
    open_row_ = line;
    open_row_line_ = number;
    return true;
  }

  void finish(Collector& collector) override {
    if (!std::exchange(open_row_, {}).empty()) collector.reject(open_row_line_, BadRecord(kOpenQuote));
    header_.reset();
  }

 private:
  bool add(const TableHeader& header, const Cells& cells, int64_t number, Collector& collector) const {
    collector.add(header.read(cells, device_), number);
    return true;
  }

  /// A quoted cell may hold line ends.
  bool continue_row(std::string_view line, Collector& collector) {
    constexpr size_t kLongestRow = 16384;
    const Cells cells = split_cells(open_row_.append(" ").append(line), header_->separator);
    if (cells.open_quote && open_row_.size() < kLongestRow) return true;
    open_row_.clear();
    if (cells.open_quote) collector.reject(open_row_line_, BadRecord(kOpenQuote));
    return !cells.open_quote && header_->is_row(cells) && add(*header_, cells, open_row_line_, collector);
  }

  bool read_unnamed(std::string_view line, int64_t number, Collector& collector) {
    if (!told_ && is_bare_ && count_numbers(line) > 0) {
      if (count_numbers(line) > 3) {
        collector.fail(number,
                       fmt::format("the table has {} columns and no header, so their order is ambiguous; "
                                   "name them, as in --columns m,n,batch,k",
                                   count_numbers(line)));
      }
      told_ = TableHeader::of_names("m,n,k");
      collector.note(Note::Kind::warning, "the table has no header, so its columns are taken as m,n,k",
                     number);
    }
    if (!told_) return false;
    told_->separator = separator_of_numbers(line);
    const Cells cells = split_cells(line, told_->separator);
    return (told_->separator == ' ' ? told_->fits(cells) : told_->is_row(cells)) &&
           add(*told_, cells, number, collector);
  }

  /// From a banner such as "Device ID 0 : AMD Instinct MI250X gfx90a:sramecc+:xnack-".
  void remember_device(std::string_view line) {
    constexpr std::string_view kBanner = "Device ID 0 :";
    const size_t start = line.find(kBanner);
    if (start == line.npos) return;
    const std::string_view name = line.substr(start + kBanner.size());
    device_ = trim(name.substr(0, name.find(':')), " -\t,;\"");
  }

  std::optional<TableHeader> header_, told_;
  bool is_bare_;
  bool after_header_ = false;
  std::string device_, open_row_;
  int64_t open_row_line_ = 0;
};

}  // namespace

std::unique_ptr<BlockReader> table_reader(std::string_view head, const Options& options) {
  return std::make_unique<TableReader>(head, options);
}

}  // namespace gemmsmith::logs
