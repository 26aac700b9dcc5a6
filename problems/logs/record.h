// What every reader produces: the fields of one call, still as text.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "problems/logs/vocabulary.h"

namespace gemmsmith::logs {

/// A record is damaged. The message names the field; the file and line are added later.
struct BadRecord : InputError {
  using InputError::InputError;
};

/// The input is beyond one of limits.h. Unlike a damaged record, this is never skipped.
struct TooLarge : BadRecord {
  using BadRecord::BadRecord;
};

/// A library may log each call once per layer. Only its highest layer present is counted.
struct Layer {
  std::string_view library;
  int rank = 0;
};

/// How a format fills in and repairs its records.
struct Conventions {
  enum class Raises : uint8_t { illegal_strides, output_strides, all_strides };

  std::string_view name;
  Layer layer;
  Type type = Type::f32;
  int64_t size = 0;                         ///< For a missing size; 0 makes that an error.
  int64_t ld = 0;                           ///< For a missing leading dimension; 0 is packed.
  int64_t stride = 0;                       ///< For a missing stride; 0 is packed.
  Raises raises = Raises::illegal_strides;  ///< Which strides below packed become packed.
  bool rocblas_functions = false;  ///< The function's name decides on the batch, on D and on accumulation.
  bool iters_are_calls = false;
  bool types_fall_back = false;  ///< A missing type of B, C or D is the precision, not that of A.
  bool open_ended = false;       ///< A line that is cut short may still parse.
  bool plain_by_rule = false;    ///< Missing transposes, layout and beta need no note.
  bool any_order = false;        ///< Unlike a BLAS, it may be row-major without saying so.
  bool wide_sums = false;        ///< "-r f16_r" names the type alone, and does not ask for 16-bit sums.
};

/// What is to be said about one record. Equal remarks add up to a Note.
struct Remark {
  Note::Kind kind;
  std::string text, example;
};

/// The remarks on one record. The first reason to skip it takes the place of all others.
class Remarks {
 public:
  void add(Note::Kind kind, std::string_view text, std::string_view example = {});
  void skip(std::string_view reason, std::string_view example = {}) {
    add(Note::Kind::skipped, reason, example);
  }
  void changed(std::string_view text, std::string_view example = {}) {
    add(Note::Kind::changed, text, example);
  }
  void assumed(std::string_view text) { add(Note::Kind::assumed, text); }
  void unknown(std::string_view name) { add(Note::Kind::ignored, "unknown fields", name); }

  [[nodiscard]] bool skipped() const { return !all_.empty() && all_[0].kind == Note::Kind::skipped; }
  [[nodiscard]] const std::vector<Remark>& all() const { return all_; }

 private:
  std::vector<Remark> all_;
};

class Record {
 public:
  explicit Record(const Conventions& conventions) : conventions(&conventions) {}

  /// `name` is what the file calls the field, for messages. Empty text leaves the field missing.
  void set(Field field, std::string_view text, std::string_view name = {});
  /// Accounts for a field of any name: it is set, passed over as irrelevant, or remarked on.
  void set_named(std::string_view name, std::string_view text) { set_named(name, text, meaning_of(name)); }
  void set_named(std::string_view name, std::string_view text, const std::optional<Meaning>& meaning);
  void swap(Field one, Field other);
  /// A reader's best guess, for where neither the record nor `--assume` tells. Using it is remarked on.
  void guess(Field field, std::string_view text) { guesses.emplace_back(field, text); }

  /// Leaves out what is not a positive number: a bench program may print nan or inf.
  void add_speed(std::string_view label, std::string_view gflops);

  [[nodiscard]] bool has(Field field) const { return !text(field).empty(); }
  [[nodiscard]] const std::string& text(Field field) const { return texts_[static_cast<size_t>(field)]; }
  [[nodiscard]] std::string name(Field field) const;
  /// Throws BadRecord, saying what the field holds and that this `is_not`, such as "a whole number".
  [[noreturn]] void refuse(Field field, std::string_view is_not) const;

  const Conventions* conventions;
  Remarks remarks;
  std::vector<std::pair<Field, std::string>> guesses;
  std::vector<RecordedSpeed> recorded;

 private:
  std::array<std::string, kFieldCount> texts_, names_;
};

}  // namespace gemmsmith::logs
