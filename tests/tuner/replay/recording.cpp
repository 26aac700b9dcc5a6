#include "tests/tuner/replay/recording.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "solutiondb/json_form.h"

namespace gemmsmith::test {
namespace {

std::unique_ptr<gzFile_s, int (*)(gzFile)> open_gzip(const std::string& path, const char* mode) {
  gzFile file = gzopen(path.c_str(), mode);
  if (file == nullptr) throw Error("cannot open " + path);
  return {file, gzclose};
}

/// Numbers the distinct lines of one kind, and writes each the first time.
size_t number_of(const std::string& line, std::map<std::string, size_t>& numbers, std::string& text) {
  const auto [entry, added] = numbers.try_emplace(line, numbers.size());
  if (added) text += line + "\n";
  return entry->second;
}

template <class T>
T rest_of(std::istream& line) {
  std::string json;
  std::getline(line, json);
  return from_json_text<T>(json);
}

}  // namespace

double Recording::Shape::best_us(Math math) const {
  double best = std::numeric_limits<double>::infinity();
  for (const Timed& timed : timings) {
    if (timed.solution.math() <= math) best = std::min(best, timed.time_us);
  }
  return best;
}

double Recording::Shape::time_us(const Solution& solution) const {
  const auto found = std::ranges::find_if(timings, [&solution](const Timed& timed) {
    return timed.solution.settings == solution.settings && timed.solution.kernels == solution.kernels &&
           timed.solution.plan == solution.plan;
  });
  return found == timings.end() ? 0 : found->time_us;
}

Workload Recording::workload() const {
  Workload workload{"recording"};
  for (const auto& [problem, shape] : shapes) workload.entries.push_back({problem, shape.calls, 1});
  return workload;
}

void write_recording(const Recording& recording, const std::string& path) {
  std::string text = fmt::format("device {}\n", to_json_text(recording.device));
  std::map<std::string, size_t> kernels, recipes;
  for (const auto& [problem, shape] : recording.shapes) {
    std::map<std::pair<size_t, Settings>, double> times;  // In order, they compress better.
    for (const auto& [solution, time_us] : shape.timings) {
      std::string recipe = "recipe " + solution.plan;
      for (const auto& [role, kernel] : solution.kernels) {
        recipe += fmt::format(" {}", number_of("kernel " + to_json_text(kernel->info), kernels, text));
      }
      times[{number_of(recipe, recipes, text), solution.settings}] = time_us;
    }
    text += fmt::format("shape {} {}\n", shape.calls, to_json_text(problem));
    for (const auto& [key, time_us] : times) {
      const auto& [recipe, settings] = key;
      text += fmt::format("{} {} {} {} {:.4g}\n", recipe, settings.splits, settings.group, settings.leaf,
                          time_us);
    }
  }
  if (gzwrite(open_gzip(path, "wb9").get(), text.data(), text.size()) == 0)
    throw Error("cannot write " + path);
}

Recording read_recording(const std::string& path) {
  Recording recording;
  std::vector<KernelPtr> kernels;
  std::vector<Solution> recipes;
  Recording::Shape* shape = nullptr;
  const auto file = open_gzip(path, "rb");
  for (std::array<char, 4096> buffer{}; gzgets(file.get(), buffer.data(), buffer.size()) != nullptr;) {
    std::istringstream line(buffer.data());
    std::string word;
    line >> word;
    if (word == "device") {
      recording.device = rest_of<DeviceInfo>(line);
    } else if (word == "kernel") {
      const auto info = rest_of<KernelInfo>(line);
      kernels.push_back(std::make_shared<Kernel>(Kernel{info, recording.device.arch, info.name}));
    } else if (word == "recipe") {
      line >> recipes.emplace_back().plan;
      for (size_t number = 0; line >> number;)
        recipes.back().kernels[kernels.at(number)->info.role] = kernels[number];
    } else if (int64_t calls = 0; word == "shape" && line >> calls) {
      shape = &(recording.shapes[rest_of<Problem>(line)] = {calls});
    } else if (shape != nullptr) {
      auto& [solution, time_us] = shape->timings.emplace_back(Recording::Timed{recipes.at(std::stoul(word))});
      line >> solution.settings.splits >> solution.settings.group >> solution.settings.leaf >> time_us;
    }
  }
  return recording;
}

}  // namespace gemmsmith::test
