#include "solutiondb/sql/row_ids.h"

namespace gemmsmith::sql {
namespace {

/// The value under `key`, which `make` supplies the first time.
template <class Map>
int64_t remembered(Map& map, const typename Map::key_type& key, const auto& make) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map.emplace(key, make()).first->second;
}

}  // namespace

std::optional<int64_t> find_row(Connection& connection, const Problem& p) {
  std::optional<int64_t> found;
  const auto compare = [&](Row& row) {
    const auto id = row.take<int64_t>();
    if (take_problem(row) == p) found = id;
  };
  Loader(connection, Depth::record)
      .each("problems",
            "(m, n, k, batch, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d) ="
            " (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            compare,
            {p.m, p.n, p.k, p.batch, p.lda, p.ldb, p.ldc, p.ldd, p.stride_a, p.stride_b, p.stride_c,
             p.stride_d});
  return found;
}

std::optional<int64_t> find_row(Connection& connection, const Kernel& kernel) {
  return connection.integer("SELECT id FROM kernels WHERE name = ? AND arch = ? AND identity = ?",
                            {kernel.info.name, kernel.arch, kernel.id});
}

int64_t RowIds::unused_id(const std::string& table) {
  return connection_->integer("SELECT max(id) FROM " + table).value_or(0) + 1;
}

std::optional<int64_t> RowIds::find(const DeviceInfo& device) {
  for (const auto& [id, stored] : load_.devices()) {
    if (stored.same_kind(device)) return id;
  }
  return std::nullopt;
}

int64_t RowIds::of(const DeviceInfo& device) {
  const std::optional<int64_t> id = find(device);
  return id ? *id : put(device);
}

int64_t RowIds::put(const DeviceInfo& device) {
  // A user may have deleted a device and left its rows, which a new device must not inherit.
  const int64_t id = find(device).value_or(
      unused_id("(SELECT id FROM devices UNION ALL SELECT max(device_id) FROM winners UNION ALL"
                " SELECT max(device_id) FROM measurements)"));
  put_row(*connection_, "devices", {id, device.model, device.arch, device.units, document_of(device)});
  load_ = Loader(*connection_, Depth::record);
  return id;
}

int64_t RowIds::of(const Problem& problem) {
  return remembered(problems_, problem, [&] {
    if (const auto known = find_row(*connection_, problem)) return *known;
    const int64_t id = unused_id("problems");
    const auto cells = [id](const auto&... fields) { return Cells{id, fields...}; };
    put_row(*connection_, "problems", std::apply(cells, problem_columns(problem)), {}, extra_of(problem));
    return id;
  });
}

int64_t RowIds::of(const Versions& versions) {
  const Cells cells{versions.compiler, versions.driver, versions.vendor};
  const auto known =
      connection_->integer("SELECT id FROM versions WHERE compiler = ? AND driver = ? AND vendor = ?", cells);
  if (known) return *known;
  connection_->run("INSERT INTO versions VALUES (NULL, ?, ?, ?)", cells);
  return connection_->integer("SELECT last_insert_rowid()").value_or(0);
}

int64_t RowIds::write_record(int64_t id, const Kernel& kernel) {
  put_row(
      *connection_, "kernels",
      {id, kernel.info.name, kernel.arch, kernel.id, document_of(kernel.info), document_of(kernel.resources)},
      {kernel.compiler});
  return id;
}

int64_t RowIds::of(const KernelPtr& kernel) {
  return remembered(kernels_, kernel, [&] {
    const std::optional<int64_t> known = find_row(*connection_, *kernel);
    return known ? *known : write_record(unused_id("kernels"), *kernel);
  });
}

int64_t RowIds::put(const Kernel& kernel) {
  const std::optional<int64_t> known = find_row(*connection_, kernel);
  const int64_t id = known ? *known : unused_id("kernels");
  if (!known || !kernel.code.empty()) write_record(id, kernel);

  // An identity stands for one source and one code, so what is stored need not be written again.
  const auto add = [&](const std::string& table, const Cell& content) {
    if (content.bytes.empty() ||
        connection_->integer("SELECT 1 FROM " + table + " WHERE kernel_id = ?", {id}))
      return;
    put_row(*connection_, table, {id, content});
  };
  add("kernel_code", Cell::blob(kernel.code));
  add("kernel_sources", kernel.source);
  return id;
}

int64_t RowIds::of(const Solution& solution) {
  if (solution.kernels.empty())
    throw Error(connection_->path() + ": cannot store a solution that has no kernel");
  KernelRows rows;
  for (const auto& [role, kernel] : solution.kernels) rows[role] = of(kernel);

  return remembered(solutions_, {rows, solution.settings, solution.plan}, [&] {
    const std::string kernels = document_of(rows);
    const std::string settings = document_of(solution.settings);
    Cells cells{rows.begin()->second, solution.plan, kernels, settings};
    const auto known = connection_->integer(
        "SELECT id FROM solutions WHERE kernel_id = ? AND plan = ? AND kernels = ? AND settings = ?", cells);
    if (known) return *known;
    const int64_t id = unused_id("solutions");
    cells.insert(cells.begin(), id);
    put_row(*connection_, "solutions", cells);
    return id;
  });
}

int64_t RowIds::of_runnable(const Solution& solution) {
  for (const auto& entry : solution.kernels) {
    const KernelPtr& kernel = entry.second;
    remembered(runnable_kernels_, kernel, [&] {
      const int64_t id = put(*kernel);
      if (!connection_->integer("SELECT 1 FROM kernel_code WHERE kernel_id = ?", {id})) {
        throw Error(connection_->path() + ": cannot serve " + kernel->info.name +
                    ", which has not been compiled");
      }
      return id;
    });
  }
  return of(solution);
}

}  // namespace gemmsmith::sql
