#include "tests/kernels/support/staging.h"

#include <fmt/format.h>

#include <algorithm>

#include "tests/kernels/support/reference.h"

namespace gemmsmith::test {
namespace {

constexpr size_t kGuardBytes = 4096;

}  // namespace

Staging::Staging(Device& device, const Example& example, size_t workspace_bytes, Passing passing)
    : device_(device),
      problem_(example.problem),
      passing_(passing),
      stream_(device.create_stream()),
      columns_(example.column_ends().back()),
      d_{"D", example.initial_d(passing.in_place)},
      aux_{"aux", example.initial_aux()} {
  call_.stream = stream_.get();
  call_.d = place(d_);
  if (problem_.aux) call_.aux = place(aux_);
  reset();
  call_.a = input(example.a);
  const OpInfo& op = info_of(problem_.op);
  call_.b = op.in_place || (op.may_overwrite_b() && passing.in_place) ? call_.d : input(example.b);
  call_.c = !op.has_beta || passing.in_place ? call_.d : input(example.c);
  if (problem_.bias) call_.bias = list(example.bias);
  if (problem_.scale_a != Scale::none) call_.scale_a = static_cast<const float*>(list(example.scale_a));
  if (problem_.scale_b != Scale::none) call_.scale_b = static_cast<const float*>(list(example.scale_b));
  if (problem_.groups != 0) {
    call_.group_ends = reinterpret_cast<const int32_t*>(
        upload(example.group_ends.data(), example.group_ends.size() * sizeof(int32_t), 0));
  }
  call_.alpha = scalar(example.alpha, op.has_real_alpha());
  call_.beta = scalar(example.beta, op.has_real_beta());
  call_.workspace = allocate(workspace_bytes);
}

std::byte* Staging::allocate(size_t bytes) {
  std::byte* first = buffers_.emplace_back(device_.allocate(std::max<size_t>(bytes, 1))).get();
  if (bytes == 0) return first;
  device_.fill(first, 0xFF, bytes, call_.stream);
  spans_.emplace_back(first, bytes);
  return first;
}

std::byte* Staging::upload(const void* data, size_t bytes, size_t margin) {
  std::byte* first = allocate(margin + bytes) + margin;
  if (bytes != 0) device_.copy(first, data, bytes, call_.stream);
  return first;
}

void* Staging::argument(const Matrices& matrices, std::byte* first) {
  if (problem_.batch_kind == BatchKind::strided) return first;
  std::vector<std::byte*> members(problem_.batch);
  const Storage& storage = matrices.storage();
  for (int64_t i = 0; i < problem_.batch; ++i)
    members[i] = first + i * storage.stride * size_of(storage.type);
  return upload(static_cast<void*>(members.data()), members.size() * sizeof first, 0);
}

void* Staging::place(Output& output) {
  const size_t before = kGuardBytes + passing_.misalignment * size_of(problem_.out_type);
  output.first = allocate(before + output.initial.bytes.size() + kGuardBytes) + before;
  return argument(output.initial, output.first);
}

const void* Staging::list(const Matrices& values) {
  return upload(values.bytes.data(), values.bytes.size(),
                passing_.misalignment * size_of(values.storage().type));
}

const void* Staging::input(const Matrices& matrices) {
  const size_t margin = passing_.misalignment * size_of(matrices.storage().type);
  return argument(matrices, upload(matrices.bytes.data(), matrices.bytes.size(), margin));
}

ScalarArg Staging::scalar(Number value, bool real) {
  if (!passing_.scalars_on_device) return {nullptr, value.real(), value.imag()};
  Matrices stored(
      {real ? real_of(problem_.type) : scalar_type_of(problem_.type, problem_.out_type), 1, 1, 1, 0}, 1);
  stored.fill(value);
  return {upload(stored.bytes.data(), stored.bytes.size(), 0), NAN, NAN};
}

void Staging::reset() {
  for (const Output* output : {&d_, &aux_}) {
    const std::vector<std::byte>& bytes = output->initial.bytes;
    if (!bytes.empty()) device_.copy(output->first, bytes.data(), bytes.size(), call_.stream);
  }
}

Matrices Staging::fetch(const Output& output) const {
  Matrices d = output.initial;
  std::vector<std::byte> guarded(d.bytes.size() + 2 * kGuardBytes);
  device_.copy(guarded.data(), output.first - kGuardBytes, guarded.size(), call_.stream);
  const auto first = guarded.begin() + kGuardBytes;
  const auto last = guarded.end() - kGuardBytes;
  d.bytes.assign(first, last);
  guarded.erase(first, last);
  if (guarded != std::vector(2 * kGuardBytes, std::byte{0xFF}) || !d.padding_is_untouched()) {
    throw Error(fmt::format("the call wrote outside {}", output.name));
  }
  if (problem_.groups != 0 && !d.equal_from(columns_, output.initial))
    throw Error(fmt::format("the call wrote in columns of {} that no group has", output.name));
  if (info_of(problem_.op).c != Form::general && !d.equal_outside(problem_.uplo, output.initial))
    throw Error("the call wrote in the other triangle of D");
  return d;
}

std::string what_is_wrong(const Example& example, const Staging& staging) {
  std::string wrong = compare(example, staging.result()).wrong;
  if (example.problem.aux) {
    if (const std::string in_aux = compare_aux(example, staging.aux()).wrong; !in_aux.empty())
      wrong += "\nin aux: " + in_aux;
  }
  if (!wrong.empty() && example.problem.groups != 0)
    wrong += fmt::format("\ntotals: {:.200}", fmt::format("{}", fmt::join(example.group_ends, " ")));
  return wrong;
}

Matrices run(Device& device, const Example& example, const Launcher& launcher, Passing passing) {
  const Staging staging(device, example, launcher.layout().workspace_bytes, passing);
  launcher.run(staging.call());
  return staging.result();
}

}  // namespace gemmsmith::test
