#include "tuner/measure/api_runner.h"

#include <array>

namespace gemmsmith {
namespace {

class HostScalar {
 public:
  explicit HostScalar(const ScalarArg& scalar)
      : wide_{scalar.real, scalar.imaginary},
        narrow_{static_cast<float>(scalar.real), static_cast<float>(scalar.imaginary)} {}

  [[nodiscard]] const void* as(Type type) const {
    if (type == Type::f64 || type == Type::c64) return wide_.data();
    return narrow_.data();
  }

 private:
  std::array<double, 2> wide_;
  std::array<float, 2> narrow_;
};

}  // namespace

void run_through_api(const gemmsmith_selection& selection, Type type, const Call& call,
                     int member_alignment) {
  const HostScalar alpha(call.alpha);
  const HostScalar beta(call.beta);
  const bool on_device = call.alpha.pointer != nullptr;
  const gemmsmith_call arguments{.size = sizeof arguments,
                                 .a = call.a,
                                 .b = call.b,
                                 .c = call.c,
                                 .d = call.d,
                                 .bias = call.bias,
                                 .alpha = on_device ? call.alpha.pointer : alpha.as(type),
                                 .beta = on_device ? call.beta.pointer : beta.as(type),
                                 .workspace = call.workspace,
                                 .workspace_bytes = selection.workspace_bytes,
                                 .stream = call.stream,
                                 .scalars_on_device = on_device,
                                 .member_alignment = member_alignment};
  if (gemmsmith_run(selection.solution, &arguments) != GEMMSMITH_OK) throw Error(gemmsmith_last_error());
}

}  // namespace gemmsmith
