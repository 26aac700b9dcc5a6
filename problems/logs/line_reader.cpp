// Takes a log line by line to the formats, through diffs, continued lines and repeats.
#include <algorithm>
#include <cctype>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "problems/logs/counts.h"
#include "problems/logs/formats.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

/// Traces print the pointers of each call, which mean nothing to its problem.
std::string without_addresses(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    if (!result.ends_with(",0x") && !result.ends_with("=0x") && !result.ends_with("=0X")) continue;
    while (i + 1 < text.size() && std::isxdigit(static_cast<unsigned char>(text[i + 1])) != 0) ++i;
  }
  return result;
}

/// Lines that were read already. A long log repeats a few thousand lines, and looking one up is many times
/// quicker than reading it.
class KnownLines {
 public:
  /// Counts `text` if it is known.
  bool repeat(std::string_view text, int64_t times) {
    auto found = lines_.find(text);
    if (found == lines_.end()) found = lines_.find(without_addresses(text));
    if (found == lines_.end()) return false;
    ++found->second.repeats;
    found->second.times += static_cast<double>(times);
    return true;
  }

  void remember(std::string_view text, Interpretation result, int64_t number, Collector& collector) {
    bytes_ += text.size() + kBytesPerLine;
    lines_.emplace(without_addresses(text), Known{std::move(result), number});
    if (bytes_ > kMostBytes) flush(collector);
  }

  void flush(Collector& collector) {
    for (const auto& [text, known] : lines_) {
      if (known.repeats > 0) collector.add(known.result, known.first_line, known.repeats, known.times);
    }
    lines_.clear();
    bytes_ = 0;
  }

 private:
  struct Known {
    Interpretation result;
    int64_t first_line = 0, repeats = 0;
    double times = 0;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  static constexpr size_t kBytesPerLine = 2 * sizeof(Known);
  static constexpr size_t kMostBytes = size_t{40} << 20U;

  std::unordered_map<std::string, Known, Hash, std::equal_to<>> lines_;
  size_t bytes_ = 0;
};

/// A shell command, or a flow mapping that a YAML writer wrapped, goes on in the next line.
bool is_continued(std::string_view line) {
  if (line.ends_with('\\'))
    return !line.starts_with('#') && (line.ends_with(" \\") || contains(line, "-bench"));
  return line.ends_with(',') && line.starts_with("- {") && !contains(line, "}");
}

class LineReader {
 public:
  LineReader(std::string_view head, Collector& collector) : collector_(collector) {
    for (BlockFormat* make : kBlockFormats) blocks_.push_back(make(head, collector.options()));
  }

  void read(Lines& lines) {
    while (auto line = lines.next()) {
      if (joined_.empty()) number_ = lines.number();
      if (joined_.size() + line->size() > kMostLineBytes) {
        collector_.reject(number_, BadRecord("the line is longer than 1 MiB"));
        joined_.clear();
        continue;
      }
      if (lines.unterminated()) collector_.set_unfinished_line(number_);
      if (take_from_diff(*line)) join_and_read(*line);
    }
    if (!joined_.empty()) {
      collector_.set_unfinished_line(number_);
      read_line(joined_);
    }
    finish_blocks();
    known_.flush(collector_);
  }

 private:
  /// Reduces a unified diff to the files that result from it. Returns whether the line stays.
  bool take_from_diff(std::string_view& line) {
    if (line.starts_with("diff --git ")) finish_blocks();
    if (line.starts_with("@@ -")) in_diff_ = true;
    if (!in_diff_ || line.empty()) return true;
    if (line.starts_with('-')) {
      collector_.add_other_line(line);
      return false;
    }
    if (line.starts_with('+') || line.starts_with(' ')) {
      line.remove_prefix(1);
    } else {
      in_diff_ = line.starts_with("@@") || line.starts_with('\\');
    }
    return true;
  }

  void join_and_read(std::string_view line) {
    const std::string_view bare = trim(line, " ");
    if (joined_.empty() && !is_continued(bare)) return read_line(line);
    joined_ += bare;
    if (!is_continued(joined_)) return read_line(std::exchange(joined_, {}));
    if (joined_.ends_with('\\')) joined_.pop_back();
    joined_ += ' ';
  }

  void read_line(std::string_view line) {
    const std::string_view bare = trim(line);
    if (bare.empty()) return;
    try {
      const bool owned = std::ranges::any_of(blocks_, [&](const auto& block) { return block->owns(line); });
      if (!owned && !bare.starts_with('#') && read_alone(split_count(line))) return;
      if (std::ranges::any_of(blocks_, [&](auto& block) { return block->read(line, number_, collector_); }))
        return;
      collector_.add_other_line(bare);
    } catch (const BadRecord& fault) {
      collector_.reject(number_, fault);
    }
  }

  bool read_alone(const CountedLine& line) {
    for (const LineFormat* format : kLineFormats) {
      const std::string_view text = format->find(line.rest);
      if (text.empty()) continue;
      const bool has_count = line.counts(text);
      if (!read_as(*format, text, has_count ? line.count : 1)) continue;
      if (line.count > 0) {
        collector_.note(Note::Kind::assumed,
                        has_count
                            ? "the number beside a record counts its calls"
                            : "the number beside a record is a label; a count is written \"900 RECORD\"",
                        number_);
      }
      return true;
    }
    return false;
  }

  bool read_as(const LineFormat& format, std::string_view text, int64_t times) {
    if (known_.repeat(text, times)) return true;
    int64_t records = 0;
    std::optional<Interpretation> result;
    format.read(text, [&](Record&& record) {
      if (++records > 1) collector_.expect_cases(1, number_);
      result = collector_.add(std::move(record), number_, times);
    });
    if (records == 1 && result) known_.remember(text, std::move(*result), number_, collector_);
    return records > 0;
  }

  void finish_blocks() {
    for (const auto& block : blocks_) block->finish(collector_);
  }

  Collector& collector_;
  std::vector<std::unique_ptr<BlockReader>> blocks_;
  KnownLines known_;
  std::string joined_;
  int64_t number_ = 0;
  bool in_diff_ = false;
};

}  // namespace

void read_lines(Lines& lines, Collector& collector) { LineReader(lines.head(), collector).read(lines); }

}  // namespace gemmsmith::logs
