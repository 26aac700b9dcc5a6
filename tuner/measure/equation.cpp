#include "tuner/measure/equation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace gemmsmith::measure {
namespace {

std::vector<Product> rank_update_of(const OpInfo& op, const PerSlot<View>& views,
                                    std::complex<double> alpha) {
  const auto adjoint = [&op](View view) {
    view.conjugated = view.conjugated != op.is_hermitian();
    return transposed(view);
  };
  if (!op.has_b) return {{alpha, views[kA], adjoint(views[kA])}};
  return {{alpha, views[kA], adjoint(views[kB])},
          {op.is_hermitian() ? std::conj(alpha) : alpha, views[kB], adjoint(views[kA])}};
}

Equation equation_of(const Problem& problem, const PerSlot<View>& views, std::complex<double> alpha,
                     std::complex<double> beta) {
  View left = views[kA], right = views[is_solve(problem) ? kD : kB];
  if (problem.side == Side::right) std::swap(left, right);
  if (is_solve(problem)) return {{alpha, views[kB]}, {{1, left, right}}, {}, problem.out_type, problem.type};
  Equation equation{{1, views[kD]},   {{alpha, left, right}}, {},
                    problem.out_type, problem.type,           problem.activation};
  if (const OpInfo& op = info_of(problem.op); op.c != Form::general)
    equation.products = rank_update_of(op, views, alpha);
  if (beta != 0.0) equation.addends.push_back({beta, views[kC]});
  if (problem.bias) equation.addends.push_back({1, views[kBias]});
  if (problem.aux) equation.aux = views[kAux];
  return equation;
}

PerSlot<View> views_of_group(const Problem& problem, PerSlot<View> views, const Group& group) {
  for (const Slot slot : {kA, kBias}) {
    if (is_passed(problem, slot)) views[slot] = member_of(views[slot], group.index);
  }
  for (const Slot slot : {kB, kC, kD, kBias, kAux}) {
    // A C that is never read may have no room.
    if (is_passed(problem, slot) && (slot != kC || !problem.beta_zero))
      views[slot] = columns_of(views[slot], group.first, group.columns);
  }
  return views;
}

}  // namespace

std::vector<Equation> equations_of(const Problem& problem, const PerSlot<View>& views, const GroupEnds& ends,
                                   std::complex<double> alpha, std::complex<double> beta) {
  if (problem.groups == 0) return {equation_of(problem, views, alpha, beta)};
  std::vector<Equation> equations;
  for (const Group& group : groups_with_columns(ends)) {
    equations.push_back(equation_of(problem, views_of_group(problem, views, group), alpha, beta));
    equations.back().group = group;
  }
  return equations;
}

Equation transposed(Equation equation) {
  equation.result.view = transposed(equation.result.view);
  for (Product& product : equation.products)
    product.left = transposed(std::exchange(product.right, transposed(product.left)));
  for (Term& term : equation.addends) term.view = transposed(term.view);
  return equation;
}

double activated(Activation activation, double x) {
  using namespace std::numbers;
  switch (activation) {
    case Activation::none:
      return x;
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::gelu:
      return x / 2 * std::erfc(-x / sqrt2);
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(sqrt2 * inv_sqrtpi * (x + 0.044715 * x * x * x)));
    case Activation::silu:
    case Activation::swiglu:
      return x / (1 + std::exp(-x));
  }
  return x;
}

std::string describe(const Equation& equation, const Element& element) {
  const std::optional<Group>& group = equation.group;
  return fmt::format("row {}, column {} of {} {}{}", element.row, element.column + (group ? group->first : 0),
                     group ? "group" : "member", group ? group->index : element.member,
                     element.of_aux ? " of the second output" : "");
}

}  // namespace gemmsmith::measure
