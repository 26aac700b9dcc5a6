// Format 2 takes new fields, and a build that does not know one neither runs nor loses its rows.
#include "solutiondb/contents.h"
#include "solutiondb/sql/rows.h"
#include "solutiondb/sql/schema.h"
#include "solutiondb/text/text_form.h"
#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {
namespace {

/// Changes one cell as a newer build would have written it, with a checksum that holds.
void rewrite(const std::string& path, const std::string& table, const std::string& condition,
             const std::string& column, const std::string& value) {
  sql::Connection connection(path, sql::Access::write);
  sql::adopt(connection);
  connection.run("CREATE TEMP TABLE chosen AS SELECT * FROM " + table + " WHERE " + condition);
  connection.run("UPDATE chosen SET " + column + " = ?", {value});
  const std::string select = "SELECT * FROM chosen";
  const auto checksum = static_cast<int64_t>(connection.column_named(select, "checksum").value_or(0));
  const bool has_extra = connection.column_named(select, "extra").has_value();
  connection.run(select, {}, [&](const sql::Cells& cells) {
    sql::put_row(connection, table, {cells.begin(), cells.begin() + checksum},
                 {cells.begin() + checksum + 1, cells.end() - (has_extra ? 1 : 0)},
                 has_extra ? std::optional(std::string(cells.back().bytes)) : std::nullopt);
  });
}

}  // namespace

TEST_CASE("every field of a problem is part of its key") {
  const Problem plain = sample_problem(96);
  std::set<Problem> problems{plain};
  size_t fields = 0;
  each_field(plain, [&](std::string_view wanted, const auto&) {
    Problem other = plain;
    each_field(other, [&]<class Field>(std::string_view name, Field& field) {
      if (name != wanted) return;
      if constexpr (requires { field.has_value(); }) {
        field.emplace();
      } else {
        field = static_cast<Field>(static_cast<int64_t>(field) ^ 1);
      }
    });
    problems.insert(other);
    ++fields;
  });
  REQUIRE(problems.size() == fields + 1);

  Store store = Store::in_memory();
  for (int round = 0; round < 2; ++round) {
    for (const Problem& problem : problems) store.put_pin(sample_device(), {problem});
  }
  std::vector<Problem> stored;
  const Catalog catalog = store.catalog(sample_device());
  stored.reserve(catalog.pins.size());
  for (const Pin& pin : catalog.pins) stored.push_back(pin.problem);
  CHECK(stored == std::vector(problems.begin(), problems.end()));
}

TEST_CASE("defaults stay out of keys, and fields with no column travel in extra") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  Winner winner = sample_winner(8, sample_solution("small"));
  winner.problem.activation = Activation::gelu;
  winner.problem.compute = Compute::tf32;
  winner.measured = false;
  winner.checked = true;
  Store::open_for_writing(path).put_winner(sample_device(), winner);
  CHECK(user_sql(path, "SELECT DISTINCT settings FROM solutions ORDER BY 1") == "{\"splits\":4}\n{}\n");
  CHECK(user_sql(path, "SELECT m, extra FROM problems WHERE extra IS NOT NULL") ==
        "8|{\"activation\":\"gelu\",\"compute\":\"tf32\"}\n");
  CHECK(user_sql(path, "SELECT extra FROM winners WHERE extra IS NOT NULL") == "{\"checked\":true}\n");

  const Contents stored = contents_of(path, Extent::workloads);
  for (const Contents& contents : {stored, text::parse_text(text::export_text(stored), "a.txt")}) {
    const Winner& read = contents.devices.at(0).catalog.winners.at(2);
    CHECK(read.problem == winner.problem);
    CHECK((read.checked && has_stale_speedup(read)));
  }

  user_sql(path, GENERATE("UPDATE problems SET extra = NULL", "UPDATE winners SET extra = '{}'"));
  CHECK_THROWS_WITH(Store::open_for_reading(path).catalogs(), holds("damaged"));
}

TEST_CASE("a newer build's row is passed over by readers, and stops whatever could lose it") {
  // Each touches the winner for m = 2, and no other.
  using Edit = std::array<std::string, 4>;
  const Edit edit = GENERATE(
      Edit{"problems", "m = 2", "extra", R"({"sparsity":2})"},
      Edit{"problems", "m = 2", "extra", R"({"activation":"mish"})"},
      Edit{"problems", "m = 2", "type", "f4e2m1"},
      Edit{"solutions", "settings != '{}'", "settings", R"({"splits":4,"stream_k":1})"},
      Edit{"kernels", "name = 'reduce'", "record", R"({"name":"reduce","role":"fuse"})"},
      Edit{"kernels", "name = 'large'", "record", R"({"name":"large","needs_zeroed_workspace":true})"},
      Edit{"kernels", "name = 'large'", "record", R"({"name":"large","box_a":{"depth":2}})"},
      Edit{"winners", "problem_id = 1", "extra", R"({"evidence":{"withdrawn":true}})"});
  CAPTURE(edit[0], edit[3]);
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  rewrite(path, edit[0], edit[1], edit[2], edit[3]);
  const std::string bytes = bytes_of(path);

  Store reader = Store::open_for_reading(path);
  const Contents contents = contents_of(reader, Extent::everything);
  const Catalog& catalog = contents.devices.at(0).catalog;
  REQUIRE(catalog.winners.size() == 1);
  CHECK(catalog.winners[0].problem == sample_problem(1));
  CHECK(catalog.pins.size() == 2);
  CHECK(contents.passed_over > 0);

  CHECK_THROWS_WITH(Store::open_for_writing(path), holds("a newer gemmsmith wrote"));
  CHECK_THROWS_WITH(contents_of(path, Extent::selection), holds("a newer gemmsmith wrote"));
  CHECK((bytes_of(path) == bytes));
}

TEST_CASE("NVIDIA cards that differ only in name keep their own winners") {
  DeviceInfo l40 = sample_device(), l40s = l40;
  l40.model = "NVIDIA L40";
  l40s.model = "NVIDIA L40S";
  Store store = Store::in_memory();
  store.put_winner(l40, sample_winner(1, sample_solution("small")));
  store.put_winner(l40s, sample_winner(1, sample_solution("large")));
  CHECK(store.catalog(l40).winners.at(0).solution.name() == "direct.1 small");
  CHECK(store.catalog(l40s).winners.at(0).solution.name() == "direct.1 large");
  const Contents copy = text::parse_text(text::export_text(contents_of(store, Extent::workloads)), "a.txt");
  CHECK(copy.devices.size() == 2);
  CHECK(copy.folded_models.empty());
}

TEST_CASE("an AMD device is found by its kind, whatever its name") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(sample_database(folder / "a.db", sample_amd_device()));
  const DeviceInfo renamed = sample_amd_device("Generic Graphics");
  DeviceInfo namesake = sample_amd_device();
  namesake.memory_bytes *= 2;
  store.put_winner(renamed, sample_winner(7, sample_solution("small")));
  store.put_winner(namesake, sample_winner(9, sample_solution("small")));
  CHECK(store.devices().size() == 2);
  CHECK(store.catalog(renamed).winners.size() == 3);
  CHECK(store.measurements(renamed).size() == 4);
  CHECK(store.catalog(namesake).winners.size() == 1);

  // Format 1 may hold one kind under two names.
  store.put_pin(namesake, {sample_problem(5)});
  store.put_winner(namesake, sample_winner(1, sample_solution("faster"), 1));
  rewrite(store.path(), "devices", "id = 2", "record", document_of(renamed));
  CHECK(store.devices().size() == 1);
  const std::set<std::pair<std::string, std::string>> folded{{"Card A", "Generic Graphics"}};
  CHECK(contents_of(store, Extent::selection).folded_models == folded);
  REQUIRE(store.catalogs().size() == 1);
  CHECK(store.catalog(renamed).winners.size() == 4);
  CHECK(store.catalog(renamed).winners.at(0).solution.name() == "direct.1 faster");
  CHECK(store.remove_pin(sample_amd_device(), sample_problem(5)));

  Contents twice{.devices = {{store.catalog(renamed)}, {Catalog{.device = sample_amd_device()}}}};
  twice.devices[0].catalog.device = renamed;
  const Contents imported = text::parse_text(text::export_text(twice), "a.txt");
  CHECK(imported.devices.size() == 1);
  CHECK(imported.folded_models == folded);
}

}  // namespace gemmsmith::test
