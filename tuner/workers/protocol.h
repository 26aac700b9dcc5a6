// What passes between the coordinator and the worker process that owns a device.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/processes/worker.h"
#include "tuner/batch.h"

namespace gemmsmith::tuner {

enum class Action : uint8_t {
  open,   ///< The device.
  stage,  ///< Lay out a problem's operands. This alone may be slow for reasons that are no candidate's.
  check,  ///< One solution, on the staged problem.
  time,   ///< Several, interleaved.
  pick,   ///< The fastest right one of the vendor's algorithms.
};
constexpr Spellings<5> spellings(Action) { return {"open", "stage", "check", "time", "pick"}; }

/// A solution, with its kernels by id.
struct SolutionReference {
  std::string plan;
  std::map<Role, std::string> kernels;
  Settings settings;
};

struct WorkerRequest {
  Action action = Action::open;
  std::string device;
  std::optional<Problem> problem;
  size_t workspace_bytes = 0;
  std::vector<KernelPtr> new_kernels;  ///< Those that this worker has not been sent yet.
  std::vector<SolutionReference> solutions;
  bool vendor = false;
  std::optional<Algorithm> pick;
  AlgorithmQuery algorithms;
  double expected_us = 0;
  Effort effort;
};

struct Reply {
  std::optional<Failure> failure;
  bool worker_lost = false;  ///< The worker has ended, or may be damaged, and must be replaced.
  std::optional<DeviceInfo> device;
  Versions versions;  ///< But for the compiler's.
  std::string vendor_handicap;
  double error = 0;
  std::vector<Timing> timings;  ///< The solutions'.
  VendorTimings vendor;
  AlgorithmResult algorithms;
};

/// The way to one device's worker process, on this machine or behind an MPI rank. A crash, or no answer in
/// `timeout` seconds, comes back as a failure. After a reply with `worker_lost`, the next request starts a
/// new worker.
using Link = std::function<Reply(const WorkerRequest& request, double timeout)>;
Link local_link();

Message to_message(const WorkerRequest& request);
Message to_message(const Reply& reply);
WorkerRequest to_request(const Message& message);
Reply to_reply(const Message& message);

}  // namespace gemmsmith::tuner
