// Made-up records, and ways to look at a database from outside.
#pragma once

#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <string>

#include "solutiondb/store.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {

inline DeviceInfo sample_device(const std::string& model = "Card A") {
  return {.platform = Platform::cuda,
          .model = model,
          .arch = "sm_90",
          .units = 132,
          .clock_ghz = 1.75,
          .memory_gb_per_s = 3000,
          .memory_bytes = int64_t{model == "Card A" ? 80 : 141} << 30};
}

inline DeviceInfo sample_amd_device(const std::string& model = "Card A") {
  DeviceInfo device = sample_device();
  device.platform = Platform::hip;
  device.model = model;
  device.arch = "gfx942";
  return device;
}

inline Problem sample_problem(int64_t m) { return packed({.m = m, .n = 96, .k = 64}); }

inline KernelPtr sample_kernel(const std::string& name, Role role = Role::gemm, size_t code_bytes = 200) {
  Kernel kernel{.arch = "sm_90", .id = "id-" + name, .compiler = "cc 1", .source = "// " + name};
  kernel.info = {
      .name = name, .parameters = {{"tile_m", 64}}, .role = role, .tile_m = 64, .box_a = {64, 32, 128}};
  kernel.resources.registers = 168;
  while (kernel.code.size() < code_bytes) kernel.code += name + '\0' + '\xff';
  return std::make_shared<Kernel>(kernel);
}

inline Solution sample_solution(const std::string& name, int splits = 1) {
  Solution solution{"direct.1", {{Role::gemm, sample_kernel(name)}}, {.splits = splits}};
  if (splits > 1) solution.kernels[Role::reduce] = sample_kernel("reduce", Role::reduce);
  return solution;
}

inline Winner sample_winner(int64_t m, const Solution& solution, double time_us = 10) {
  return {sample_problem(m),
          Math::ieee,
          solution,
          true,
          {time_us, 0.01, 20, 12.5, 1e-7, "2026-01-02T03:04:05Z", {"cc 1", "driver 2", "blas 3"}, "5ea7c4"}};
}

/// Something in every table.
inline void fill_with_samples(Store& store, const DeviceInfo& device = sample_device()) {
  store.put_workload({"app", {{sample_problem(2), 7, 3, {{"old card", 1234.5}}}, {sample_problem(1), 5, 1}}},
                     "2026-01-01T00:00:00Z");
  for (const Winner& winner :
       {sample_winner(1, sample_solution("small")), sample_winner(2, sample_solution("large", 4))}) {
    store.put_winner(device, winner);
    store.put_best(device, winner);
    store.put_measurements(
        device, {{winner.problem, winner.solution, Outcome::timed, 9.5, 3, true},
                 {winner.problem, sample_solution("loser"), Outcome::wrong, 0, 0, false, "at row 3"}});
  }
  store.put_fallback(device, sample_solution("any"));
  store.put_pin(device, {sample_problem(3), sample_solution("small"), "2026-01-03T00:00:00Z"});
  store.put_pin(device, {sample_problem(4), std::nullopt, "2026-01-03T00:00:00Z"});
}

inline std::string sample_database(const std::string& path, const DeviceInfo& device = sample_device()) {
  Store store = Store::open_for_writing(path);
  store.transaction([&] { fill_with_samples(store, device); });
  return path;
}

inline std::string bytes_of(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

inline void write_bytes(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

inline std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

/// Starts a process that succeeds if `work` returns true.
inline pid_t in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child > 0) return child;
  try {
    _exit(work() ? 0 : 1);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(1);
  }
}

inline bool succeeded(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

/// Runs SQL as a user would, and returns the rows as the sqlite3 shell prints them.
inline std::string user_sql(const std::string& path, const std::string& script) {
  const auto print = [](void* output, int count, char** cells, char**) {
    auto& text = *static_cast<std::string*>(output);
    for (int i = 0; i < count; ++i)
      text += std::string(cells[i] != nullptr ? cells[i] : "") + (i + 1 < count ? "|" : "\n");
    return 0;
  };
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  std::string output;
  const int status = sqlite3_exec(database, script.c_str(), print, &output, nullptr);
  const std::string message = sqlite3_errmsg(database);
  sqlite3_close(database);
  if (status != SQLITE_OK) throw std::runtime_error(message);
  return output;
}

}  // namespace gemmsmith::test
