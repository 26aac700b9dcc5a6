#include <cmath>

#include "solutiondb/json_form.h"
#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {

TEST_CASE("a store gives back what was put, and leaves one file") {
  const ScratchFolder folder;
  const Store store = Store::open_for_reading(sample_database(folder / "a.db"));
  const DeviceInfo device = sample_device();
  store.check();

  const Catalog catalog = store.catalog(device);
  CHECK(to_json_text(catalog.device) == to_json_text(device));
  REQUIRE(catalog.winners.size() == 2);
  CHECK(to_json_text(catalog.winners[1]) == to_json_text(sample_winner(2, sample_solution("large", 4))));
  CHECK(catalog.winners[1].solution.main_kernel().code == sample_kernel("large")->code);
  CHECK(catalog.fallbacks.at(0).name() == "direct.1 any");
  CHECK(catalog.pins.at(0).solution.value_or(Solution{}).kernels == catalog.winners[0].solution.kernels);
  CHECK_FALSE(catalog.pins.at(1).solution.has_value());
  CHECK(to_json_text(store.bests(device)) == to_json_text(catalog.winners));

  const WorkloadEntry entry = store.workloads().at(0).entries.at(0);
  CHECK(entry.problem == sample_problem(2));
  CHECK(entry.calls == 7);
  CHECK(entry.recorded == std::vector<RecordedSpeed>{{"old card", 1234.5}});

  CHECK(store.measurements(device).size() == 4);
  CHECK(store.measurements(device, sample_problem(1)).at(1).detail == "at row 3");
  CHECK(store.count_measurements(device) ==
        std::map<Outcome, int64_t>{{Outcome::timed, 2}, {Outcome::wrong, 2}});
  CHECK(store.with_code(*sample_kernel("small"))->source == "// small");
  CHECK(store.with_code(*sample_kernel("loser"))->code.empty());
  CHECK(store.with_code(*sample_kernel("unheard of")) == nullptr);
  CHECK(store.catalog(sample_device("Card B")).winners.empty());
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

TEST_CASE("putting again replaces") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(sample_database(folder / "a.db"));
  const DeviceInfo device = sample_device();

  store.put_workload({"app", {{sample_problem(9), 1, 1}}});
  CHECK(store.workloads().at(0).entries.size() == 1);
  store.put_winner(device, sample_winner(1, sample_solution("large"), 3));
  CHECK(store.catalog(device).winners.size() == 2);
  CHECK(store.catalog(device).winners[0].evidence.time_us == 3);
  CHECK(store.bests(device)[0].evidence.time_us == 10);
  CHECK(store.remove_pin(device, sample_problem(3)));
  CHECK_FALSE(store.remove_pin(device, sample_problem(3)));

  Measurement trial{sample_problem(1), sample_solution("small"), Outcome::timed, 4};
  store.put_measurements(device, {trial});
  CHECK(store.measurements(device, trial.problem).size() == 2);
  trial.versions.driver = "newer";
  store.put_measurements(device, {trial});
  CHECK(store.measurements(device, trial.problem).size() == 3);
  store.check();
}

TEST_CASE("a prediction replaces a prediction, and never a measured winner") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "a.db");
  const auto time_after_putting = [&store](double time_us, bool measured) {
    Winner winner = sample_winner(1, sample_solution("small"), time_us);
    winner.measured = measured;
    store.put_winner(sample_device(), winner);
    return store.catalog(sample_device()).winners.at(0).evidence.time_us;
  };
  CHECK(time_after_putting(1, false) == 1);
  CHECK(time_after_putting(2, false) == 2);
  CHECK(time_after_putting(3, true) == 3);
  CHECK(time_after_putting(4, false) == 3);
}

TEST_CASE("odd numbers and names keep their checksums") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "file:odd?.db");
  Winner winner = sample_winner(INT64_MAX / 1000, sample_solution("k"), HUGE_VAL);
  winner.evidence.spread = -0.0;
  winner.evidence.error = std::nan("");
  store.put_winner(sample_device("'; --\xff"), winner);
  store.check();
  CHECK(store.catalogs().at(0).winners.at(0).problem == winner.problem);
}

TEST_CASE("a failed transaction leaves nothing") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(folder / "a.db");
  const DeviceInfo device = sample_device();
  const Winner winner = sample_winner(1, sample_solution("small"));
  const auto abandoned = [&] {
    store.put_winner(device, winner);
    throw Error("stop");
  };
  CHECK_THROWS_WITH(store.transaction(abandoned), "stop");
  CHECK(store.devices().empty());

  store.transaction([&] {
    CHECK_THROWS_WITH(store.transaction(abandoned), "stop");
    store.put_winner(device, winner);
  });
  CHECK(store.catalog(device).winners.size() == 1);

  const Solution uncompiled{"direct.1", {{Role::gemm, sample_kernel("bare", Role::gemm, 0)}}};
  CHECK_THROWS_WITH(store.put_winner(device, sample_winner(2, uncompiled)), holds("bare"));
  CHECK(store.kernels().size() == 1);
}

TEST_CASE("users may query, delete winners and change versions") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  CHECK(user_sql(path, "SELECT op, type, trans_a, m, n, k, lda, beta_zero FROM problems WHERE m = 2") ==
        "gemm|f32|N|2|96|64|2|1\n");
  user_sql(path,
           "UPDATE versions SET compiler = 'cc 0'; UPDATE kernels SET compiler = 'cc 0';"
           "DELETE FROM winners WHERE problem_id IN (SELECT id FROM problems WHERE m = 1)");
  const Catalog catalog = Store::open_for_writing(path).catalog(sample_device());
  REQUIRE(catalog.winners.size() == 1);
  CHECK(catalog.winners[0].evidence.versions.compiler == "cc 0");
  CHECK(catalog.winners[0].solution.main_kernel().code == sample_kernel("large")->code);
}

TEST_CASE("the manual's SQL gives rows") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  const std::string manual = bytes_of(source_folder() / "docs/database.md");
  const std::string fence = "```sql\n";
  std::string rows;
  for (size_t at = manual.find(fence); at != std::string::npos; at = manual.find(fence, at)) {
    at += fence.size();
    rows += user_sql(path, manual.substr(at, manual.find("```", at) - at));
  }
  CHECK(rows == "f32|NN|1|96|64|small|-12.5\nf32|NN|2|96|64|large|-17.5\nloser|168|wrong|2|at row 3\n");
}

TEST_CASE("JSON forms tolerate absent and unknown fields") {
  const auto info = from_json_text<KernelInfo>(R"({"name": "k", "box_a": {"inner": 8}, "later": [1]})");
  CHECK(info.name == "k");
  CHECK(info.box_a.inner == 8);
  CHECK(info.max_extent == INT64_MAX);
  CHECK_THROWS_AS(from_json_text<KernelInfo>(R"({"role": "fuse"})"), UnknownWord);

  const auto winner = from_json_text<Winner>(to_json_text(sample_winner(5, sample_solution("k", 2))));
  CHECK(winner.problem == sample_problem(5));
  CHECK(winner.solution.name() == "direct.1 k reduce splits=2");
  CHECK(winner.solution.main_kernel().info.box_a.swizzle_bytes == 128);
  CHECK(winner.solution.main_kernel().code.empty());
}

}  // namespace gemmsmith::test
