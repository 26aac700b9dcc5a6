// What a problem's operands must satisfy after a call.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "tuner/measure/groups.h"
#include "tuner/measure/views.h"

namespace gemmsmith::measure {

struct Term {
  std::complex<double> factor;
  View view;
};

struct Product {
  std::complex<double> factor;
  View left, right;
};

/// result = activation(products + addends). For a solve, the result is the scaled right-hand sides.
struct Equation {
  Term result;
  std::vector<Product> products;  ///< All of one depth.
  std::vector<Term> addends;
  Type type;  ///< Of the result.
  Type input_type;
  Activation activation = Activation::none;
  std::optional<View> aux;     ///< Equals products + addends.
  std::optional<Group> group;  ///< If it covers only that group's columns.

  [[nodiscard]] bool is_gated() const { return activation == Activation::swiglu; }
  [[nodiscard]] int64_t depth() const { return products.front().left.columns; }
};

/// One, or with groups one for each that is not empty.
std::vector<Equation> equations_of(const Problem& problem, const PerSlot<View>& views, const GroupEnds& ends,
                                   std::complex<double> alpha, std::complex<double> beta);
/// Of a linear one.
Equation transposed(Equation equation);

/// The function, in double. That of swiglu is its gate's.
double activated(Activation activation, double x);

struct Element {
  int64_t member, row, column;
  bool of_aux = false;
};

/// For people, such as "row 3, column 70 of group 2".
std::string describe(const Equation& equation, const Element& element);

}  // namespace gemmsmith::measure
