#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gemmsmith::logs {

/// Gives the next piece of a stream, which lives until the next call; an empty one at the end.
using ByteSource = std::function<std::string_view()>;

/// A file's bytes, unpacked if it is gzipped; "-" is standard input. Throws InputError.
/// Gzip data that ends too soon is read as far as it goes.
ByteSource open_bytes(const std::string& path, const std::function<void()>& on_cut_short);

/// A stream as lines of UTF-8, whatever its encoding and line ends, in constant memory.
class Lines {
 public:
  explicit Lines(ByteSource source) : source_(std::move(source)) {}

  /// The start of the stream, enough to recognise a format by. Only valid before anything is read.
  std::string_view head();
  /// The next line without its end, valid until the next call. One beyond the limit is cut just above it.
  std::optional<std::string_view> next();
  /// All that is left, cut just above `limit` bytes.
  std::string rest(size_t limit);

  /// Of the line last given.
  [[nodiscard]] int64_t number() const { return number_; }
  /// Whether the stream ended inside that line.
  [[nodiscard]] bool unterminated() const { return unterminated_; }

 private:
  bool fill();
  void skip_line();
  std::string_view decoded(std::string_view utf16);
  void unify_line_ends(size_t from);
  std::string_view cleaned(std::string_view line);

  ByteSource source_;
  std::shared_ptr<void> decoder_;  ///< An iconv_t, for UTF-16.
  std::string buffer_, undecoded_, line_;
  size_t position_ = 0;
  int64_t number_ = 0;
  bool started_ = false, after_return_ = false, inside_long_line_ = false, unterminated_ = false;
};

}  // namespace gemmsmith::logs
