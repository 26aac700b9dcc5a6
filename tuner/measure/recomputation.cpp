// Checks every element of an integer equation that is not linear. Nearly all products cancel in pairs, so
// each element's value follows from a few of them, while a kernel gets it only by adding each exactly once.
#include "tuner/measure/equation_checks.h"

namespace gemmsmith::measure {

std::optional<Element> any_mismatch(const Equation& equation, const Cancelling& cancelling,
                                    const Leeway& leeway, const Instruments& instruments,
                                    GrowingBuffer& scratch) {
  const Bounds bounds = bounds_for(equation, leeway, instruments.on_gpu());
  const Product& product = equation.products.front();
  Recomputation how{.left = product.left,
                    .right = product.right,
                    .result = equation.result.view,
                    .aux = equation.aux.value_or(View{}),
                    .cancelling = cancelling,
                    .first_column = equation.group ? equation.group->first : 0,
                    .alpha = product.factor.real(),
                    .activates = equation.activation != Activation::none,
                    .gated = equation.is_gated(),
                    // An argument is 0 or at least 1, so this covers an underflow too.
                    .slack = bounds.activation * (1 + bounds.roundoff),
                    // Integers need no rounding.
                    .roundoff = bounds.activation == 0 ? 0 : bounds.roundoff};
  for (const Term& term : equation.addends) {
    const bool is_bias = term.view.column_step == 0;
    (is_bias ? how.bias : how.c) = term.view;
    if (!is_bias) how.beta = term.factor.real();
  }
  for (int x = -Recomputation::kReach; float& value : how.activated)
    value = static_cast<float>(activated(equation.activation, x++));

  const std::optional<int64_t> found =
      instruments.recompute(how, scratch.upload(instruments, std::vector{how}));
  if (!found) return std::nullopt;
  const int64_t column = *found / 2 / how.left.rows;
  return Element{column / how.result.columns, *found / 2 % how.left.rows, column % how.result.columns,
                 *found % 2 != 0};
}

}  // namespace gemmsmith::measure
