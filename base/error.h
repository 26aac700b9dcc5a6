#pragma once

#include <stdexcept>

namespace gemmsmith {

/// Something failed. The message is for users: where, what was found, and what to do next.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The user's flags, files or arguments are at fault.
struct InputError : Error {
  using Error::Error;
};

}  // namespace gemmsmith
