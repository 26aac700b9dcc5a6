// Databases and exports that the first release wrote; see tests/release1/databases/make.sh. No code is run.
#include <algorithm>
#include <cstdlib>

#include "solutiondb/contents.h"
#include "solutiondb/json_form.h"
#include "solutiondb/text/text_form.h"
#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {
namespace {

std::filesystem::path fixture(const std::string& name) {
  return source_folder() / "tests/release1/databases" / name;
}

std::string unpacked(const std::string& archive, const std::string& path) {
  const std::string line = "xz -dc '" + archive + "' > '" + path + "'";
  REQUIRE(std::system(line.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  return path;
}

std::string after_first_line(const std::string& text) { return text.substr(text.find('\n')); }

/// Every stored row, by content. It is plain SQL, and shares nothing with the store's reader.
std::string rows_in(const std::string& path) {
  std::string script = R"(
    CREATE TEMP VIEW p AS SELECT id, json_array(op, type, out_type, trans_a, trans_b, side, uplo, diag, batch_kind,
      bias, beta_zero, m, n, k, batch, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d) AS p FROM problems;
    CREATE TEMP VIEW d AS SELECT id, json_array(model, arch, units) AS d FROM devices;
    CREATE TEMP VIEW v AS SELECT id, json_array(compiler, driver, vendor) AS v FROM versions;
    CREATE TEMP TABLE s AS SELECT id, json_array(plan, coalesce(json_extract(settings, '$.splits'), 1),
      coalesce(json_extract(settings, '$.group'), 1), coalesce(json_extract(settings, '$.leaf'), 0),
      (SELECT group_concat(name || identity) FROM json_each(kernels) j JOIN kernels k
       ON k.id = json_extract(j.value, '$[1]'))) AS s FROM solutions;
    SELECT 'call', name, date, position, p, calls, records, recorded FROM calls JOIN workloads w ON w.id = workload_id
      JOIN p ON p.id = problem_id ORDER BY 2, 4;
    SELECT 'code', name, identity, hex(code), source FROM kernels JOIN kernel_code c ON c.kernel_id = id
      LEFT JOIN kernel_sources t ON t.kernel_id = id ORDER BY 2, 3;
    SELECT 'fallback', d, name, s FROM fallbacks JOIN d ON d.id = device_id JOIN s ON s.id = solution_id ORDER BY 2, 3;
  )";
  const std::string joins =
      " JOIN d ON d.id = device_id JOIN p ON p.id = problem_id LEFT JOIN s ON s.id = solution_id";
  const std::string timed = joins + " JOIN v ON v.id = versions_id ORDER BY 1, 2, 3, 4, 5;";
  const std::string winner =
      "SELECT d, p, s, v, math, measured, time_us, spread, samples, vendor_us, error, date, search FROM ";
  script += "SELECT d, p, s, date FROM pins" + joins + " ORDER BY 1, 2;";
  script += "SELECT d, p, s, v, outcome, time_us, samples, checked, detail FROM measurements" + timed;
  return user_sql(path, script + winner + "winners" + timed + winner + "bests" + timed);
}

/// Each value of each kernel's record in `original` is what `store` gives.
void check_kernel_records(const std::string& original, const Store& store) {
  for (const KernelPtr& kernel : store.kernels()) {
    const auto stored = nlohmann::json::parse(
        user_sql(original, "SELECT record FROM kernels WHERE identity = '" + kernel->id + "' AND name = '" +
                               kernel->info.name + "'"));
    const nlohmann::json read = encode(kernel->info);
    nlohmann::json overlaid = read;
    overlaid.merge_patch(stored);
    CHECK(overlaid == read);
  }
}

/// Reads a file, copies it, and upgrades it.
void check_survives(const ScratchFolder& folder, const std::string& path) {
  const std::string bytes = bytes_of(path);
  const std::string rows = rows_in(path);
  const Contents contents = contents_of(path, Extent::everything);
  CHECK(Store::open_for_reading(path).format() == 1);
  CHECK((bytes_of(path) == bytes));

  Store copy = Store::open_for_writing(folder / "copy.db");
  put_contents(copy, contents);
  CHECK((rows_in(copy.path()) == rows));
  check_kernel_records(path, copy);

  Store upgraded = Store::open_for_writing(path);
  CHECK(upgraded.format() == 2);
  CHECK((rows_in(path) == rows));
  const std::string layout =
      "SELECT m.name, c.name, c.type, c.pk FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c"
      " ORDER BY 1, c.cid";
  CHECK(user_sql(path, layout) == user_sql(copy.path(), layout));

  // The old rows are found again by their keys, so nothing is stored twice.
  const std::string counts =
      "SELECT count(*) FROM solutions UNION ALL SELECT count(*) FROM problems UNION ALL SELECT count(*) FROM "
      "kernels";
  const std::string counts_before = user_sql(path, counts);
  put_contents(upgraded, contents);
  CHECK(user_sql(path, counts) == counts_before);
  CHECK((rows_in(path) == rows));
  CHECK(upgraded.check() == 0);
}

}  // namespace

TEST_CASE("the first release's databases open, copy and upgrade whole") {
  const std::string name = GENERATE("tuned", "merged", "shipped");
  CAPTURE(name);
  const ScratchFolder folder;
  const std::string path = unpacked(fixture(name + ".db.xz"), folder / "a.db");
  CHECK(user_sql(path, "SELECT count(*) FROM sqlite_master WHERE name IN ('snapshot', 'seal')") ==
        (name == "shipped" ? "2\n" : "0\n"));
  CHECK_THAT(rows_in(path), holds("fallback|") && holds("code|") && holds("\"trsm\""));

  // A device's record may have gained fields, so the release's text is compared after a round trip.
  const std::string exported = bytes_of(fixture(name + ".txt"));
  CHECK(text::export_text(contents_of(path, Extent::workloads)) ==
        text::export_text(text::parse_text(exported, name)));
  check_survives(folder, path);
}

TEST_CASE("the first release's exports read back line for line") {
  const std::string exported = bytes_of(fixture("merged.txt"));
  REQUIRE(exported.starts_with("gemmsmith-export\t1\n"));
  const std::string again = text::export_text(text::parse_text(exported, "merged.txt"));
  std::istringstream lines(after_first_line(exported));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("device")) CHECK_THAT(again, holds(line + "\n"));
  }
}

TEST_CASE("the H100 database that the first release shipped survives whole") {
  const std::filesystem::path archive = shared_folder() / "release-1/h100-decode.db.xz";
  if (!std::filesystem::exists(archive)) return report_skip("no " + archive.string());
  const ScratchFolder folder;
  const std::string path = unpacked(archive, folder / "a.db");
  const Catalog catalog = Store::open_for_reading(path).catalogs().at(0);
  CHECK(catalog.winners.size() == 117);
  CHECK(std::ranges::all_of(catalog.winners, &Winner::checked));
  check_survives(folder, path);
}

TEST_CASE("an upgrade that fails leaves the file as it was") {
  const ScratchFolder folder;
  const std::string path = unpacked(fixture("tuned.db.xz"), folder / "a.db");
  // Solutions are rewritten last.
  user_sql(path, "CREATE TRIGGER stop BEFORE INSERT ON solutions BEGIN SELECT RAISE(ABORT, 'stop'); END");
  const std::string bytes = bytes_of(path);
  CHECK_THROWS_AS(Store::open_for_writing(path), Error);
  CHECK((bytes_of(path) == bytes));
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

TEST_CASE("a reader follows a file that is upgraded under it") {
  const ScratchFolder folder;
  const Store reader = Store::open_for_reading(unpacked(fixture("tuned.db.xz"), folder / "a.db"));
  const Catalog before = reader.catalogs().at(0);
  Winner fused = before.winners.at(0);
  fused.problem.activation = Activation::relu;
  Store::open_for_writing(reader.path()).put_winner(before.device, fused);
  CHECK(std::ranges::count(reader.catalogs().at(0).winners, fused.problem, &Winner::problem) == 1);
}

}  // namespace gemmsmith::test
