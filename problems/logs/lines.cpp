#include "problems/logs/lines.h"

#include <fmt/core.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr size_t kPieceBytes = size_t{1} << 17U;

/// UTF-16, as PowerShell writes it, shows in its byte-order mark or in the zero halves of ASCII.
const char* utf16_encoding_of(std::string_view start) {
  const auto zero_at = [&](size_t i) { return start.size() >= 4 && start[i] == 0 && start[i + 2] == 0; };
  if (start.starts_with("\xFF\xFE") || (zero_at(1) && !zero_at(0))) return "UTF-16LE";
  return start.starts_with("\xFE\xFF") || (zero_at(0) && !zero_at(1)) ? "UTF-16BE" : nullptr;
}

}  // namespace

ByteSource open_bytes(const std::string& path, const std::function<void()>& on_cut_short) {
  const auto failure = [path](const char* why) {
    return InputError(fmt::format("cannot read {}: {}", path, why));
  };
  gzFile opened = path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (opened == nullptr) throw failure(std::strerror(errno));
  return [failure, on_cut_short, file = std::shared_ptr<gzFile_s>(opened, gzclose),
          piece = std::string(kPieceBytes, '\0')]() mutable -> std::string_view {
    const int count = gzread(file.get(), piece.data(), piece.size());
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw failure(std::strerror(errno));
    if (count < 0) throw failure("its gzip data is damaged");
    if (count == 0 && status == Z_BUF_ERROR) on_cut_short();
    return {piece.data(), static_cast<size_t>(count)};
  };
}

std::string_view Lines::head() {
  while (buffer_.size() < kMostLineBytes && fill()) {
  }
  if (buffer_.starts_with(kByteOrderMark)) buffer_.erase(0, kByteOrderMark.size());
  if (buffer_.starts_with("```")) {  // Pasted from Markdown.
    buffer_.erase(0, buffer_.find('\n'));
    if (const size_t fence = buffer_.rfind("\n```"); fence != std::string::npos) buffer_.erase(fence + 1, 3);
  }
  if (contains(buffer_, kNoBreakSpace)) buffer_ = std::string(cleaned(buffer_));
  return buffer_;
}

std::optional<std::string_view> Lines::next() {
  if (std::exchange(inside_long_line_, false)) skip_line();
  size_t end = buffer_.find('\n', position_);
  while (end == std::string::npos && !inside_long_line_) {
    buffer_.erase(0, std::exchange(position_, 0));
    const size_t searched = buffer_.size();
    inside_long_line_ = searched > kMostLineBytes;
    if (!inside_long_line_ && !fill()) break;
    end = buffer_.find('\n', searched);
  }
  if (position_ == buffer_.size()) return std::nullopt;
  unterminated_ = end == std::string::npos;
  const std::string_view line = std::string_view(buffer_).substr(position_, end - position_);
  position_ = unterminated_ ? buffer_.size() : end + 1;
  ++number_;
  return line.size() > kMostLineBytes ? line : cleaned(line);
}

void Lines::skip_line() {
  do {
    buffer_.clear();
  } while (fill() && !contains(buffer_, "\n"));
  position_ = buffer_.find('\n') + 1;  // 0 at the end of the stream.
}

std::string Lines::rest(size_t limit) {
  while (buffer_.size() - position_ <= limit && fill()) {
  }
  const std::string_view text = std::string_view(buffer_).substr(std::exchange(position_, buffer_.size()));
  return std::string(text.size() > limit ? text : cleaned(text));
}

bool Lines::fill() {
  const std::string_view bytes = source_();
  if (const char* encoding = std::exchange(started_, true) ? nullptr : utf16_encoding_of(bytes)) {
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<intptr_t>(decoder) == -1) throw Error(fmt::format("iconv cannot read {}", encoding));
    decoder_.reset(decoder, iconv_close);
  }
  const size_t start = buffer_.size();
  buffer_ += decoder_ ? decoded(bytes) : bytes;
  unify_line_ends(start);
  return !bytes.empty();
}

std::string_view Lines::decoded(std::string_view utf16) {
  undecoded_ += utf16;
  line_.resize(2 * undecoded_.size());
  char *in = undecoded_.data(), *out = line_.data();
  size_t in_left = undecoded_.size(), out_left = line_.size();
  // Half of a surrogate pair becomes '?', unless the next piece may complete it.
  while (iconv(decoder_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ) {
    *out++ = '?';
    in += 2, in_left -= 2, --out_left;
  }
  undecoded_.erase(0, undecoded_.size() - in_left);
  return {line_.data(), out};
}

void Lines::unify_line_ends(size_t from) {
  if (!after_return_ && buffer_.find('\r', from) == std::string::npos) return;
  size_t kept = from;
  for (size_t i = from; i < buffer_.size();) {
    if (std::exchange(after_return_, false) && buffer_[i] == '\n') ++i;
    const size_t end = std::min(buffer_.find('\r', i), buffer_.size());
    std::memmove(&buffer_[kept], &buffer_[i], end - i);
    kept += end - i;
    after_return_ = end < buffer_.size();
    if (after_return_) buffer_[kept++] = '\n';
    i = end + 1;
  }
  buffer_.resize(kept);
}

/// Without what terminals, web pages and concatenation leave behind.
std::string_view Lines::cleaned(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (!contains(line, "\x1B[") && !contains(line, kNoBreakSpace)) return line;
  line_.clear();
  while (!line.empty()) {
    if (line.starts_with("\x1B[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;?", 2), line.size() - 1) + 1);
      continue;
    }
    const bool is_space = line.starts_with(kNoBreakSpace);
    line_ += is_space ? ' ' : line.front();
    line.remove_prefix(is_space ? kNoBreakSpace.size() : 1);
  }
  return line_;
}

}  // namespace gemmsmith::logs
