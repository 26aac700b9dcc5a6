#pragma once

#include "runtime/device.h"

namespace gemmsmith {

/// As Device::capture, of `count` calls in a row. Each starts only when the one before has finished, even if
/// its first launch asks to overlap; launches within a call overlap as they ask.
std::unique_ptr<Graph> capture_apart(Device& device, Stream stream, int64_t count,
                                     const std::function<void()>& issue_call);

}  // namespace gemmsmith
