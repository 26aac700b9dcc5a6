#include "tuner/measure/checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/measure/equation_checks.h"

namespace gemmsmith::measure {
namespace {

constexpr size_t kGuardBytes = size_t{256} << 10U;
constexpr uint8_t kNan = 0xFF;  // In every floating type but FNUZ.
// A stray result may well be a NaN, so one of the two passes surrounds D with another byte.
constexpr uint8_t kFraction = 0xA5;

uint8_t nan_of(Type type) { return is_fnuz(type) ? 0x80 : kNan; }

size_t guarded_bytes(const Problem& problem, Slot slot) {
  const bool unused = slot == kC && problem.beta_zero && c_is_laid_out_as_d(problem);
  return (unused || home_of(problem, slot) != slot ? 0 : bytes_in(problem, slot)) + 2 * kGuardBytes;
}

}  // namespace

size_t Checker::bytes_for(const Problem& problem) {
  size_t bytes = 0;
  for (const Slot slot : kSlots) bytes += guarded_bytes(problem, slot);
  return bytes;
}

void Checker::set_problem(const Problem& problem, size_t workspace_bytes) {
  problem_ = problem;
  workspace_bytes_ = round_up(workspace_bytes, kWorkspaceAlignment);
  workspace_.reserve(instruments_, workspace_bytes_ + kGuardBytes);
  redone_.reserve(instruments_, sizeof(unsigned long long));
  for (const Slot slot : kSlots) {
    views_[slot] = {};
    if (!is_passed(problem, slot)) continue;
    buffers_[slot].reserve(instruments_, guarded_bytes(problem, slot));
    views_[slot] = view_of(problem, slot, buffers_[home_of(problem, slot)].data() + kGuardBytes);
  }
  attach_scales(problem, views_);
}

std::vector<Equation> Checker::run(const Runner& runner, const TestData& data, Pass pass) {
  Device& device = instruments_.device();
  const Stream stream = instruments_.stream();
  const bool c_is_d = pass.in_place && c_is_laid_out_as_d(problem_);
  const bool over_b = pass.over_b && info_of(problem_.op).may_overwrite_b();
  const bool d_is_read = is_solve(problem_) || over_b || (pass.in_place && !problem_.beta_zero);
  for (const Slot slot : kSlots) {
    if (!is_passed(problem_, slot) || home_of(problem_, slot) != slot) continue;
    if (slot == kC && c_is_d && problem_.beta_zero) continue;
    const uint8_t around = slot == kD || slot == kAux ? pass.around_d : nan_of(type_in(problem_, slot));
    device.fill(buffers_[slot].data(), around, guarded_bytes(problem_, slot), stream);
    const bool poison = (slot == kC && problem_.beta_zero) || (slot == kD && !d_is_read) || slot == kAux;
    View view = along_k(problem_, slot, views_[slot]);
    if (slot == kBias) view.columns = std::min(view.columns, 1LL);
    if (!poison) instruments_.fill(view, data.fills[slot]);
  }
  device.fill(workspace(), kNan, workspace_bytes_, stream);
  device.fill(workspace_.data() + workspace_bytes_, pass.around_d, kGuardBytes, stream);
  device.fill(redone_.data(), 0, sizeof(unsigned long long), stream);

  PerSlot<View> passed = views_;
  if (c_is_d) passed[kC] = views_[kD];
  if (over_b && b_is_laid_out_as_d(problem_)) passed[kB] = views_[kD];
  std::vector<void*> pointers;
  append_member_pointers(problem_, passed, pointers);
  Call call = with_scalars(call_on(problem_, passed, arrays_.upload(instruments_, pointers)), data);
  call.workspace = workspace();
  call.stream = stream;
  call.redone = redone_.as<unsigned long long>();
  if (problem_.groups != 0) call.group_ends = group_ends_.upload(instruments_, data.group_ends);
  runner(call);
  return equations_of(problem_, views_, data.group_ends, data.alpha, data.beta);
}

std::string Checker::stray_write(uint8_t around_d, const GroupEnds& ends) {
  if (instruments_.find_other_than(around_d, workspace_.data() + workspace_bytes_, kGuardBytes)) {
    return fmt::format("it wrote past its {} bytes of workspace", workspace_bytes_);
  }
  const std::string near_d = stray_write_near(kD, around_d, ends);
  return near_d.empty() && problem_.aux ? stray_write_near(kAux, around_d, ends) : near_d;
}

std::string Checker::stray_write_near(Slot output, uint8_t around_d, const GroupEnds& ends) {
  View d = views_[output];
  if (!ends.empty()) d.columns = ends.back();
  if (d.stored == View::Stored::whole && d.column_step == d.rows &&
      (d.members == 1 || d.member_step == d.rows * d.columns)) {
    const size_t bytes = d.rows * d.columns * d.members * size_of(problem_.out_type);
    instruments_.device().fill(d.data, around_d, bytes, instruments_.stream());
  } else {
    instruments_.fill(d, {Pattern::bytes, around_d});
  }
  const auto offset =
      instruments_.find_other_than(around_d, buffers_[output].data(), guarded_bytes(problem_, output));
  if (!offset) return {};
  return fmt::format("it wrote outside {}{}, near byte {} from its start",
                     ends.empty() ? "" : "the groups' columns of ", output == kD ? "D" : "the second output",
                     static_cast<int64_t>(*offset - kGuardBytes));
}

std::string Checker::on_integers(const Runner& runner, const Leeway& leeway) {
  for (const TestData& data : integer_data(problem_)) {
    for (const Equation& equation : run(runner, data, {problem_.beta_zero, false, kNan})) {
      const std::optional<Element> at =
          is_linear(problem_)
              ? first_mismatch(equation, instruments_, scratch_)
              : any_mismatch(equation, survivors_in(problem_, data), leeway, instruments_, scratch_);
      if (at) return fmt::format("on small integers, {} is wrong", describe(equation, *at));
    }
    if (std::string stray = stray_write(kNan, data.group_ends); !stray.empty()) return stray;
  }
  return {};
}

Verdict Checker::on_random_data(const Runner& runner, const Leeway& leeway, Distribution distribution) {
  const TestData data = random_data(problem_, distribution);
  const Accuracy accuracy =
      sample_accuracy(run(runner, data, {true, true, kFraction}), leeway, instruments_, indices_, scratch_);
  const std::string detail = accuracy.excess.empty() ? stray_write(kFraction, data.group_ends)
                                                     : "on random data, " + accuracy.excess;
  const auto redone = static_cast<double>(instruments_.download<unsigned long long>(redone_.data(), 1)[0]);
  const auto outputs = static_cast<double>(problem_.m * problem_.n * problem_.batch);
  // Each slice of K counts the outputs that it redid.
  return {detail.empty(), detail, accuracy.error(), redone == 0 ? 0 : std::min(redone / outputs, 1.0)};
}

}  // namespace gemmsmith::measure
