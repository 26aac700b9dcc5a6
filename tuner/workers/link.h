#pragma once

#include <memory>

#include "tuner/workers/protocol.h"

namespace gemmsmith::tuner {

/// The way to one device's worker process, on this machine or behind an MPI rank.
class Link {
 public:
  virtual ~Link() = default;
  /// A crash, or no answer in `timeout` seconds, comes back as a failure. After a reply with `worker_lost`,
  /// the next request starts a new worker.
  virtual Reply ask(const Request& request, double timeout) = 0;
};

std::unique_ptr<Link> local_link();

}  // namespace gemmsmith::tuner
