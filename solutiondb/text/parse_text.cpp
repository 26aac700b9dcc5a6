#include <fmt/core.h>

#include "base/text.h"
#include "problems/roofline.h"
#include "solutiondb/documents.h"
#include "solutiondb/text/text_form.h"
#include "solutiondb/text/words.h"
#include "solutiondb/unknown_word.h"

namespace gemmsmith::text {
namespace {

using Fields = std::vector<std::string_view>;

class Parser {
 public:
  void read_line(std::string_view line);
  [[nodiscard]] bool ended() const { return ended_; }
  Contents take_contents() { return std::move(contents_); }

 private:
  Catalog& catalog() {
    if (contents_.devices.empty()) throw InputError("no device line comes before this one");
    return contents_.devices.back().catalog;
  }

  /// A date comes last, so an empty one is trimmed away with its tab.
  static std::string date_in(const Fields& fields, size_t index) {
    return std::string(index < fields.size() ? fields[index] : "");
  }

  void device(const Fields& fields) {
    const auto info = Document<DeviceInfo>::read(fields[1]);
    if (info.units < 1 || !(info.clock_ghz > 0) || !(info.memory_gb_per_s > 0)) {
      throw InputError("a device's units, clock and memory speed must be above 0");
    }
    contents_.devices.push_back({.catalog = {.device = info}});
    kernels_.clear();
    versions_.clear();
  }

  void kernel(const Fields& fields) {
    Kernel kernel{.arch = catalog().device.arch, .id = std::string(fields[3])};
    kernel.info.name = fields[1].substr(0, fields[1].find('@'));
    // A solution's words are told apart by these, and may be a kernel's name or its "name@id".
    for (const std::string& word : {kernel.info.name, kernel.id}) {
      if (kernel.info.name.empty() || word.find_first_of(" =@") != word.npos)
        reject(word, "a kernel's name or id");
    }
    kernel.info.role = known_word<Role>(fields[2]);
    kernels_[std::string(fields[1])] = std::make_shared<Kernel>(std::move(kernel));
  }

  void pin(const Fields& fields) {
    Pin pin{.problem = read_problem(fields[1]), .date = date_in(fields, 3)};
    if (fields[2] != "vendor") pin.solution = read_solution(fields[2], kernels_);
    catalog().pins.push_back(std::move(pin));
  }

  [[nodiscard]] Winner read_winner(const Fields& fields) const {
    Winner winner = fields.size() > 6 ? Document<Winner>::read(fields[6]) : Winner{};
    winner.problem = read_problem(fields[1]);
    winner.math = known_word<Math>(fields[2]);
    winner.solution = read_solution(fields[3], kernels_);
    winner.measured = fields[0] == "exact";
    winner.checked = winner.checked || winner.measured;
    read_evidence(fields[4], winner.evidence);
    const auto versions = versions_.find(fields[5]);
    if (versions == versions_.end()) throw InputError("no versions line defines " + in_quotes(fields[5]));
    winner.evidence.versions = versions->second;
    return winner;
  }

  void call(const Fields& fields) {
    if (contents_.workloads.empty()) throw InputError("no workload line comes before this one");
    WorkloadEntry entry{read_problem(fields[1]), read_count(fields[2]), read_count(fields[3])};
    if (fields.size() > 4) entry.recorded = Document<std::vector<RecordedSpeed>>::read(fields[4]);
    contents_.workloads.back().entries.push_back(std::move(entry));
  }

  Contents contents_;
  KernelWords kernels_;
  std::map<std::string_view, Versions> versions_;
  bool ended_ = false;
};

void Parser::read_line(std::string_view line) {
  if (line.empty() || line.starts_with('#')) return;
  if (ended_) throw InputError("this line comes after the end line");
  const Fields fields = split(line, '\t');
  const auto is = [&fields](std::string_view kind, size_t least_fields) {
    if (fields[0] == kind && fields.size() < least_fields) {
      throw InputError(fmt::format("found {} where {} tab-separated ones should be",
                                   counted(std::ssize(fields), "field"), least_fields));
    }
    return fields[0] == kind;
  };
  if (is("device", 2)) {
    device(fields);
  } else if (is("versions", 3)) {
    versions_[fields[1]] = Document<Versions>::read(fields[2]);
  } else if (is("kernel", 4)) {
    kernel(fields);
  } else if (is("fallback", 2)) {
    catalog().fallbacks.push_back(read_solution(fields[1], kernels_));
  } else if (is("pin", 3)) {
    pin(fields);
  } else if (is("exact", 6) || is("predicted", 6)) {
    catalog().winners.push_back(read_winner(fields));
  } else if (is("runner-up", 7)) {
    if (fields[1] != "exact" && fields[1] != "predicted") reject(fields[1], "exact or predicted");
    catalog().runners_up.push_back(read_winner({fields.begin() + 1, fields.end()}));
  } else if (is("workload", 2)) {
    contents_.workloads.push_back(
        {.name = Document<std::string>::read(fields[1]), .date = date_in(fields, 2)});
  } else if (is("call", 4)) {
    call(fields);
  } else if (is("end", 1)) {
    ended_ = true;
  } else {
    throw InputError("no kind of line begins with " + in_quotes(fields[0]));
  }
}

void check_format(std::string_view text, const std::string& path) {
  if (!text.starts_with(kMagic))
    throw InputError(path + ": this is not an export; name a file that `gemmsmith db export` wrote");
  const std::string_view version = trim(text.substr(0, text.find('\n')).substr(kMagic.size()));
  if (const int64_t number = to_integer(version).value_or(0); number < 1 || number > kFormatVersion) {
    throw InputError(
        fmt::format("{}:1: the format's version is {}, and this gemmsmith reads 1 to {}; upgrade gemmsmith",
                    path, in_quotes(version), kFormatVersion));
  }
}

}  // namespace

Contents parse_text(std::string_view text, const std::string& path) {
  check_format(text, path);
  const std::vector<std::string_view> lines = split(text, '\n');
  Parser parser;
  for (size_t i = 1; i < lines.size(); ++i) {
    try {
      parser.read_line(lines[i]);
    } catch (const Error& error) {
      throw InputError(fmt::format("{}:{}: {}; correct the line, or upgrade if a newer gemmsmith wrote it",
                                   path, i + 1, printable(error.what())));
    }
  }
  if (!parser.ended())
    throw InputError(path + ": the export is truncated, as it has no end line; copy it again");

  Contents contents;
  merge_into(contents, parser.take_contents());  // Version 1 may list one kind of device under two names.
  for (Workload& workload : contents.workloads) sort_heaviest_first(workload.entries);
  return contents;
}

}  // namespace gemmsmith::text
