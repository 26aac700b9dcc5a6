// What the workbench asks of its one kernel. This text is compiled into the host code and into the kernel.
#pragma once

namespace gemmsmith::measure {

/// Of a real number, or of each part of a complex one.
enum class Format : char { f16, bf16, f32, f64 };

/// A batch of matrices as the mathematics sees it. Steps count elements; a transpose just swaps them.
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
  integers,
  integer_triangle,  ///< A triangle whose inverse holds small integers too.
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

/// One launch's arguments.
struct Task {
  enum class Action : char { fill, weigh, gather, scan };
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
  };
};

}  // namespace gemmsmith::measure
