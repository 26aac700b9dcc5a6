#include "tuner/measure/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gemmsmith::measure {
namespace {

constexpr int64_t kAlignment = 1024;
constexpr std::array kMatrices = {kA, kB, kC, kD};

Storage storage_in(const Problem& problem, Slot slot) {
  if (slot == kBias) return {problem.out_type, problem.bias ? problem.m : 0, problem.n, 0, 0};
  Storage storage = storage_of(problem, static_cast<Operand>(slot));
  if (problem.batch_kind == BatchKind::pointers) {
    storage.stride = round_up(storage.span(1), kAlignment / size_of(storage.type));
  }
  return storage;
}

View::Rest rest_of(Form form, Slot slot) {
  if (form != Form::hermitian) return form == Form::triangular ? View::Rest::zero : View::Rest::mirror;
  return slot == kD ? View::Rest::conjugate_mirror_of_result : View::Rest::conjugate_mirror;
}

std::vector<Product> rank_update_of(const OpInfo& op, const PerSlot<View>& views,
                                    std::complex<double> alpha) {
  const auto adjoint = [&op](View view) {
    view.conjugated = view.conjugated != op.is_hermitian();
    return transposed(view);
  };
  if (!op.has_b) return {{alpha, views[kA], adjoint(views[kA])}};
  return {{alpha, views[kA], adjoint(views[kB])},
          {op.is_hermitian() ? std::conj(alpha) : alpha, views[kB], adjoint(views[kA])}};
}

Format format_of(Type type) {
  switch (real_of(type)) {
    case Type::f16:
      return Format::f16;
    case Type::bf16:
      return Format::bf16;
    case Type::f32:
      return Format::f32;
    case Type::f64:
      return Format::f64;
    default:
      throw Error(fmt::format("the workbench cannot fill or check {} operands", name_of(type)));
  }
}

}  // namespace

Type type_in(const Problem& problem, Slot slot) { return storage_in(problem, slot).type; }

size_t bytes_in(const Problem& problem, Slot slot) {
  const Storage storage = storage_in(problem, slot);
  return round_up(storage.span(problem.batch) * size_of(storage.type), kAlignment);
}

View flat_view(Type type, std::byte* first, int64_t count) {
  return {.data = reinterpret_cast<char*>(first),
          .rows = 1,
          .columns = count,
          .members = 1,
          .column_step = 1,
          .format = format_of(type),
          .complex = is_complex(type)};
}

View view_of(const Problem& problem, Slot slot, std::byte* first) {
  const Storage storage = storage_in(problem, slot);
  View view = flat_view(storage.type, first, storage.columns);
  view.rows = storage.rows;
  view.members = problem.batch;
  view.row_step = 1;
  view.column_step = storage.ld;
  view.member_step = storage.stride;
  if (problem.batch_kind == BatchKind::pointers && problem.batch > 0) {
    view.data += (problem.batch - 1) * storage.stride * size_of(storage.type);
    view.member_step = -storage.stride;
  }
  const OpInfo& op = info_of(problem.op);
  const Form form = slot == kA ? op.a : slot == kC || slot == kD ? op.c : Form::general;
  if (form != Form::general) {
    view.stored = problem.uplo == Uplo::upper ? View::Stored::upper : View::Stored::lower;
    view.rest = rest_of(form, slot);
    view.unit_diagonal = problem.diag == Diag::unit;
  }
  const Trans trans_b = op.is_rank_2k() ? problem.trans_a : problem.trans_b;
  const Trans trans = slot == kA ? problem.trans_a : slot == kB ? trans_b : Trans::none;
  view.conjugated = trans == Trans::conjugate;
  return trans == Trans::none ? view : transposed(view);
}

View transposed(View view) {
  std::swap(view.rows, view.columns);
  std::swap(view.row_step, view.column_step);
  if (view.stored != View::Stored::whole) {
    view.stored = view.stored == View::Stored::upper ? View::Stored::lower : View::Stored::upper;
  }
  return view;
}

int64_t distinct_members(const View& view) {
  return view.member_step == 0 ? std::min(view.members, 1LL) : view.members;
}

bool can_work_in_place(const Problem& problem) {
  return problem.ldc == problem.ldd && problem.stride_c == problem.stride_d;
}

void append_member_pointers(const Problem& problem, const PerSlot<View>& views,
                            std::vector<void*>& pointers) {
  if (problem.batch_kind != BatchKind::pointers) return;
  for (const Slot slot : kMatrices) {
    const int64_t step = views[slot].member_step * size_of(type_in(problem, slot));
    for (int64_t i = 0; i < problem.batch; ++i) pointers.push_back(views[slot].data + i * step);
  }
}

Call call_on(const Problem& problem, const PerSlot<View>& views, void* const* arrays) {
  const auto pointer = [&](Slot slot) -> void* {
    if (problem.batch_kind == BatchKind::strided) return views[slot].data;
    const bool is_d = slot == original_of_d(problem) && views[slot].data == views[kD].data;
    return static_cast<void*>(const_cast<void**>(arrays + (is_d ? kD : slot) * problem.batch));
  };
  const bool solve = is_solve(problem);
  return {.a = pointer(kA),
          .b = pointer(solve ? kD : kB),
          .c = pointer(solve ? kD : kC),
          .d = pointer(kD),
          .bias = problem.bias ? views[kBias].data : nullptr};
}

Equation equation_of(const Problem& problem, const PerSlot<View>& views, std::complex<double> alpha,
                     std::complex<double> beta) {
  View left = views[kA], right = views[is_solve(problem) ? kD : kB];
  if (problem.side == Side::right) std::swap(left, right);
  if (is_solve(problem)) return {{alpha, views[kB]}, {{1, left, right}}, {}, problem.out_type};
  Equation equation{{1, views[kD]}, {{alpha, left, right}}, {}, problem.out_type};
  if (const OpInfo& op = info_of(problem.op); op.c != Form::general)
    equation.products = rank_update_of(op, views, alpha);
  if (beta != 0.0) equation.addends.push_back({beta, views[kC]});
  if (problem.bias) equation.addends.push_back({1, views[kBias]});
  return equation;
}

Equation transposed(Equation equation) {
  equation.result.view = transposed(equation.result.view);
  for (Product& product : equation.products)
    product.left = transposed(std::exchange(product.right, transposed(product.left)));
  for (Term& term : equation.addends) term.view = transposed(term.view);
  return equation;
}

}  // namespace gemmsmith::measure
