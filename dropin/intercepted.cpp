#include "dropin/intercepted.h"

#include <fmt/core.h>

#include "problems/support.h"
#include "runtime/library.h"

namespace gemmsmith::preload {

void Intercepted::set_types(const std::array<int, 4>& types, int compute_type) {
  problem.type = decode(vendor.types, types[0], "the type of A");
  problem.out_type = decode(vendor.types, types[3], "the type of D");
  if (types[1] != types[0] || types[2] != types[3]) refuse("the types of A and B, or of C and D, differ");
  if (compute_type != vendor.compute_type(problem)) {
    refuse(fmt::format("its compute type, {}, asks for other arithmetic, such as TF32", compute_type));
  }
}

void Intercepted::set_scalars(const void* alpha, const void* beta, bool on_device) {
  const bool has_beta = info_of(problem.op).has_beta;
  if (alpha == nullptr || (has_beta && beta == nullptr)) refuse("alpha or beta is null");
  if (!refusal.empty()) return;  // The scalars may be of a type that we do not know.
  call.alpha = scalar_from(alpha, problem.type, on_device);
  if (has_beta) call.beta = scalar_from(beta, problem.type, on_device);
  problem.beta_zero = !may_be_nonzero(call.beta);
}

void Intercepted::finish() {
  if (!refusal.empty()) return;
  problem = canonical(problem);
  if (const auto why = why_unsupported(problem)) refuse(*why);
  if (const auto why = why_invalid(problem)) refuse("it is invalid: " + *why);
  if (const char* why = why_invalid(problem, call, vendor.platform))
    refuse(std::string("it is invalid: ") + why);
  if (flops(problem) == 0 || !may_be_nonzero(call.alpha)) refuse("it has nothing to multiply");
}

}  // namespace gemmsmith::preload
