#include "solutiondb/sql/loader.h"

#include "solutiondb/sql/documents.h"

namespace gemmsmith::sql {
namespace {

template <class T>
T take_document(Row& row) {
  return Document<T>::read(row.take<std::string_view>());
}

Problem take_problem(Row& row) {
  Problem problem;
  each_column(problem, [&row](std::string_view, auto& field) { row.take_into(field); });
  return problem;
}

}  // namespace

void Loader::load(const std::string& table, int64_t id, const RowVisitor& read) {
  enum class Progress : uint8_t { absent, found, understood } progress = Progress::absent;
  each_row(*connection_, table, "id = ?", {id}, [&](Row& row) {
    if (row.take<int64_t>() != id) return;
    progress = Progress::found;
    read(row);
    progress = Progress::understood;
  });
  if (progress == Progress::absent) connection_->refuse_as_damaged("a row of " + table + " is missing");
  if (progress == Progress::found) throw UnknownWord(table);
}

std::string Loader::content(const std::string& table, int64_t kernel_id) {
  std::string bytes;
  each_row(*connection_, table, "kernel_id = ?", {kernel_id}, [&](Row& row) {
    if (row.take<int64_t>() == kernel_id) row.take_into(bytes);
  });
  return bytes;
}

std::map<int64_t, DeviceInfo> Loader::devices() {
  std::map<int64_t, DeviceInfo> devices;
  each_guarded_row(*connection_, "devices", [&devices](Row& row) {
    const auto id = row.take<int64_t>();
    row.skip(3);  // The record repeats model, architecture and units.
    devices.emplace(id, take_document<DeviceInfo>(row));
  });
  return devices;
}

void Loader::expect_most_problems() {
  each_row(*connection_, "problems", "1", {}, [this](Row& row) {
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
    kernel->info = take_document<KernelInfo>(row);
    kernel->resources = take_document<Resources>(row);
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
    for (const auto& [role, kernel_id] : take_document<KernelRows>(row))
      solution.kernels[role] = kernel(kernel_id);
    solution.settings = take_document<Settings>(row);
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
  Winner winner;
  winner.problem = problem(row.take<int64_t>());
  row.take_into(winner.math);
  winner.solution = solution(row.take<int64_t>());
  Evidence& evidence = winner.evidence;
  row.take_into(winner.measured, evidence.time_us, evidence.spread, evidence.samples, evidence.vendor_us,
                evidence.error, evidence.date);
  winner.checked = winner.measured;
  evidence.versions = versions(row.take<int64_t>());
  row.take_into(evidence.search);
  return winner;
}

}  // namespace gemmsmith::sql
