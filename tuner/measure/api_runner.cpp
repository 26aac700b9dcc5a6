#include "tuner/measure/api_runner.h"

#include "runtime/vendors/host_scalar.h"

namespace gemmsmith {

void run_through_api(const gemmsmith_selection& selection, Type scalar_type, const Call& call,
                     int member_alignment) {
  const blas::HostScalar alpha(call.alpha, scalar_type), beta(call.beta, scalar_type);
  const bool on_device = call.alpha.pointer != nullptr;
  const gemmsmith_call arguments{.size = sizeof arguments,
                                 .a = call.a,
                                 .b = call.b,
                                 .c = call.c,
                                 .d = call.d,
                                 .bias = call.bias,
                                 .alpha = on_device ? call.alpha.pointer : alpha,
                                 .beta = on_device ? call.beta.pointer : beta,
                                 .workspace = call.workspace,
                                 .workspace_bytes = selection.workspace_bytes,
                                 .stream = call.stream,
                                 .scalars_on_device = on_device,
                                 .member_alignment = member_alignment,
                                 .scale_a = call.scale_a,
                                 .scale_b = call.scale_b,
                                 .aux = call.aux,
                                 .group_ends = call.group_ends};
  if (gemmsmith_run(selection.solution, &arguments) != GEMMSMITH_OK) throw Error(gemmsmith_last_error());
}

}  // namespace gemmsmith
