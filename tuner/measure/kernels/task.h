// What the workbench asks of its kernels. This text is compiled into the host code and into them.
#pragma once

namespace gemmsmith::measure {

/// Of a real number, or of each part of a complex one.
enum class Format : char { f16, bf16, f32, f64, i8, i32, e4m3, e5m2, e4m3fnuz, e5m2fnuz };

/// The factors of an 8-bit operand's elements. Each serves 2^shift consecutive rows, and columns.
struct Scales {
  const float* data = nullptr;  ///< Null for none.
  long long row_step = 0, column_step = 0, member_step = 0;
  unsigned char row_shift = 0, column_shift = 0;
};

/// A batch of matrices as the mathematics sees it, scaled. Steps count elements; a transpose just swaps them.
struct View {
  enum class Stored : char { whole, upper, lower };
  /// A Hermitian input's diagonal counts as real. A result's must be so.
  enum class Rest : char { zero, mirror, conjugate_mirror, conjugate_mirror_of_result };

  char* data = nullptr;
  long long rows = 0, columns = 0, members = 0;
  long long row_step = 0, column_step = 0, member_step = 0;
  Format format = Format::f32;
  bool complex = false;
  bool conjugated = false;
  bool unit_diagonal = false;
  Stored stored = Stored::whole;
  Rest rest = Rest::zero;
  Scales scales;
};

/// How threads share a batch of matrices. Each takes `run` elements of one row, `lanes` columns apart.
struct Walk {
  long long rows, columns, members;
  long long lanes, run;
  long long stretches;  ///< Of `lanes * run` columns, in a row.
};

enum class Pattern : char {
  bytes,     ///< Every byte is `seed`.
  uniform,   ///< Between -1 and 1.
  gaussian,  ///< Of deviation 1.
  relu,      ///< Gaussian, with negative values made zero.
  softmax,   ///< Rows of probabilities, from logits of deviation 4.
  near_identity,
  integers,          ///< Once scaled: what is stored is an integer over its scale.
  integer_triangle,  ///< A triangle whose inverse holds small integers too.
  powers_of_two,     ///< From 1/16 to 1/2, of either sign.
  ones,
};

/// Keeps a long sum of integer products within what a 16-bit output holds exactly, and every product in it
/// nonzero: terms `distance` apart cancel, but for one pair in `period`.
struct Cancelling {
  long long distance = 0;  ///< If 0, terms that would cancel are zero instead.
  long long period = 1;    ///< A power of two; 1 for no cancelling.
  bool second_factor = false;
  bool k_is_row = false;
};

struct Fill {
  Pattern pattern = Pattern::uniform;
  unsigned seed = 0;
  double departure = 0;  ///< How far `near_identity` is from the identity, roughly, in norm.
  Cancelling cancelling;
  double amplitude = 1;  ///< Multiplies the pattern.
};

/// A complex integer modulo 2^32.
struct Checksum {
  unsigned re, im;
};

/// sums += factor x view x weights
struct Weigh {
  Checksum factor;
  Checksum* sums;           ///< For each row of each member.
  const Checksum* weights;  ///< For each column. Null for odd pseudo-random ones.
  long long weights_member_step;
  long long only_column;  ///< If not negative, the pseudo-random weights are zero elsewhere.
};

/// Copies the listed elements to doubles, as [member][real or imaginary][row][column].
struct Gather {
  const long long *members, *rows;
  const long long* columns;  ///< Null for all.
  double* values;
};

/// Looks for a word that differs from `expected`.
struct Scan {
  const unsigned long long* words;
  unsigned long long expected;
  long long* found;  ///< Gets the index of any such word.
};

/// Works out each output afresh from integer data, of which only the few terms that do not cancel are added.
/// It is too large for a launch's arguments, and lies in device memory.
struct Recomputation {
  /// Beyond this, every activation is ReLU, to FP32's precision.
  static constexpr int kReach = 64;

  View left, right, result;
  View c, bias, aux;       ///< Each has no data if there is none.
  Cancelling cancelling;   ///< Of `right`, as it was filled.
  long long first_column;  ///< Of `right` in the matrix that was filled.
  double alpha, beta;
  bool activates, gated;
  float activated[2 * kReach + 1];  ///< The function at each integer.
  /// The result may be off by `slack` x its argument + `roundoff` x itself. The second output must be exact.
  double slack, roundoff;
};

struct Recompute {
  const Recomputation* how;
  /// Gets twice the index of any wrong element, as [member][column][row of `left`], plus 1 if it is of `aux`.
  long long* found;
};

/// One launch's arguments.
struct Task {
  enum class Action : char { fill, weigh, gather, scan, recompute };
  static constexpr int kThreads = 256;
  static constexpr int kLargestInteger = 3;

  Action action;
  Walk walk;
  View view;
  union {
    Fill fill;
    Weigh weigh;
    Gather gather;
    Scan scan;
    Recompute recompute;
  };
};

}  // namespace gemmsmith::measure
