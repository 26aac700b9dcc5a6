// An application that runs on the stand-ins for the vendors' libraries. The CPU runs what is served.
#pragma once

#include "tests/dropin/application.h"
#include "tests/dropin/stand_in.h"
#include "tests/library/databases.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {

constexpr int kLong = 2048;

struct Words {
  const char* sgemm;
  int none, right, lower, unit, fast_math;
};
inline const Words kNvidia{"cublasSgemm_v2", 0, 1, 0, 1, 3};
inline const Words kAmd{"rocblas_sgemm", 111, 142, 122, 132, 1};

/// Loads the vendors as Python loads PyTorch: where RTLD_NEXT does not look.
inline Device& start_application() {
  REQUIRE(dlopen(GEMMSMITH_STAND_IN, RTLD_NOW | RTLD_LOCAL) != nullptr);
  static const std::shared_ptr<Device> device = open_device("cpu");
  return *device;
}

inline std::string fate(int status, Floats& output, const std::vector<float>& expected) {
  const std::vector<float> result = output.read();
  output.restore();
  if (status == 0 && result == expected) return "served";
  return status == kReachedVendor && result == output.values ? "forwarded" : "wrong";
}

inline std::string fate_of_sgemm(const Words& words, Product product, StandInHandle handle = {}) {
  return fate(product.sgemm(words.sgemm, &handle, words.none), product.c, product.expected());
}

inline std::string output_of(const std::string& application, const std::vector<std::string>& variables) {
  const Ending ending = run_application(application, GEMMSMITH_PRELOAD_ON_CPU, variables);
  INFO(ending.output);
  CHECK(ending.succeeded);
  return ending.output;
}

/// All but a few share one kernel, which is compiled once.
inline Winner cpu_winner(const Problem& problem, double speedup = 2) {
  Winner winner = winner_of(problem, open_device("cpu")->info(), speedup,
                            {{"tile_m", {"64"}}, {"tile_n", {"192"}}, {"splits", {"1"}}});
  winner.evidence.lt_us = winner.evidence.vendor_us;
  return winner;
}

/// A database for the CPU, for as long as this lives.
class ScratchDatabase {
 public:
  explicit ScratchDatabase(std::vector<Winner> winners, std::vector<Pin> pins = {}) {
    write_database(path(), {open_device("cpu")->info(), std::move(winners), std::move(pins)});
  }

  [[nodiscard]] std::string path() const { return folder_ / "tuned.db"; }
  [[nodiscard]] std::string variable() const { return "GEMMSMITH_DB=" + path(); }

 private:
  ScratchFolder folder_;
};

}  // namespace gemmsmith::test
