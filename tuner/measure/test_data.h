// Which data goes into each operand.
#pragma once

#include <complex>
#include <vector>

#include "tuner/measure/groups.h"
#include "tuner/measure/views.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::measure {

/// What to fill the operands with, and the scalars of the call.
struct TestData {
  PerSlot<Fill> fills;
  std::complex<double> alpha, beta;
  GroupEnds group_ends;
};

/// Every sum is exact, and so is every output before its activation. An activation hides errors in negative
/// values, so it gets the data with both signs. Groups get it with usual and with awkward sizes.
std::vector<TestData> integer_data(const Problem& problem);
/// The rule that tells which of the products in such data do not cancel.
Cancelling survivors_in(const Problem& problem, const TestData& data);
TestData random_data(const Problem& problem, Distribution distribution);
/// Random too, and its output stays finite when calls are repeated in place.
TestData repeatable_data(const Problem& problem, Distribution distribution);

/// The view to fill for a slot: its K runs from column to column.
View along_k(const Problem& problem, Slot slot, const View& view);
/// Sets the scalars of `call`.
Call with_scalars(Call call, const TestData& data);

}  // namespace gemmsmith::measure
