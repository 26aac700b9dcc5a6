#include "problems/logs/read_log.h"

#include <filesystem>
#include <utility>

#include "base/text.h"
#include "problems/logs/formats.h"
#include "problems/logs/limits.h"

namespace gemmsmith::logs {
namespace {

constexpr std::string_view kModelFile = "config.json";

void refuse_archives(std::string_view head, const Collector& collector) {
  for (const auto& [magic, what] :
       {std::pair{"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it in from zstdcat"},
        {"\xFD"
         "7zXZ",
         "compressed with xz; pipe it in from xzcat"},
        {"BZh91AY", "compressed with bzip2; pipe it in from bzcat"},
        {"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
        {"SQLite format 3", "a database, not a log; a database goes after --db"}}) {
    if (head.starts_with(magic)) collector.fail(0, std::string("this file is ") + what);
  }
}

/// The file's name without its folder and extensions. A model goes by its folder.
std::string workload_name(std::string_view path) {
  if (const std::filesystem::path file(path); file.filename() == kModelFile) {
    std::error_code ignored;
    const std::string folder =
        std::filesystem::absolute(file, ignored).lexically_normal().parent_path().filename();
    if (!folder.empty()) return printable(folder);
  }
  path.remove_prefix(path.rfind('/') + 1);
  if (path.ends_with(".gz")) path.remove_suffix(3);
  const size_t dot = path.rfind('.');
  const bool has_extension =
      dot != 0 && dot != path.npos && !to_integer(path.substr(dot + 1));  // Not a rank.
  return printable(has_extension ? path.substr(0, dot) : path);
}

void read_stream(ByteSource bytes, Collector& collector) {
  Lines lines(std::move(bytes));
  const std::string_view head = lines.head();
  if (trim(head).empty() && head.size() < kMostLineBytes) collector.fail(0, "no usable record: it is empty");
  refuse_archives(head, collector);
  for (const DocumentFormat* format : kDocumentFormats) {
    try {
      if (format->recognises(head)) return format->read(lines, collector);
    } catch (const BadRecord& fault) {
      collector.fail(0, fault.what());
    }
  }
  read_lines(lines, collector);
}

}  // namespace

Reading read_log(const std::string& path, const Options& options) {
  std::error_code ignored;
  if (const auto config = std::filesystem::path(path) / kModelFile;
      std::filesystem::is_regular_file(config, ignored))
    return read_log(config, options);
  const std::string source = path == "-" ? "stdin" : path;
  Collector collector(source, options);
  const auto warn = [&collector] { collector.note(Note::Kind::warning, "the gzip data is cut short", 0); };
  read_stream(open_bytes(path, warn), collector);
  return collector.finish(workload_name(source));
}

Reading read_text(const std::string& name, std::string_view text, const Options& options) {
  Collector collector(name, options);
  read_stream([text]() mutable { return std::exchange(text, {}); }, collector);
  return collector.finish(workload_name(name));
}

}  // namespace gemmsmith::logs
