#include "solutiondb/sql/loader.h"

namespace gemmsmith::sql {
Problem take_problem(Row& row) {
  auto problem = row.from_extra<Problem>();
  std::apply([&row](auto&... fields) { row.take_into(fields...); }, problem_columns(problem));
  return problem;
}

int64_t Loader::each(const std::string& table, const std::string& condition, const RowVisitor& visit,
                     const Cells& arguments) {
  return each_row(*connection_, table, condition, arguments, [&](Row& row) {
    try {
      visit(row);
    } catch (const UnknownWord&) {
      ++passed_over_;
    }
  });
}

void Loader::each_guarded(const std::string& table, const RowVisitor& visit) {
  const int64_t total = each(table, "1", visit);
  if (connection_->integer("SELECT " + table + " FROM totals") != total) {
    connection_->refuse_as_damaged("rows of " + table + " are missing");
  }
}

void Loader::load(const std::string& table, int64_t id, const RowVisitor& read) {
  bool found = false;
  each_row(*connection_, table, "id = ?", {id}, [&](Row& row) {
    found = row.take<int64_t>() == id;
    if (found) read(row);
  });
  if (!found) connection_->refuse_as_damaged("a row of " + table + " is missing");
}

std::string Loader::content(const std::string& table, int64_t kernel_id) {
  std::string bytes;
  each_row(*connection_, table, "kernel_id = ?", {kernel_id}, [&](Row& row) {
    if (row.take<int64_t>() == kernel_id) row.take_into(bytes);
  });
  return bytes;
}

const std::map<int64_t, DeviceInfo>& Loader::devices() {
  if (!devices_.empty()) return devices_;
  each_guarded("devices", [this](Row& row) {
    const auto id = row.take<int64_t>();
    row.skip(3);  // The record repeats model, architecture and units.
    devices_.emplace(id, row.take_document<DeviceInfo>());
  });
  return devices_;
}

std::string Loader::on_device(const DeviceInfo& device) {
  std::vector<std::string> ids;
  for (const auto& [id, stored] : devices()) {
    if (stored.same_kind(device)) ids.push_back(std::to_string(id));
  }
  return "device_id IN (" + join(ids, ",") + ")";
}

void Loader::load_all_problems() {
  each("problems", "1", [this](Row& row) {
    const auto id = row.take<int64_t>();
    problems_.emplace(id, take_problem(row));
  });
}

const Problem& Loader::problem(int64_t id) {
  if (const auto known = problems_.find(id); known != problems_.end()) return known->second;
  load("problems", id, [&](Row& row) { problems_.emplace(id, take_problem(row)); });
  return problems_.at(id);
}

KernelPtr Loader::kernel(int64_t id) {
  if (const auto known = kernels_.find(id); known != kernels_.end()) return known->second;
  const auto kernel = std::make_shared<Kernel>();
  load("kernels", id, [&kernel](Row& row) {
    row.take_into(kernel->info.name, kernel->arch, kernel->id);
    kernel->info = row.take_document<KernelInfo>();
    kernel->resources = row.take_document<Resources>();
    row.take_into(kernel->compiler);
  });
  if (depth_ >= Depth::code) kernel->code = content("kernel_code", id);
  if (depth_ >= Depth::source) kernel->source = content("kernel_sources", id);
  return kernels_[id] = kernel;
}

const Solution& Loader::solution(int64_t id) {
  if (const auto known = solutions_.find(id); known != solutions_.end()) return known->second;
  Solution solution;
  load("solutions", id, [&](Row& row) {
    row.skip(1);  // The main kernel stands apart only for users' queries.
    row.take_into(solution.plan);
    for (const auto& [role, kernel_id] : row.take_document<KernelRows>())
      solution.kernels[role] = kernel(kernel_id);
    solution.settings = row.take_document<Settings>();
  });
  for (const auto& [role, kernel] : solution.kernels) {
    if (depth_ >= Depth::code && kernel->code.empty()) {
      connection_->refuse_as_damaged("the code of " + kernel->info.name + " is missing");
    }
  }
  return solutions_[id] = std::move(solution);
}

const Versions& Loader::versions(int64_t id) {
  const auto [entry, is_new] = versions_.try_emplace(id);
  Versions& versions = entry->second;
  if (!is_new) return versions;
  // No checksum guards these: at worst, evidence looks stale and is measured again.
  connection_->run("SELECT compiler, driver, vendor FROM versions WHERE id = ?", {id},
                   [&versions](const Cells& cells) {
                     Row(cells).take_into(versions.compiler, versions.driver, versions.vendor);
                   });
  return versions;
}

Winner Loader::winner(Row& row) {
  auto winner = row.from_extra<Winner>();
  winner.problem = problem(row.take<int64_t>());
  row.take_into(winner.math);
  winner.solution = solution(row.take<int64_t>());
  Evidence& evidence = winner.evidence;
  row.take_into(winner.measured, evidence.time_us, evidence.spread, evidence.samples, evidence.vendor_us,
                evidence.error, evidence.date);
  winner.checked = winner.checked || winner.measured;
  evidence.versions = versions(row.take<int64_t>());
  row.take_into(evidence.search);
  return winner;
}

Measurement Loader::measurement(Row& row) {
  auto trial = row.from_extra<Measurement>();
  trial.problem = problem(row.take<int64_t>());
  trial.solution = solution(row.take<int64_t>());
  trial.versions = versions(row.take<int64_t>());
  row.take_into(trial.outcome, trial.time_us, trial.samples, trial.checked, trial.detail);
  return trial;
}

}  // namespace gemmsmith::sql
