// Follows the workspace that an application gives its cuBLAS handle, which cuBLAS has no call to report.
// A rocBLAS handle's is left alone: rocSOLVER and applications may keep data in it between calls.
#pragma once

#include <cstddef>
#include <span>

namespace gemmsmith::preload {

/// Empty if the handle has none of the application's. Thread-safe.
std::span<std::byte> workspace_of(const void* cublas_handle);

}  // namespace gemmsmith::preload
