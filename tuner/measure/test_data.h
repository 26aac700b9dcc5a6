// Which data goes into each operand.
#pragma once

#include "tuner/measure/views.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::measure {

/// What to fill the operands with, and the scalars of the call.
struct TestData {
  PerSlot<Fill> fills;
  std::complex<double> alpha, beta;
};

/// Every sum is exact, and so is every output.
TestData integer_data(const Problem& problem);
TestData random_data(const Problem& problem, Distribution distribution);
/// Random too, and its output stays finite when calls are repeated in place.
TestData repeatable_data(const Problem& problem, Distribution distribution);

/// The view to fill for a slot: its K runs from column to column.
View along_k(const Problem& problem, Slot slot, const View& view);
/// Sets the scalars of `call`.
Call with_scalars(Call call, const TestData& data);

}  // namespace gemmsmith::measure
