#include "dropin/intercepted.h"

#include <Eigen/Core>

#include "base/host.h"
#include "problems/support.h"
#include "runtime/library.h"
#include "runtime/plans/mirror.h"

namespace gemmsmith::preload {
namespace {

/// NVIDIA's libraries let this variable overrule every permission that a program gives.
bool user_forbids_tf32(Platform platform) {
  static const bool forbidden = environment("NVIDIA_TF32_OVERRIDE") == "0";
  return forbidden && platform == Platform::cuda;
}

/// Whether the call is `X @ X.T` or `X.T @ X`, and one triangle of its result would do.
bool is_gram(const Problem& problem, const Call& call) {
  if (call.a != call.b || problem.lda != problem.ldb || problem.stride_a != problem.stride_b) return false;
  Problem gram = problem;
  gram.gram = true;
  return can_mirror(gram) && !why_unsupported(gram) && !why_invalid(gram);
}

}  // namespace

void Intercepted::set_types(const std::array<int, 4>& types, int compute_type) {
  problem.type = decode(vendor.types, types[0], "the type of A");
  problem.out_type = decode(vendor.types, types[3], "the type of D");
  if (types[1] != types[0] && is_fp8(problem.type)) {
    problem.type_b = decode(vendor.types, types[1], "the type of B");
  } else if (types[1] != types[0]) {
    refuse("the types of A and B differ");
  }
  // The baseline of such a product is two kernels, and says nothing about a library that has it in one.
  if (is_integer(problem.type) && !is_integer(problem.out_type))
    refuse("it has INT8 inputs and a floating-point D");
  // An 8-bit D has a wider C, and is refused by name later.
  if (types[2] != types[3] && size_of(problem.out_type) > 1) refuse("the types of C and D differ");
  for (const Compute compute : {Compute::standard, Compute::f16, Compute::tf32}) {
    if (compute == Compute::tf32 && real_of(accumulator_of(problem.type)) != Type::f32) break;
    problem.compute = compute;
    if (vendor.compute_type(problem) == compute_type) return;
  }
  problem.compute = Compute::standard;
  refuse("its compute type, {}, asks for arithmetic that we are not timed against", compute_type);
}

void Intercepted::set_scalars(const void* alpha, const void* beta, bool on_device) {
  const OpInfo& op = info_of(problem.op);
  const bool are_half = sum_type_of(problem) == Type::f16;
  if (alpha == nullptr || (op.has_beta && beta == nullptr)) refuse("alpha or beta is null");
  if (are_half && on_device) refuse("alpha and beta are FP16 values on the device");
  if (!refusal.empty()) return;  // The scalars may be of a type that we do not know.
  const auto read = [&](const void* scalar, bool real) {
    if (are_half) return ScalarArg{nullptr, *static_cast<const Eigen::half*>(scalar), 0};
    return scalar_from(scalar, problem, real, on_device);
  };
  call.alpha = read(alpha, op.has_real_alpha());
  if (op.has_beta) call.beta = read(beta, op.has_real_beta());
  problem.beta_zero = !may_be_nonzero(call.beta);
}

void Intercepted::finish_problem() {
  if (!refusal.empty()) return;
  if (problem.compute == Compute::tf32 && user_forbids_tf32(vendor.platform))
    problem.compute = Compute::standard;
  problem = canonical(problem);
  problem.gram = is_gram(problem, call);
  if (const auto why = why_unsupported(problem)) refuse("{}", *why);
  if (const auto why = why_invalid(problem)) refuse("it is invalid: {}", *why);
}

void Intercepted::check_operands() {
  if (!refusal.empty()) return;
  if (const char* why = why_invalid(problem, call, vendor.platform)) refuse("it is invalid: {}", why);
  if (flops(problem) == 0 || !may_be_nonzero(call.alpha)) refuse("it has nothing to multiply");
}

}  // namespace gemmsmith::preload
