// The report, in a headless browser.
#include "tests/solutiondb/samples.h"
#include "tests/support/program.h"

namespace gemmsmith::test {
namespace {

constexpr const char* kHostile = "</script><img src=x onerror=\"document.title='broken'\">{{script}}<!--";

Solution solution(const std::string& name) {
  Kernel kernel = *sample_kernel(name);
  kernel.info.box_a = {};
  return {"direct.1", {{Role::gemm, std::make_shared<Kernel>(kernel)}}};
}

/// Six measured shapes of 100 calls: five take 10 us and one 20 us, against the vendor's 12.5. One is
/// predicted.
void write_sweep(const std::string& path) {
  Store store = Store::open_for_writing(path);
  Workload workload{.name = kHostile};
  for (int64_t i = 1; i <= 7; ++i) {
    Winner winner = sample_winner(64 * i, solution(i == 6 ? "=slow" : "quick"), i == 6 ? 20 : 10);
    winner.measured = i < 7;
    store.put_winner(sample_device(), winner);
    workload.entries.push_back({winner.problem, 100, 1, {{kHostile, 50.0 * static_cast<double>(i)}}});
  }
  store.put_workload(workload);
}

bool has_browser(const ScratchFolder& folder) {
  return run_in(folder.path(), "command -v chromium").status == 0;
}

/// What the probe says of the report of a.db. With the fragment "#top" it stops after the summary.
std::string seen_in_browser(const ScratchFolder& folder, const std::string& fragment = "") {
  const std::string page = run_in(folder.path(), "gemmsmith report --db a.db -o -").out;
  const std::string probe = bytes_of(source_folder() / "tests/db_commands/report_probe.js");
  write_bytes(folder / "probed.html", page + "<script>" + probe + "</script>");
  const Result browser = run_in(
      folder.path(),
      "HOME=\"$PWD\" timeout 240 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
      "--disable-background-networking --disable-component-update --no-first-run --dump-dom "
      "\"file://$PWD/probed.html" +
          fragment + "\"");
  return browser.out.empty() ? browser.err : browser.out;
}

}  // namespace

TEST_CASE("the report adds up, sorts, filters, and keeps text as text") {
  const ScratchFolder folder;
  write_sweep(folder / "a.db");
  REQUIRE(run_in(folder.path(), "gemmsmith report --db a.db -o a.html").status == 0);
  const std::string page = bytes_of(folder / "a.html");
  CHECK_THAT(page, !holds("<img") && !holds("https://") && !holds("<link"));

  if (!has_browser(folder)) return report_skip("the report's script: no chromium");
  const std::string seen = seen_in_browser(folder);
  CHECK_THAT(seen, holds("errors: 0\n") && holds("images: 0\n") && holds("title: gemmsmith: a.db\n"));
  CHECK_THAT(seen, holds("headline: Saves 500 µs (6.7%) on 6 of 7 shapes\n"));
  CHECK_THAT(seen, holds("figures: 1.07×|1.11×|0.625×|6|1|6|1|2\n"));
  CHECK_THAT(seen, holds("dots: 5 faster, 1 slower, 1 hollow\n"));
  CHECK_THAT(seen, holds("sweep: 3 lines; hostile label shown: true\n"));
  CHECK_THAT(seen, holds("loss: gemm f32 NN 384x96x64|20.0 µs|0.625×|750 µs\n"));
  CHECK_THAT(seen, holds("tooltip: gemm f32 NN 384x96x64\n"));
  CHECK_THAT(seen, holds("slowest first: gemm f32 NN 384x96x64\n"));
  CHECK_THAT(seen, holds("filtered: 1 of 7 shapes, gemm f32 NN 448x96x64, ≈\n"));
}

TEST_CASE("the report leads with each workload's best mode") {
  const ScratchFolder folder;
  if (!has_browser(folder)) return report_skip("the report's script: no chromium");
  {
    Store store = Store::open_for_writing(folder / "a.db");
    for (const auto& [name, m, split_us] : {std::tuple{"gains", 64, 4.0}, {"ties", 128, 9.9}}) {
      Winner split = sample_winner(m, solution("pieces"), split_us);
      split.math = Math::split;
      store.put_winner(sample_device(), sample_winner(m, solution("quick")));
      store.put_winner(sample_device(), split);
      store.put_workload({name, {{split.problem, 100, 1}}});
    }
    Winner emulated = sample_winner(64, solution("residues"));  // No workload gains from it.
    emulated.problem.type = emulated.problem.out_type = Type::f64;
    emulated.math = Math::emulate;
    store.put_winner(sample_device(), emulated);
  }
  CHECK_THAT(seen_in_browser(folder, "#top"),
             holds("math: split; split|ieee\n") && holds("errors: 0\n") &&
                 holds("|gemmsmith run --db shipped.db --math split -- ./app\n"));
}

TEST_CASE("the report advises no drop-in that would forward every call") {
  const ScratchFolder folder;
  if (!has_browser(folder)) return report_skip("the report's script: no chromium");
  Winner winner = sample_winner(64, solution("quick"));
  winner.measured = winner.checked = false;
  winner.evidence.vendor_us.reset();
  Store::open_for_writing(folder / "a.db").put_winner(sample_device(), winner);
  CHECK_THAT(seen_in_browser(folder, "#top"),
             holds("errors: 0\n") && holds("deploy: gemmsmith tune --db a.db -- ./app\n"));
}

TEST_CASE("the report says where a call to the Lt library has another fate") {
  const ScratchFolder folder;
  Winner winner = sample_winner(64, solution("quick"), 5);
  winner.evidence.vendor_us = 10;
  winner.evidence.lt_us = 2;
  Store::open_for_writing(folder / "a.db").put_winner(sample_device(), winner);
  CHECK_THAT(run_in(folder.path(), "gemmsmith report --db a.db -o -").out,
             holds("our kernel is the fastest; in an Lt call it forwards"));
}

TEST_CASE("the report advises verify first if any winner awaits it") {
  const ScratchFolder folder;
  if (!has_browser(folder)) return report_skip("the report's script: no chromium");
  Winner stale = sample_winner(64, solution("quick"));
  stale.measured = stale.checked = false;
  Store::open_for_writing(folder / "a.db").put_winner(sample_device(), stale);
  if (GENERATE(false, true))
    Store::open_for_writing(folder / "a.db")
        .put_winner(sample_device(), sample_winner(128, solution("quick")));
  CHECK_THAT(seen_in_browser(folder, "#top"),
             holds("errors: 0\n") && holds("deploy: gemmsmith verify --db a.db|gemmsmith db ship a.db"));
}

TEST_CASE("the report tells problems apart by every option") {
  const ScratchFolder folder;
  write_sweep(folder / "a.db");
  Problem fused = sample_problem(64);
  fused.compute = Compute::tf32;
  fused.activation = Activation::gelu;
  Store::open_for_writing(folder / "a.db").put_workload({"fused", {{fused, 1, 1}}});
  CHECK_THAT(run_in(folder.path(), "gemmsmith report --db a.db -o -").out,
             holds("\"gemm f32 NN\"") && holds("\"gemm f32 NN compute tf32 +gelu,\"") &&
                 holds("64x96x64 compute=tf32 activation=gelu"));
}

TEST_CASE("a database with no winners gets no report") {
  const ScratchFolder folder;
  Store::open_for_writing(folder / "a.db");
  const Result result = run_in(folder.path(), "gemmsmith report --db a.db -o a.html");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, holds("no winners"));
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

}  // namespace gemmsmith::test
