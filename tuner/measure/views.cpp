#include "tuner/measure/views.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gemmsmith::measure {
namespace {

constexpr int64_t kAlignment = 1024;

Format format_of(Type type) {
  // clang-format off
  switch (type) {
    case Type::f16:                 return Format::f16;
    case Type::bf16:                return Format::bf16;
    case Type::f32: case Type::c32: return Format::f32;
    case Type::f64: case Type::c64: return Format::f64;
    case Type::f8e4m3:              return Format::e4m3;
    case Type::f8e5m2:              return Format::e5m2;
    case Type::f8e4m3fnuz:          return Format::e4m3fnuz;
    case Type::f8e5m2fnuz:          return Format::e5m2fnuz;
    case Type::i8:                  return Format::i8;
    case Type::i32:                 return Format::i32;
  }
  // clang-format on
  return {};
}

int64_t members_in(const Problem& problem, Slot slot) {
  const bool of_each_group = slot == kA || slot == kBias || slot == kScaleA;
  return problem.groups != 0 && of_each_group ? problem.groups : problem.batch;
}

Storage storage_in(const Problem& problem, Slot slot) {
  // The members of a batch share a bias and scales.
  const auto vectors = [&](Type type, int64_t size, int64_t columns) {
    return Storage{type, is_passed(problem, slot) ? size : 0, columns, 0, problem.groups != 0 ? size : 0};
  };
  if (slot == kBias) return vectors(problem.out_type, problem.m, problem.n);
  if (slot >= kScaleA)
    return vectors(Type::f32, count_of_scales(problem, slot == kScaleA ? Operand::a : Operand::b), 1);
  Storage storage = storage_of(problem, slot == kAux ? Operand::d : static_cast<Operand>(slot));
  if (slot == kAux) {
    const int factor = problem.activation == Activation::swiglu ? 2 : 1;
    storage = {storage.type, problem.aux ? problem.m : 0, problem.n, factor * storage.ld,
               factor * storage.stride};
  }
  if (problem.batch_kind == BatchKind::pointers) {
    storage.stride = round_up(storage.span(1), kAlignment / size_of(storage.type));
  }
  return storage;
}

/// For a matrix whose rows are `lines`, and whose columns run along K.
Scales scales_of(Scale kind, const View& values, int64_t lines, int64_t k) {
  constexpr int kChunkShift = std::countr_zero<unsigned>(kScaleChunk);
  if (kind == Scale::none) return {};
  Scales scales{.data = reinterpret_cast<const float*>(values.data), .member_step = values.member_step};
  if (kind == Scale::vector || kind == Scale::vector128) scales.row_step = 1;
  if (changes_along_k(kind)) scales.column_shift = kChunkShift;
  if (kind == Scale::vector128) scales.column_step = lines;
  if (kind == Scale::block128) {
    scales.row_shift = kChunkShift;
    scales.row_step = round_up(ceil_div(k, kScaleChunk), 4);
    scales.column_step = 1;
  }
  return scales;
}

int64_t bytes_of_element(const View& view) {
  const auto type = std::ranges::find(kAll<Type>, view.format, format_of);
  return size_of(real_of(*type)) * (view.complex ? 2 : 1);
}

View::Rest rest_of(Form form, Slot slot) {
  if (form != Form::hermitian) return form == Form::triangular ? View::Rest::zero : View::Rest::mirror;
  return slot == kD ? View::Rest::conjugate_mirror_of_result : View::Rest::conjugate_mirror;
}

}  // namespace

bool is_passed(const Problem& problem, Slot slot) {
  if (slot >= kScaleA) return (slot == kScaleA ? problem.scale_a : problem.scale_b) != Scale::none;
  return slot <= kD || (slot == kBias ? problem.bias : problem.aux);
}

Type type_in(const Problem& problem, Slot slot) { return storage_in(problem, slot).type; }

size_t bytes_in(const Problem& problem, Slot slot) {
  const Storage storage = storage_in(problem, slot);
  return round_up(storage.span(members_in(problem, slot)) * size_of(storage.type), kAlignment);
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
  view.members = members_in(problem, slot);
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

void attach_scales(const Problem& problem, PerSlot<View>& views) {
  views[kA].scales = scales_of(problem.scale_a, views[kScaleA], problem.m, problem.k);
  views[kB] = transposed(views[kB]);
  views[kB].scales = scales_of(problem.scale_b, views[kScaleB], problem.n, problem.k);
  views[kB] = transposed(views[kB]);
}

View transposed(View view) {
  std::swap(view.scales.row_step, view.scales.column_step);
  std::swap(view.scales.row_shift, view.scales.column_shift);
  std::swap(view.rows, view.columns);
  std::swap(view.row_step, view.column_step);
  if (view.stored != View::Stored::whole) {
    view.stored = view.stored == View::Stored::upper ? View::Stored::lower : View::Stored::upper;
  }
  return view;
}

View columns_of(View view, int64_t first, int64_t count) {
  view.data += first * view.column_step * bytes_of_element(view);
  if (view.scales.data != nullptr) view.scales.data += first * view.scales.column_step;
  view.columns = count;
  return view;
}

View member_of(View view, int64_t member) {
  view.data += member * view.member_step * bytes_of_element(view);
  if (view.scales.data != nullptr) view.scales.data += member * view.scales.member_step;
  view.members = 1;
  return view;
}

int64_t distinct_members(const View& view) {
  return view.member_step == 0 ? std::min(view.members, 1LL) : view.members;
}

void append_member_pointers(const Problem& problem, const PerSlot<View>& views,
                            std::vector<void*>& pointers) {
  if (problem.batch_kind != BatchKind::pointers) return;
  for (const Slot slot : {kA, kB, kC, kD, kAux}) {
    if (!is_passed(problem, slot)) continue;
    const int64_t step = views[slot].member_step * size_of(type_in(problem, slot));
    for (int64_t i = 0; i < problem.batch; ++i) pointers.push_back(views[slot].data + i * step);
  }
}

Call call_on(const Problem& problem, const PerSlot<View>& views, void* const* arrays) {
  const auto pointer = [&](Slot slot) -> void* {
    if (problem.batch_kind == BatchKind::strided) return views[slot].data;
    const bool is_d = slot == original_of_d(problem) && views[slot].data == views[kD].data;
    return static_cast<void*>(const_cast<void**>(arrays + (slot == kAux ? kD + 1
                                                           : is_d       ? kD
                                                                        : slot) *
                                                              problem.batch));
  };
  const auto vector = [&](Slot slot) -> const void* {
    return is_passed(problem, slot) ? views[slot].data : nullptr;
  };
  const bool solve = is_solve(problem);
  return {.a = pointer(kA),
          .b = pointer(solve ? kD : kB),
          .c = pointer(solve ? kD : kC),
          .d = pointer(kD),
          .bias = vector(kBias),
          .scale_a = static_cast<const float*>(vector(kScaleA)),
          .scale_b = static_cast<const float*>(vector(kScaleB)),
          .aux = problem.aux ? pointer(kAux) : nullptr};
}

}  // namespace gemmsmith::measure
