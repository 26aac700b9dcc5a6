// Opening, transactions, devices, workloads and kernels. Results are in store_results.cpp.
#include <algorithm>

#include "base/text.h"
#include "solutiondb/sql/schema.h"
#include "solutiondb/store_parts.h"

namespace gemmsmith {

using sql::Access;
using sql::Cells;
using sql::Depth;
using sql::Loader;
using sql::Row;
using sql::RowIds;

void Store::Parts::read(Depth depth, const std::function<void(Loader&)>& work) {
  Loader loader(connection, depth);
  connection.transaction(Access::read, [&] { work(loader); });
}

void Store::Parts::write(const std::function<void(RowIds&)>& work) {
  if (connection.access() == Access::read) throw Error(connection.path() + ": opened for reading only");
  if (!connection.in_transaction()) ids = RowIds(connection);
  try {
    connection.transaction(Access::write, [&] { work(ids); });
  } catch (...) {
    ids = RowIds(connection);  // Rows that it remembers have been rolled back.
    throw;
  }
}

Store::Store(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) { sql::adopt(parts_->connection); }
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

Store Store::open_for_reading(const std::string& path) {
  return Store(std::make_unique<Parts>(path, Access::read));
}

Store Store::open_for_writing(const std::string& path) {
  Store store(std::make_unique<Parts>(path, Access::write));
  store.require_whole();  // Writing to a damaged file would spread the damage, and waste the new results.
  sql::upgrade(store.parts_->connection);
  return store;
}

Store Store::in_memory() { return Store(std::make_unique<Parts>()); }

const std::string& Store::path() const { return parts_->connection.path(); }
int64_t Store::format() const { return parts_->connection.integer("PRAGMA user_version").value_or(0); }
std::string Store::image() const { return parts_->connection.image(); }

void Store::transaction(const std::function<void()>& work) {
  if (parts_->connection.access() == Access::read) {
    parts_->connection.transaction(Access::read, work);
  } else {
    parts_->write([&work](RowIds&) { work(); });
  }
}

int64_t Store::check() const {
  int64_t passed_over = 0;
  parts_->read(Depth::record, [&](Loader& load) {
    parts_->connection.run("PRAGMA integrity_check(1)", {}, [this](const Cells& row) {
      const std::string verdict(row.front().bytes);
      if (verdict != "ok") parts_->connection.refuse_as_damaged(verdict.substr(verdict.rfind('\n') + 1));
    });
    static_cast<void>(catalogs());  // It finds lost rows, and served kernels that have lost their code.

    load.devices();
    load.load_all_problems();
    load.each("kernels", "1", [&](Row& row) { load.kernel(row.take<int64_t>()); });
    load.each("solutions", "1", [&](Row& row) { load.solution(row.take<int64_t>()); });
    for (const char* table : {"kernel_code", "kernel_sources"}) load.each(table, "1", [](Row&) {});
    for (const char* table : {"winners", "bests"})
      load.each(table, "1", [&](Row& row) { load.winner(row.skip(1)); });
    if (format() != 1) load.each("runners_up", "1", [&](Row& row) { load.winner(row.skip(1)); });
    load.each("measurements", "1", [&](Row& row) { load.measurement(row.skip(1)); });
    passed_over = load.passed_over();
  });
  return passed_over;
}

void Store::require_whole() const {
  if (const int64_t rows = check(); rows > 0) {
    parts_->connection.refuse("a newer gemmsmith wrote " + counted(rows, "row") +
                              " that this one cannot read, and could lose; upgrade gemmsmith");
  }
}

void Store::put_device(const DeviceInfo& device) {
  parts_->write([&](RowIds& ids) { ids.put(device); });
}

std::vector<DeviceInfo> Store::devices() const {
  std::vector<DeviceInfo> devices;
  parts_->read(Depth::record, [&](Loader& load) {
    for (const auto& entry : load.devices()) {
      const auto same_kind = [&entry](const DeviceInfo& listed) { return listed.same_kind(entry.second); };
      if (std::ranges::none_of(devices, same_kind)) devices.push_back(entry.second);
    }
  });
  std::ranges::sort(devices, {}, listing_order);
  return devices;
}

std::set<std::pair<std::string, std::string>> Store::folded_models() const {
  std::set<std::pair<std::string, std::string>> models;
  parts_->read(Depth::record, [&](Loader& load) {
    for (const auto& [id, device] : load.devices()) {
      for (const auto& [other_id, other] : load.devices()) {
        if (id < other_id && device.same_kind(other)) models.insert(std::minmax(device.model, other.model));
      }
    }
  });
  return models;
}

void Store::put_workload(const Workload& workload, const std::string& date) {
  sql::Connection& connection = parts_->connection;
  parts_->write([&](RowIds& ids) {
    connection.run(
        "INSERT INTO workloads (name, date) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET date = ?2",
        {workload.name, date});
    const auto id = connection.integer("SELECT id FROM workloads WHERE name = ?", {workload.name});
    connection.run("DELETE FROM calls WHERE workload_id = ?", {id});
    int64_t position = 0;
    for (const WorkloadEntry& entry : workload.entries) {
      const std::string recorded = document_of(entry.recorded);
      connection.run("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?)",
                     {id, position++, ids.of(entry.problem), entry.calls, entry.records, recorded});
    }
  });
}

std::vector<Workload> Store::workloads() const {
  std::vector<Workload> workloads;
  parts_->read(Depth::record, [&](Loader& load) {
    const auto add_entry = [&](const Cells& cells) {
      Row row(cells);
      Workload named;
      row.take_into(named.name, named.date);
      if (workloads.empty() || workloads.back().name != named.name) workloads.push_back(named);
      try {
        WorkloadEntry entry{.problem = load.problem(row.take<int64_t>())};
        row.take_into(entry.calls, entry.records);
        entry.recorded = row.take_document<std::vector<RecordedSpeed>>();
        workloads.back().entries.push_back(std::move(entry));
      } catch (const UnknownWord&) {
        return;
      }
    };
    parts_->connection.run(
        "SELECT name, date, problem_id, calls, records, recorded FROM workloads"
        " JOIN calls ON workload_id = id ORDER BY name, position",
        {}, add_entry);
  });
  return workloads;
}

void Store::put_kernel(const Kernel& kernel) {
  parts_->write([&](RowIds& ids) { ids.put(kernel); });
}

std::vector<KernelPtr> Store::kernels() const {
  std::vector<KernelPtr> kernels;
  parts_->read(Depth::record, [&](Loader& load) {
    load.each("kernels", "1 ORDER BY name, arch, identity",
              [&](Row& row) { kernels.push_back(load.kernel(row.take<int64_t>())); });
  });
  return kernels;
}

KernelPtr Store::with_code(const Kernel& kernel) const {
  KernelPtr whole;
  parts_->read(Depth::source, [&](Loader& load) {
    if (const auto id = sql::find_row(parts_->connection, kernel)) whole = load.kernel(*id);
  });
  return whole;
}

}  // namespace gemmsmith
