#include <algorithm>

#include "solutiondb/json_form.h"
#include "solutiondb/text/text_form.h"
#include "solutiondb/text/words.h"
#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {
namespace {

Winner dated_winner(int64_t m, const std::string& kernel, const std::string& year, bool measured = true) {
  Winner winner = sample_winner(m, sample_solution(kernel));
  winner.measured = winner.checked = measured;
  winner.evidence.date = year;
  return winner;
}

std::string sample_text(const ScratchFolder& folder) {
  return text::export_text(contents_of(sample_database(folder / "a.db"), Extent::workloads));
}

}  // namespace

TEST_CASE("merging prefers measured, then newer, in any order") {
  const ScratchFolder folder;
  const DeviceInfo device = sample_device();
  std::vector<std::string> paths{sample_database(folder / "a.db"), folder / "b.db", folder / "c.db"};
  {
    Store b = Store::open_for_writing(paths[1]);
    b.put_winner(device, dated_winner(1, "guess", "2030", false));
    b.put_winner(device, dated_winner(2, "newer", "2030"));
    b.put_winner(device, dated_winner(5, "tie1", "2030"));
    b.put_pin(device, {sample_problem(3), std::nullopt, "2030"});
    b.put_measurements(device, {{sample_problem(1), sample_solution("loser"), Outcome::timed, 1}});
    Store c = Store::open_for_writing(paths[2]);
    c.put_winner(device, dated_winner(2, "older", "2020"));
    c.put_winner(device, dated_winner(5, "tie2", "2030"));
    c.put_winner(sample_device("Card B"), dated_winner(1, "other", "2020"));
    c.put_workload({"app", {{sample_problem(5), 1, 1}}}, "2030");
  }

  std::set<std::string> results;
  do {
    Contents merged;
    for (const std::string& path : paths) merge_into(merged, contents_of(path, Extent::everything));
    std::filesystem::remove(folder / "all.db");
    Store all = Store::open_for_writing(folder / "all.db");
    put_contents(all, merged);
    results.insert(text::export_text(contents_of(all, Extent::workloads)) +
                   to_json_text(all.measurements(device)) + to_json_text(all.bests(device)));
  } while (std::ranges::next_permutation(paths).found);
  CHECK(results.size() == 1);

  const Store all = Store::open_for_reading(folder / "all.db");
  const Catalog catalog = all.catalog(device);
  CHECK(all.devices().size() == 2);
  CHECK(catalog.winners.at(0).solution.name() == "direct.1 small");
  CHECK(catalog.winners.at(1).solution.name() == "direct.1 newer");
  CHECK(catalog.pins.size() == 2);
  CHECK_FALSE(catalog.pins.at(0).solution.has_value());
  CHECK(all.count_measurements(device).at(Outcome::wrong) == 2);
  CHECK(all.workloads().at(0).entries.size() == 1);
  CHECK(all.with_code(*sample_kernel("small"))->source == "// small");
}

TEST_CASE("among predictions, merging prefers a checked one, then a stale speed-up") {
  Winner checked = dated_winner(1, "checked", "2010", false), bare = dated_winner(1, "bare", "2030", false);
  const Winner stale = dated_winner(1, "stale", "2020", false);
  checked.checked = true;
  bare.evidence.vendor_us.reset();
  for (const auto& [better, worse] : {std::pair{checked, stale}, {stale, bare}}) {
    for (const auto& [one, other] : {std::pair{better, worse}, {worse, better}}) {
      Catalog merged{.winners = {one}};
      merge_into(merged, Catalog{.winners = {other}});
      CHECK(merged.winners.at(0).solution.name() == better.solution.name());
    }
  }
}

TEST_CASE("problems are spelled briefly, and read back whole") {
  Problem padded = packed(
      {.type = Type::f16, .trans_a = Trans::transpose, .bias = true, .m = 3, .n = 4, .k = 5, .batch = 6});
  padded.ldb = 8;
  padded.stride_b = 0;
  const Problem solve = packed({.op = Op::trsm,
                                .side = Side::right,
                                .uplo = Uplo::lower,
                                .diag = Diag::unit,
                                .batch_kind = BatchKind::pointers,
                                .m = 7,
                                .n = 9,
                                .batch = 2});
  CHECK(text::spell(sample_problem(1)) == "gemm f32 NN 1x96x64");
  CHECK(text::spell(padded) == "gemm f16 TN 3x4x5 out_type=f32 bias=1 batch=6 ldb=8 stride_b=0");
  for (const Problem& problem : {sample_problem(1), padded, solve})
    CHECK(text::read_problem(text::spell(problem)) == problem);
}

TEST_CASE("an export reads back as it was written") {
  const ScratchFolder folder;
  {
    // Two kernels of one name, as a change of compiler leaves them.
    Kernel recompiled = *sample_kernel("small");
    recompiled.id = "later";
    Store store = Store::open_for_writing(folder / "a.db");
    store.put_winner(sample_device(),
                     sample_winner(8, {"direct.1", {{Role::gemm, std::make_shared<Kernel>(recompiled)}}}));
    store.put_workload({"tab\there\nand a line", {{sample_problem(8), 1, 1}}});
  }
  const std::string exported = sample_text(folder);
  CHECK_THAT(exported, holds("\nexact\tgemm f32 NN 2x96x64\tieee\tdirect.1 large reduce splits=4\t10 0.01 20 "
                             "12.5 1e-07 2026-01-02T03:04:05Z 5ea7c4\tv1\n"));
  const Contents parsed = text::parse_text(exported, "a.txt");
  CHECK(text::export_text(parsed) == exported);
  CHECK(parsed.devices.at(0).catalog.winners.at(2).solution.main_kernel().id == "later");
  CHECK(parsed.workloads.at(0).entries.at(0).problem == sample_problem(2));
}

TEST_CASE("a workload with no date survives its export") {
  const std::string exported = text::export_text({.workloads = {{.name = "undated"}}});
  CHECK(text::export_text(text::parse_text(exported, "a.txt")) == exported);
}

TEST_CASE("a bad export is refused with its line") {
  const ScratchFolder folder;
  const std::string good = sample_text(folder);
  const auto check_edit = [&good](const std::string& from, const std::string& to,
                                  const std::string& message) {
    const size_t at = good.find(from);
    const std::string place =
        "a.txt:" + std::to_string(std::ranges::count(good.substr(0, at), '\n') + 1) + ": ";
    CHECK_THROWS_WITH(text::parse_text(std::string(good).replace(at, from.size(), to), "a.txt"),
                      holds(place) && holds(message));
  };
  check_edit("export\t2", "export\t3", "upgrade");
  check_edit("1x96x64", "1x9o6x64", "9o6");
  check_edit("1x96x64", "1x96x64 ldb=3", "ldb");
  check_edit("1x96x64", "9223372036854775807x9223372036854775807x64 batch=3", "");
  check_edit("1x96x64", "1x96x64 sparsity=2", "sparsity");
  check_edit("5ea7c4\tv1", "5ea7c4\tv1\t{\"withdrawn\":true}", "withdrawn");
  check_edit("splits=4", "splats=4", "splats");
  check_edit("splits=4", "splits=0", "splits");
  check_edit("direct.1 large", "direct.1 larger", "larger");
  check_edit("\tid-large", "\tid large", "a kernel's name or id");
  check_edit("\tieee\t", " ", "fields");
  check_edit("\"units\":132", "\"units\":\"many\"", "cannot make sense");
  check_edit("\"units\":132", "\"units\":5e67", "cannot make sense");
  check_edit("\"units\":132", "\"units\":4294967428", "cannot make sense");
  CHECK_THROWS_WITH(text::parse_text(good.substr(0, good.rfind("call")), "a.txt"), holds("truncated"));
  CHECK_THROWS_WITH(text::parse_text("SQLite format 3", "a.txt"), holds("not an export"));
}

}  // namespace gemmsmith::test
