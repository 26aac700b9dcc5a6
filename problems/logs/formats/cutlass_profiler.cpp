// The CSV of cutlass_profiler, which has a row for each kernel that it tried. An operand is "TYPE:LAYOUT".
#include <fmt/core.h>

#include "base/text.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kConventions{.name = "CUTLASS profiler", .plain_by_rule = true};

bool recognises(const Row& header, std::string_view /*path*/) {
  return !header("operationkind").empty() && !header("operation").empty();
}

std::string function_of(const Row& row, Record& record) {
  std::string kind = lower(row("operationkind"));
  const bool is_hermitian = lower(row("blasmode")) == "hermitian";
  if (kind == "symm" && is_hermitian) return "hemm";
  if (kind == "rank_k") return is_hermitian ? "herk" : "syrk";
  if (kind == "rank_2k") return is_hermitian ? "her2k" : "syr2k";
  const std::string variant = kind + lower(row("gemmkind"));
  if (contains(variant, "sparse") || contains(variant, "spgemm")) record.remarks.skip(kSparse);
  if (contains(variant, "grouped")) record.remarks.skip(kGroupedProducts);
  if (contains(variant, "block")) record.remarks.skip(kOtherScales, kind);
  if (contains(variant, "planar")) record.remarks.skip(kOtherLayouts, "planar complex");
  return contains(kind, "gemm") ? "gemm" : kind;
}

/// Returns whether the operand is row-major.
bool read_operand(std::string_view cell, Field type, Record& record) {
  const std::string text = lower(cell);
  const auto parts = split(text, ':');
  if (parts[0] != "void") record.set(type, parts[0]);
  if (parts.size() > 1 && !is_among(parts[1], "row column")) record.remarks.skip(kOtherLayouts, parts[1]);
  return parts.back() == "row";
}

/// Only the kernel's name tells of conjugates, as in "_hn_align1": c is column-major and h row-major.
void read_transpose(bool transposed, char letter, Field field, Record& record) {
  const bool is_conjugate = letter == 'c' || letter == 'h';
  if (is_conjugate && !transposed) record.remarks.skip(kOtherLayouts, "a conjugate that is not transposed");
  record.set(field, !transposed ? "N" : is_conjugate ? "C" : "T");
}

void complete(const Row& row, std::string_view /*path*/, Record& record) {
  const std::string function = function_of(row, record), kernel = lower(row("operation"));
  record.set(Field::function, function);
  const bool a = read_operand(row("a"), Field::a_type, record),
             b = read_operand(row("b"), Field::b_type, record);
  const bool c = read_operand(row("c"), Field::c_type, record),
             d = read_operand(row("d"), Field::d_type, record);
  const bool by_rows = record.has(Field::d_type) ? d : c;
  if (by_rows) record.set(Field::order, "row");
  if (record.has(Field::side) && (a || b || by_rows))
    record.remarks.skip(kOtherLayouts, "row-major " + function);
  const size_t align = kernel.find("_align");
  std::string letters = "nn";
  if (record.text(Field::a_type).starts_with('c') && function == "gemm" && align != kernel.npos && align > 2)
    letters = kernel.substr(align - 2, 2);
  if (function.starts_with("her") && a != by_rows) letters = "hh";
  read_transpose(a != by_rows, letters[0], Field::trans_a, record);
  if (function == "gemm") read_transpose(b != by_rows, letters[1], Field::trans_b, record);
  if (contains(kernel, "tf32")) record.set(Field::math_mode, "tf32");
  if (contains(kernel, "f16gemm") && record.text(Field::a_type) == "f32")
    record.set(Field::a_compute_type, "f16");
  if (contains(kernel, "fastaccum")) record.set(Field::fast_accum, "true");
  if (lower(row("gemmkind")) == "array") record.set(Field::batch_kind, "pointers");
  for (RecordedSpeed& speed : record.recorded)
    speed.label = printable(fmt::format("{} profiler", row("provider")));
}

}  // namespace

const TableFormat kCutlassProfiler = {
    &kConventions, "provider operationkind operation gemmkind blasmode a b c d", recognises, complete};

}  // namespace gemmsmith::logs
