#include "tests/kernels/support/topics.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace gemmsmith::test {
namespace {

using enum Type;

Problem scaled(Type a, Type b, Type out, Scale scale_a, Scale scale_b, Compute compute = {}) {
  return canonical(
      {.type = a, .type_b = b, .out_type = out, .compute = compute, .scale_a = scale_a, .scale_b = scale_b});
}

Problem plain(Type type, Type out, Compute compute = {}) { return scaled(type, type, out, {}, {}, compute); }

Problem then(Problem kind, Activation activation) {
  kind.activation = activation;
  return kind;
}

Problem with_aux(Problem kind) {
  kind.aux = true;
  return kind;
}

std::vector<Problem> narrow_kinds() {
  using enum Scale;
  return {scaled(f8e4m3, f8e4m3, bf16, tensor, tensor),
          scaled(f8e4m3, f8e4m3, bf16, vector, vector),
          scaled(f8e4m3, f8e5m2, f16, tensor, vector),
          scaled(f8e5m2, f8e4m3, f32, none, none),
          scaled(f8e4m3, f8e4m3, bf16, vector, vector, Compute::fast),
          scaled(f8e5m2, f8e5m2, f32, vector, tensor, Compute::fast),
          scaled(f8e4m3, f8e4m3, bf16, block128, vector128),
          scaled(f8e4m3, f8e5m2, f32, vector128, vector128),
          scaled(f8e5m2, f8e4m3, f16, vector128, block128),
          scaled(f8e4m3, f8e4m3, bf16, block128, vector),
          scaled(f8e4m3fnuz, f8e5m2fnuz, f32, vector128, block128),
          scaled(f8e5m2fnuz, f8e4m3fnuz, bf16, tensor, vector),
          plain(i8, i32),
          scaled(i8, i8, bf16, vector, vector),
          scaled(i8, i8, f16, tensor, none),
          scaled(i8, i8, f32, vector, tensor)};
}

std::vector<Problem> fused_kinds() {
  using enum Activation;
  const Problem fp8 = scaled(f8e4m3, f8e4m3, bf16, Scale::vector, Scale::vector);
  const Problem chunked = scaled(f8e4m3, f8e4m3, bf16, Scale::block128, Scale::vector128);
  return {then(plain(bf16, bf16), gelu),
          with_aux(then(plain(bf16, bf16), gelu_tanh)),
          then(plain(f16, f16), relu),
          with_aux(then(plain(f16, f32), silu)),
          then(plain(bf16, bf16), swiglu),
          with_aux(then(plain(f16, f16), swiglu)),
          then(plain(bf16, f32), swiglu),
          with_aux(then(plain(f32, f32), gelu)),
          then(plain(f32, f32), swiglu),
          then(plain(f32, f32, Compute::tf32), gelu_tanh),
          then(fp8, gelu),
          then(fp8, swiglu),
          with_aux(then(chunked, swiglu)),
          then(scaled(i8, i8, f16, Scale::vector, Scale::vector), relu)};
}

std::vector<Problem> grouped_kinds() {
  const Problem fp8 = scaled(f8e4m3, f8e4m3, bf16, Scale::vector, Scale::vector);
  std::vector<Problem> kinds = {plain(bf16, bf16),
                                plain(f16, f32),
                                then(plain(bf16, bf16), Activation::swiglu),
                                with_aux(then(plain(f16, f16), Activation::gelu)),
                                plain(f32, f32),
                                plain(f32, f32, Compute::tf32),
                                plain(c64, c64),
                                fp8,
                                with_aux(then(fp8, Activation::swiglu)),
                                scaled(f8e4m3, f8e4m3, bf16, Scale::block128, Scale::vector128),
                                scaled(f8e5m2, f8e4m3, f32, Scale::tensor, Scale::tensor, Compute::fast),
                                plain(i8, i32)};
  for (Problem& kind : kinds) kind.groups = 1;
  return kinds;
}

std::set<std::string> thorough_features(Topic topic, const Trial& trial) {
  const auto& [problem, solution] = trial;
  const KernelInfo& kernel = solution.main_kernel().info;
  const std::string family = family_of(solution.main_kernel());
  if (topic == Topic::tf32 && solution.compute() != Compute::tf32) return {};
  std::set<std::string> features{
      fmt::format("{} {} {}", family, name_of(problem.type), name_of(problem.type_b.value_or(problem.type))),
      fmt::format("{} {} {}", family, name_of(problem.scale_a), name_of(problem.scale_b)),
      fmt::format("{} {}", family, name_of(problem.activation)), kind_of(solution)};
  // The general families take most of their work from plain kernels, which have samples of their own.
  const bool is_fast_path = kernel.persistent || family == "cdna" || topic == Topic::tf32;
  for (const std::string& trait : traits_of(trial)) {
    const auto add = [&](const std::string& feature) {
      features.insert(fmt::format("{} {} {}", family, trait, feature));
    };
    add(fmt::format("{} {}", solution.has(Role::reduce), solution.settings.splits > 1));
    add(fmt::format("output {}", size_of(problem.out_type)));
    if (!is_fast_path) continue;
    add(solution.plan);
    if (topic == Topic::tf32) add(fmt::format("{} {}", solution.plan, options_of(problem)));
    add(fmt::format("layout {} {}", kernel.signature.trans_a, kernel.signature.trans_b));
    for (const auto& [key, value] : kernel.parameters)
      add(fmt::format("{}={}", key, value <= 4 ? value : 4 + std::bit_width(value - 1U) / 2));
  }
  return features;
}

std::optional<Trial> if_it_runs(const Problem& problem, Solution solution) {
  for (const int splits : {solution.settings.splits, 2, 1}) {
    solution.settings.splits = splits;
    if (lay_out(problem, solution).refusal == nullptr) return Trial{problem, solution};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Problem> kinds_of(Topic topic) {
  if (topic == Topic::narrow) return narrow_kinds();
  if (topic == Topic::tf32) return {plain(f32, f32, Compute::tf32)};
  return topic == Topic::fused ? fused_kinds() : grouped_kinds();
}

std::vector<Trial> trials_of(Topic topic, const DeviceInfo& device, int64_t largest) {
  Random random(1);
  std::vector<Trial> pool;
  const std::vector<Problem> kinds = kinds_of(topic);
  for (Problem kind : kinds) {
    for (int i = 0; i < (kinds.size() == 1 ? 48 : 12); ++i) {
      // Linear layers are TN, and have few tokens as often as many.
      const int layout = i % 3 == 0 ? 2 : i / 3 % 4;
      kind.trans_a = layout / 2 == 1 ? Trans::transpose : Trans::none;
      kind.trans_b = layout % 2 == 1 ? Trans::transpose : Trans::none;
      add_trials(with_random_sizes(kind, largest, random, {.niche = {.n = i % 6 == 0 ? 15 : 0}}), device,
                 random, pool);
    }
  }
  std::shuffle(pool.begin(), pool.end(), random);
  return pool;
}

std::set<std::string> traits_of(const Trial& trial) {
  const KernelInfo& kernel = trial.solution.main_kernel().info;
  const Signature& signature = kernel.signature;
  std::set<std::string> traits;
  if (signature.scales_along_k()) {
    traits.insert("chunks");
  } else if (size_of(signature.type) == 1 || signature.compute != Compute::standard) {
    traits.insert(fmt::format("{} {}{}", is_fp8(signature.type) ? "fp8" : name_of(signature.type),
                              name_of(signature.compute), kernel.reads_pieces ? " pieces" : ""));
  } else if (kernel.math == Math::split) {
    traits.insert("split");
  }
  if (signature.activation != Activation::none)
    traits.insert(signature.activation == Activation::swiglu ? "gated" : "activated");
  if (signature.aux) traits.insert("aux");
  if (signature.groups) traits.insert("groups");
  return traits;
}

std::vector<Trial> thorough_sample(Topic topic, const DeviceInfo& device) {
  return covering(trials_of(topic, device, 600),
                  [topic](const Trial& trial) { return thorough_features(topic, trial); });
}

std::vector<Trial> brief_sample(Topic topic, const DeviceInfo& device) {
  return covering(trials_of(topic, device, 200), [topic](const Trial& trial) {
    const Problem& problem = trial.problem;
    std::set<std::string> features = traits_of(trial);
    if (topic == Topic::tf32) features.emplace("any");
    if (topic == Topic::fused) features.emplace(name_of(problem.activation));
    if (topic != Topic::narrow) return features;
    for (const Type type : {problem.type, problem.type_b.value_or(problem.type), problem.out_type})
      features.emplace(name_of(type));
    for (const Scale scale : {problem.scale_a, problem.scale_b}) features.emplace(name_of(scale));
    return features;
  });
}

Trial with_many_tiles(const Trial& trial, Random& random) {
  constexpr int64_t kMany = 600;
  for (int attempt = 0; attempt < 50; ++attempt) {
    Problem problem = with_random_sizes(trial.problem, 40, random);
    if (problem.groups == 0) {
      problem.batch = kMany;
    } else {
      problem.groups = kMany;
      problem.n = 4 * kMany;
    }
    problem.stride_a = problem.lda * storage_of(problem, Operand::a).columns;
    problem.ldb = round_up(storage_of(problem, Operand::b).rows, 16);
    problem.stride_b = problem.ldb * storage_of(problem, Operand::b).columns;
    problem.stride_c = problem.ldc * problem.n;
    problem.stride_d = problem.ldd * problem.n;
    if (const auto many = if_it_runs(canonical(problem), trial.solution)) return *many;
  }
  return trial;
}

std::optional<Trial> with_sizes(Trial trial, int64_t m, int64_t n, int64_t k) {
  Problem& problem = trial.problem;
  std::tie(problem.m, problem.n, problem.k, problem.batch) = std::tuple{m, n, k, 1};
  problem.batch_kind = BatchKind::strided;
  problem.bias = false;
  problem.beta_zero = true;
  return if_it_runs(packed(problem), trial.solution);
}

}  // namespace gemmsmith::test
