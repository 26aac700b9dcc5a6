// The types of a record's matrices, and the accuracy that its caller asked for.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "problems/logs/interpret.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

/// The names of the types of A, B, C and D.
std::array<std::string_view, 4> type_names(const Record& record, const Function& function,
                                           Interpretation& result) {
  const auto first_of = [&](std::initializer_list<Field> fields, std::string_view otherwise) {
    const auto* found = std::ranges::find_if(fields, [&](Field field) { return record.has(field); });
    return found == fields.end() ? otherwise : std::string_view(record.text(*found));
  };
  const bool must_be_complex =
      info_of(function.op).is_hermitian() || contains(record.text(Field::alpha), "(");
  const std::string_view fallback = name_of(must_be_complex ? Type::c32 : record.conventions->type);
  const std::string_view stated = function.type ? name_of(*function.type) : record.text(Field::type);
  if (stated.empty() && !record.has(Field::a_type)) result.remarks.assumed(fmt::format("type={}", fallback));
  if (function.type && type_named(record.text(Field::type)).value_or(*function.type) != function.type &&
      !record.conventions->rocblas_functions && !record.name(Field::type).starts_with("--assume"))
    result.remarks.changed("type left out, as the function's name gives another", record.text(Field::type));
  const auto precision = stated.empty() ? fallback : stated;
  const auto a = first_of({Field::a_type}, precision);
  const auto rest =
      function.general && (!stated.empty() || record.conventions->types_fall_back) ? precision : a;
  return {a, first_of({Field::b_type}, rest), first_of({Field::c_type, Field::d_type}, rest),
          first_of({Field::d_type, Field::c_type}, rest)};
}

/// A plain "f8" is OCP's format today, but was FNUZ in rocBLAS and in older hipBLASLt. A gfx94x has only
/// FNUZ.
Type with_fp8_format(Type type, std::string_view name, const Record& record, Interpretation& result) {
  if (!is_fp8(type) || !is_among(key_of(name), "f8 fp8 f8r b8 bf8 bf8r")) return type;
  if (contains(record.text(Field::arch), "gfx94") || contains(record.text(Field::function), "ex3"))
    return type == Type::f8e4m3 ? Type::f8e4m3fnuz : Type::f8e5m2fnuz;
  if (!record.has(Field::arch))
    result.remarks.assumed("FP8 in OCP's format; for FNUZ, pass --assume arch=gfx942");
  return type;
}

/// AMD says X, XF32, 32XF or XFloat32. The last must not be found in "complexfloat".
bool names_tf32(std::string_view key) {
  return key == "x" || key.starts_with("xf") || contains_any(key, {"tf32", "xf32", "32xf"});
}

/// Some calls let their inputs be rounded to another type before they are multiplied.
Compute with_inputs_as(std::string_view other, Type type, Interpretation& result) {
  if (contains(other, "8") || size_of(type) == 1) {
    result.remarks.skip("inputs that are converted to or from 8 bits", other);
  } else {
    result.remarks.changed("conversion of the inputs to 16 bits left out; FP32 may use TF32", other);
  }
  return Compute::tf32;
}

Compute stated_compute(const Record& record, Type type, Interpretation& result) {
  const std::string key = bare_key(record.text(Field::compute_type), {});
  if (key == "fast") return Compute::fast;
  if (names_tf32(key)) return Compute::tf32;
  const bool has_16 = contains(key, "16") && !contains(key, "emulated"), has_32 = contains(key, "32");
  if (has_32 && (has_16 || (contains(key, "f8") && !is_fp8(type))))
    return with_inputs_as(record.text(Field::compute_type), type, result);
  const auto sums = type_named(key);
  if (has_16 || (sums && is_half(*sums))) return Compute::f16;
  if (!sums && !has_32 && !contains(key, "64") && !is_among(key, "default invalid nonsupportedtype none"))
    record.refuse(Field::compute_type, list_of<Compute>());
  return Compute::standard;
}

Compute compute_of(const Record& record, const Function& function, std::string_view a_name,
                   Interpretation& result) {
  const Problem& problem = result.problem;
  for (const auto& [field, own] : {std::pair{Field::a_compute_type, problem.type},
                                   {Field::b_compute_type, problem.type_b.value_or(problem.type)}}) {
    const Type used = record.has(field) ? type_named(record.text(field)).value_or(own) : own;
    if (used != own && !(is_fp8(used) && is_fp8(own))) return with_inputs_as(record.text(field), own, result);
  }
  const std::string mode = key_of(record.text(Field::math_mode));
  const bool allows_tf32 =
      mode == "1" || names_tf32(mode) || contains(mode, "tensorop") || names_tf32(key_of(a_name));
  const Compute stated =
      record.has(Field::compute_type) ? stated_compute(record, problem.type, result) : Compute::standard;
  if (stated != Compute::standard) return stated;
  if (allows_tf32 && real_of(problem.type) == Type::f32 &&
      !contains(lower(record.text(Field::compute_type)), "pedantic"))
    return Compute::tf32;
  if (switch_in(record, Field::fast_accum)) return Compute::fast;
  // An hgemm sums in 16 bits, and so does rocblas-bench when told only "-r f16_r".
  const bool follows_precision =
      record.conventions->rocblas_functions && !record.conventions->wide_sums && !function.matmul;
  const bool is_hgemm =
      function.type == Type::f16 || (follows_precision && type_named(record.text(Field::type)) == Type::f16);
  return is_hgemm && !record.has(Field::compute_type) ? Compute::f16 : Compute::standard;
}

}  // namespace

void read_types(const Record& record, const Function& function, Interpretation& result) {
  const auto names = type_names(record, function, result);
  std::array<Type, 4> types{};
  for (size_t i = 0; i < names.size(); ++i) {
    const auto type = type_named(names[i]);
    if (!type)
      return result.remarks.skip(is_sub_byte_type(names[i]) ? kSubByteTypes : "unknown types", names[i]);
    types[i] = with_fp8_format(*type, names[i], record, result);
  }
  Problem& problem = result.problem;
  problem.type = types[0];
  if (types[1] != types[0]) problem.type_b = types[1];
  problem.out_type = types[3];
  // An FP8 result's C is wider, but it is not read unless beta says so.
  const bool c_fits =
      types[2] == types[3] || (is_fp8(types[3]) && is_zero_in(record, Field::beta, Field::betai) != false);
  if (!c_fits || why_invalid(packed({.op = problem.op,
                                     .type = problem.type,
                                     .type_b = problem.type_b,
                                     .out_type = problem.out_type}))) {
    return result.remarks.skip(kOtherCombinations, fmt::format("{} {} {} {} {}", name_of(problem.op),
                                                               names[0], names[1], names[2], names[3]));
  }
  problem.compute = compute_of(record, function, names[0], result);
}

}  // namespace gemmsmith::logs
