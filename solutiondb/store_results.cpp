// What a store holds for each device: measurements, bests, winners, runners-up, fallbacks and pins.
#include <algorithm>
#include <tuple>

#include "solutiondb/contents.h"
#include "solutiondb/store_parts.h"

namespace gemmsmith {
namespace {

using sql::Connection;
using sql::Depth;
using sql::Loader;
using sql::Row;
using sql::RowIds;

/// Row ids depend on the order of writing, so results are ordered by `key` instead. A shipped file is in that
/// order already, and records are slow to move.
template <class Record>
void sort_by(std::vector<Record>& records, const auto& key) {
  if (!std::ranges::is_sorted(records, {}, key)) std::ranges::sort(records, {}, key);
}

void sort_winners(std::vector<Winner>& winners) {
  sort_by(winners, [](const Winner& winner) { return std::tie(winner.problem, winner.math); });
}

void put_winner_row(Connection& connection, RowIds& ids, const std::string& table, const DeviceInfo& device,
                    const Winner& winner, int64_t solution_id) {
  const Evidence& evidence = winner.evidence;
  sql::put_row(connection, table,
               {ids.of(device), ids.of(winner.problem), winner.math, solution_id, winner.measured,
                evidence.time_us, evidence.spread, evidence.samples, evidence.vendor_us, evidence.error},
               {evidence.date, ids.of(evidence.versions), evidence.search}, extra_of(winner));
}

/// By problem, fastest first. The rest only breaks ties, and is slow to spell.
bool comes_first(const Measurement& a, const Measurement& b) {
  const auto order = std::tie(a.problem, a.outcome, a.time_us) <=> std::tie(b.problem, b.outcome, b.time_us);
  if (std::is_neq(order)) return std::is_lt(order);
  return std::pair(identity_of(a.solution), a.versions) < std::pair(identity_of(b.solution), b.versions);
}

/// Damage can move a row to another device, so the rows of all devices are verified, even for `only` one.
std::vector<Catalog> load_catalogs(Connection& connection, Loader& load, const DeviceInfo* only) {
  std::map<int64_t, Catalog> by_id;
  for (const auto& [id, device] : load.devices()) {
    if (only == nullptr || only->same_kind(device)) by_id[id].device = device;
  }
  if (by_id.size() == 1) {
    by_id.begin()->second.winners.reserve(connection.integer("SELECT count(*) FROM winners").value_or(0));
  }
  load.load_all_problems();
  const auto each_row_of = [&](const std::string& table, const std::function<void(Catalog&, Row&)>& add) {
    load.each_guarded(table, [&](Row& row) {
      if (const auto found = by_id.find(row.take<int64_t>()); found != by_id.end()) add(found->second, row);
    });
  };
  each_row_of("winners", [&](Catalog& catalog, Row& row) { catalog.winners.push_back(load.winner(row)); });
  if (connection.integer("PRAGMA user_version") != 1) {
    each_row_of("runners_up",
                [&](Catalog& catalog, Row& row) { catalog.runners_up.push_back(load.winner(row)); });
  }
  each_row_of("fallbacks", [&](Catalog& catalog, Row& row) {
    catalog.fallbacks.push_back(load.solution(row.skip(1).take<int64_t>()));
  });
  each_row_of("pins", [&](Catalog& catalog, Row& row) {
    Pin pin{.problem = load.problem(row.take<int64_t>())};
    if (const auto solution_id = row.take<std::optional<int64_t>>())
      pin.solution = load.solution(*solution_id);
    row.take_into(pin.date);
    catalog.pins.push_back(std::move(pin));
  });

  std::vector<Catalog> catalogs;
  for (auto& entry : by_id) {  // Format 1 may hold one kind of device under two names.
    const auto kin = std::ranges::find_if(catalogs, [&](const Catalog& known) {
      return only != nullptr || known.device.same_kind(entry.second.device);
    });
    if (kin == catalogs.end()) {
      catalogs.push_back(std::move(entry.second));
    } else {
      merge_into(*kin, std::move(entry.second));
    }
  }
  for (Catalog& catalog : catalogs) {
    sort_winners(catalog.winners);
    sort_winners(catalog.runners_up);
    sort_by(catalog.fallbacks, [](const Solution& solution) { return solution.name(); });
    sort_by(catalog.pins, [](const Pin& pin) { return pin.problem; });
  }
  sort_by(catalogs, [](const Catalog& c) { return listing_order(c.device); });
  return catalogs;
}

}  // namespace

void Store::put_measurements(const DeviceInfo& device, const std::vector<Measurement>& measurements) {
  parts_->write([&](RowIds& ids) {
    const int64_t device_id = ids.of(device);
    for (const Measurement& trial : measurements) {
      sql::put_row(parts_->connection, "measurements",
                   {device_id, ids.of(trial.problem), ids.of(trial.solution), ids.of(trial.versions),
                    trial.outcome, trial.time_us, trial.samples, trial.checked, trial.detail},
                   {}, extra_of(trial));
    }
  });
}

std::vector<Measurement> Store::measurements(const DeviceInfo& device,
                                             const std::optional<Problem>& problem) const {
  std::vector<Measurement> trials;
  parts_->read(Depth::record, [&](Loader& load) {
    const auto add = [&](Row& row) { trials.push_back(load.measurement(row.skip(1))); };
    load.each("measurements", load.on_device(device) + (problem ? " AND problem_id = ?" : ""), add,
              problem ? sql::Cells{sql::find_row(parts_->connection, *problem)} : sql::Cells{});
  });
  std::ranges::sort(trials, comes_first);
  return trials;
}

std::map<Outcome, int64_t> Store::count_measurements(const DeviceInfo& device) const {
  std::map<Outcome, int64_t> counts;
  const auto add = [&counts](const sql::Cells& cells) {
    if (const auto outcome = from_name<Outcome>(cells[0].bytes)) counts[*outcome] = cells[1].integer;
  };
  parts_->read(Depth::record, [&](Loader& load) {
    parts_->connection.run(
        "SELECT outcome, count(*) FROM measurements WHERE " + load.on_device(device) + " GROUP BY outcome",
        {}, add);
  });
  return counts;
}

void Store::put_best(const DeviceInfo& device, const Winner& best) {
  parts_->write([&](RowIds& ids) {
    put_winner_row(parts_->connection, ids, "bests", device, best, ids.of(best.solution));
  });
}

std::vector<Winner> Store::bests(const DeviceInfo& device) const {
  std::vector<Winner> bests;
  parts_->read(Depth::record, [&](Loader& load) {
    load.each("bests", load.on_device(device), [&](Row& row) { bests.push_back(load.winner(row.skip(1))); });
  });
  sort_winners(bests);
  return bests;
}

void Store::put_winner(const DeviceInfo& device, const Winner& winner) {
  Connection& connection = parts_->connection;
  parts_->write([&](RowIds& ids) {
    // Another tuner may have measured the problem since this one settled for a prediction.
    const bool yields =
        !winner.measured && connection.integer("SELECT 1 FROM winners WHERE " + ids.on_device(device) +
                                                   " AND problem_id = ? AND math = ? AND measured",
                                               {ids.of(winner.problem), winner.math});
    if (!yields) put_winner_row(connection, ids, "winners", device, winner, ids.of_runnable(winner.solution));
  });
}

void Store::put_runner_up(const DeviceInfo& device, const Winner& runner_up) {
  parts_->write([&](RowIds& ids) {
    put_winner_row(parts_->connection, ids, "runners_up", device, runner_up,
                   ids.of_runnable(runner_up.solution));
  });
}

void Store::put_fallback(const DeviceInfo& device, const Solution& solution) {
  parts_->write([&](RowIds& ids) {
    sql::put_row(parts_->connection, "fallbacks",
                 {ids.of(device), solution.name(), ids.of_runnable(solution)});
  });
}

void Store::put_pin(const DeviceInfo& device, const Pin& pin) {
  parts_->write([&](RowIds& ids) {
    const sql::Cell solution_id = pin.solution ? sql::Cell(ids.of_runnable(*pin.solution)) : sql::Cell();
    sql::put_row(parts_->connection, "pins", {ids.of(device), ids.of(pin.problem), solution_id}, {pin.date});
  });
}

bool Store::remove_pin(const DeviceInfo& device, const Problem& problem) {
  Connection& connection = parts_->connection;
  bool removed = false;
  parts_->write([&](RowIds& ids) {
    connection.run("DELETE FROM pins WHERE " + ids.on_device(device) + " AND problem_id = ?",
                   {sql::find_row(connection, problem)});
    removed = connection.integer("SELECT changes()") > 0;
  });
  return removed;
}

Catalog Store::catalog(const DeviceInfo& device) const {
  std::vector<Catalog> found;
  parts_->read(Depth::code, [&](Loader& load) { found = load_catalogs(parts_->connection, load, &device); });
  return found.empty() ? Catalog{.device = device} : std::move(found.front());
}

std::vector<Catalog> Store::catalogs() const {
  std::vector<Catalog> all;
  parts_->read(Depth::code, [&](Loader& load) { all = load_catalogs(parts_->connection, load, nullptr); });
  return all;
}

}  // namespace gemmsmith
