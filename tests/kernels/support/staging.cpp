#include "tests/kernels/support/staging.h"

#include <algorithm>

namespace gemmsmith::test {
namespace {

constexpr size_t kGuardBytes = 4096;

}  // namespace

Staging::Staging(Device& device, const Example& example, size_t workspace_bytes, Passing passing)
    : device_(device),
      problem_(example.problem),
      passing_(passing),
      stream_(device.create_stream()),
      initial_d_(example.initial_d(passing.in_place)) {
  const size_t before = kGuardBytes + passing.misalignment * size_of(problem_.out_type);
  call_.stream = stream_.get();
  d_ = allocate(before + initial_d_.bytes.size() + kGuardBytes) + before;
  reset();
  call_.d = argument(initial_d_, d_);
  call_.a = input(example.a);
  const OpInfo& op = info_of(problem_.op);
  call_.b = op.in_place || (op.may_overwrite_b() && passing.in_place) ? call_.d : input(example.b);
  call_.c = !op.has_beta || passing.in_place ? call_.d : input(example.c);
  if (problem_.bias) {
    call_.bias = upload(example.bias.bytes.data(), example.bias.bytes.size(), before - kGuardBytes);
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

const void* Staging::input(const Matrices& matrices) {
  const size_t margin = passing_.misalignment * size_of(matrices.storage().type);
  return argument(matrices, upload(matrices.bytes.data(), matrices.bytes.size(), margin));
}

ScalarArg Staging::scalar(Number value, bool real) {
  if (!passing_.scalars_on_device) return {nullptr, value.real(), value.imag()};
  Matrices stored({real ? real_of(problem_.type) : accumulator_of(problem_.type), 1, 1, 1, 0}, 1);
  stored.fill(value);
  return {upload(stored.bytes.data(), stored.bytes.size(), 0), NAN, NAN};
}

void Staging::reset() {
  if (!initial_d_.bytes.empty())
    device_.copy(d_, initial_d_.bytes.data(), initial_d_.bytes.size(), call_.stream);
}

Matrices Staging::result() const {
  Matrices d = initial_d_;
  std::vector<std::byte> guarded(d.bytes.size() + 2 * kGuardBytes);
  device_.copy(guarded.data(), d_ - kGuardBytes, guarded.size(), call_.stream);
  const auto first = guarded.begin() + kGuardBytes;
  const auto last = guarded.end() - kGuardBytes;
  d.bytes.assign(first, last);
  guarded.erase(first, last);
  if (guarded != std::vector(2 * kGuardBytes, std::byte{0xFF}) || !d.padding_is_untouched()) {
    throw Error("the call wrote outside D");
  }
  if (info_of(problem_.op).c != Form::general && !d.equal_outside(problem_.uplo, initial_d_))
    throw Error("the call wrote in the other triangle of D");
  return d;
}

Matrices run(Device& device, const Example& example, const Launcher& launcher, Passing passing) {
  const Staging staging(device, example, launcher.layout().workspace_bytes, passing);
  launcher.run(staging.call());
  return staging.result();
}

}  // namespace gemmsmith::test
