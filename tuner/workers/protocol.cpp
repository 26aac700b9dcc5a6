#include "tuner/workers/protocol.h"

#include "solutiondb/json_form.h"

namespace gemmsmith {

GEMMSMITH_FIELDS(Timing, time_us, spread, samples)
GEMMSMITH_FIELDS(Effort, samples, sample_us, warm_up, overlap, retake_if_noisy)
GEMMSMITH_FIELDS(AlgorithmQuery, all, suggested, expected_us, effort, seconds)
GEMMSMITH_FIELDS(AlgorithmResult, timed, fastest, failures, is_cut_short)

namespace tuner {

GEMMSMITH_FIELDS(Failure, outcome, detail, kernel)
GEMMSMITH_FIELDS(SolutionReference, plan, kernels, settings)
GEMMSMITH_FIELDS(VendorTimings, usual, lt, pick)
GEMMSMITH_FIELDS(WorkerRequest, action, device, problem, workspace_bytes, new_kernels, solutions, vendor,
                 pick, algorithms, expected_us, effort)
GEMMSMITH_FIELDS(Reply, failure, worker_lost, device, versions, vendor_handicap, error, timings, vendor,
                 algorithms)

Message to_message(const WorkerRequest& request) {
  Message message{to_json_text(request)};
  for (const KernelPtr& kernel : request.new_kernels) message.push_back(kernel->code);
  return message;
}

WorkerRequest to_request(const Message& message) {
  auto request = from_json_text<WorkerRequest>(message.at(0));
  size_t part = 1;
  for (KernelPtr& kernel : request.new_kernels) {
    auto with_code = std::make_shared<Kernel>(*kernel);
    with_code->code = message.at(part++);
    kernel = std::move(with_code);
  }
  return request;
}

Message to_message(const Reply& reply) { return {to_json_text(reply)}; }

Reply to_reply(const Message& message) { return from_json_text<Reply>(message.at(0)); }

}  // namespace tuner
}  // namespace gemmsmith
