// Opening, transactions, devices, workloads and kernels. Results are in store_results.cpp.
#include <algorithm>
#include <tuple>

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
  store.check();  // Writing to a damaged file would spread the damage, and waste the new results.
  return store;
}

const std::string& Store::path() const { return parts_->connection.path(); }

void Store::transaction(const std::function<void()>& work) {
  if (parts_->connection.access() == Access::read) {
    parts_->connection.transaction(Access::read, work);
  } else {
    parts_->write([&work](RowIds&) { work(); });
  }
}

void Store::check() const {
  parts_->connection.transaction(Access::read, [this] {
    sql::check_all_rows(parts_->connection);
    static_cast<void>(catalogs());  // It finds rows that refer to missing ones.
  });
}

void Store::put_device(const DeviceInfo& device) {
  parts_->write([&](RowIds& ids) { ids.put(device); });
}

std::vector<DeviceInfo> Store::devices() const {
  std::vector<DeviceInfo> devices;
  parts_->read(Depth::record, [&](Loader& load) {
    for (auto& [id, device] : load.devices()) devices.push_back(std::move(device));
  });
  std::ranges::sort(devices, {}, [](const DeviceInfo& d) { return std::tie(d.arch, d.model, d.units); });
  return devices;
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
      const std::string recorded = sql::document_of(entry.recorded);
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
      const auto name = row.take<std::string>();
      if (workloads.empty() || workloads.back().name != name) workloads.push_back({name, {}});
      WorkloadEntry entry{.problem = load.problem(row.take<int64_t>())};
      row.take_into(entry.calls, entry.records);
      entry.recorded = sql::Document<std::vector<RecordedSpeed>>::read(row.take<std::string_view>());
      workloads.back().entries.push_back(std::move(entry));
    };
    parts_->connection.run(
        "SELECT name, problem_id, calls, records, recorded FROM workloads JOIN calls ON workload_id = id"
        " ORDER BY name, position",
        {}, [&](const Cells& cells) { unless_unknown([&] { add_entry(cells); }); });
  });
  return workloads;
}

std::string Store::date_of_workload(const std::string& name) const {
  std::string date;
  parts_->connection.run("SELECT date FROM workloads WHERE name = ?", {name},
                         [&date](const Cells& cells) { Row(cells).take_into(date); });
  return date;
}

void Store::put_kernel(const Kernel& kernel) {
  parts_->write([&](RowIds& ids) { ids.put(kernel); });
}

std::vector<KernelPtr> Store::kernels() const {
  std::vector<KernelPtr> kernels;
  parts_->read(Depth::record, [&](Loader& load) {
    parts_->connection.run("SELECT id FROM kernels ORDER BY name, arch, identity", {},
                           [&](const Cells& cells) {
                             unless_unknown([&] { kernels.push_back(load.kernel(cells.front().integer)); });
                           });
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
