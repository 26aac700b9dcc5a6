#pragma once

#include <memory>

#include "tuner/workers/protocol.h"

namespace gemmsmith::tuner {

/// The way to one device's worker process, on this machine or behind an MPI rank.
class Link {
 public:
  virtual ~Link() = default;
  /// A crash, or silence for `patience` seconds, comes back as a failure that leaves the worker spent.
  /// A spent worker is killed, and the next request starts a new one.
  virtual Reply ask(const Request& request, double patience) = 0;
};

std::unique_ptr<Link> local_link();

}  // namespace gemmsmith::tuner
