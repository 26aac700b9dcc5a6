// The kernel that a baseline runs after a vendor's product which lacks the problem's epilogue.
#pragma once

#include "codegen/architecture.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith::measure {

/// A problem as a vendor's product, followed by one pass over what that wrote.
struct TwoSteps {
  Problem product;
  /// The pass has the activation and D's layout, and as much of the rest of the epilogue as is left in here.
  Problem pass;
  bool pass_takes_alpha = false;
};

/// With its source, and not compiled.
KernelPtr elementwise_kernel(const TwoSteps& steps, const Architecture& arch);

/// Runs `kernel`, which is that kernel loaded. It reads the product from `call.a`.
Runner elementwise_pass(const TwoSteps& steps, std::shared_ptr<Module> kernel);

}  // namespace gemmsmith::measure
