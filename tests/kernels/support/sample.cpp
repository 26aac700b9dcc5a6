#include "tests/kernels/support/sample.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/generator.h"
#include "runtime/plans/product.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {
namespace {

int64_t up_to(int64_t most, Random& random) { return 1 + static_cast<int64_t>(random() % most); }
bool one_in(int count, Random& random) { return random() % count == 0; }

template <class Enum>
Enum any(Random& random) {
  return static_cast<Enum>(random() % spellings(Enum{}).size());
}

/// Mostly off every tile, sometimes tiny, and sometimes round.
int64_t ragged(int64_t largest, Random& random) {
  if (one_in(6, random)) return up_to(9, random);
  return round_up(up_to(largest, random), one_in(3, random) ? 8 : 1);
}

void pad(Problem& problem, Random& random) {
  constexpr std::array kLd = {&Problem::lda, &Problem::ldb, &Problem::ldc, &Problem::ldd};
  constexpr std::array kStride = {&Problem::stride_a, &Problem::stride_b, &Problem::stride_c,
                                  &Problem::stride_d};
  // Most of the fast kernels want aligned lines.
  const int64_t step = one_in(3, random) ? 1 : size_of(problem.type) == 1 ? 16 : 8;
  for (size_t i = 0; i < kLd.size(); ++i) {
    const Storage matrix = storage_of(problem, static_cast<Operand>(i));
    const auto gap = [&] { return one_in(2, random) ? 0 : up_to(5, random); };
    problem.*kLd[i] = round_up(std::max<int64_t>(matrix.rows, 1) + gap(), step);
    problem.*kStride[i] = problem.*kLd[i] * matrix.columns + step * gap();
  }
  if (!one_in(4, random)) std::tie(problem.ldd, problem.stride_d) = std::pair{problem.ldc, problem.stride_c};
  if (problem.op == Op::trmm && !one_in(4, random))
    std::tie(problem.ldd, problem.stride_d) = std::pair{problem.ldb, problem.stride_b};
  if (one_in(4, random))
    (problem.op == Op::trsm || one_in(3, random) ? problem.stride_a : problem.stride_b) = 0;
}

std::set<std::string> features_of(const Trial& trial) {
  const auto& [problem, solution] = trial;
  const KernelInfo& kernel = solution.main_kernel().info;
  const std::string family =
      fmt::format("{} {}", family_of(solution.main_kernel()), name_of(solution.math()));
  std::set<std::string> features{
      fmt::format("{} size {}", kind_of(solution), size_of(problem.type) == 2),
      fmt::format("{} {} {}", family, name_of(problem.type), name_of(problem.out_type)),
      fmt::format("{} layout {} {} {}", family, kernel.signature.trans_a, kernel.signature.trans_b,
                  size_of(problem.type) == 2),
      fmt::format("{} {} {}", family, name_of(problem.op), name_of(problem.side)),
      fmt::format("{} triangle {}", kind_of(solution), kernel.signature.triangle),
      fmt::format("{} {} {}", family, name_of(problem.batch_kind), problem.batch > 1),
      fmt::format("{} bias {}", family, problem.bias)};
  for (const auto& [role, helper] : solution.kernels) {
    features.merge(parameter_values(*helper));
    features.insert(fmt::format("{} {}", family_of(*helper), name_of(problem.type)));
  }
  return features;
}

}  // namespace

std::vector<Problem> operations_and_types() {
  std::vector<Problem> kinds;
  for (const Op op : kAll<Op>) {
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64}) {
      for (const Type out_type : std::set{type, accumulator_of(type)}) {
        const Problem kind{.op = op, .type = type, .out_type = out_type};
        if (!why_invalid(packed(kind))) kinds.push_back(kind);
      }
    }
  }
  return kinds;
}

Problem with_random_layout(Problem kind, Random& random) {
  kind.trans_a = one_in(4, random) ? Trans::none : any<Trans>(random);
  kind.trans_b = one_in(4, random) ? Trans::none : any<Trans>(random);
  if (const Form c = info_of(kind.op).c; c != Form::general && kind.trans_a != Trans::none)
    kind.trans_a = c == Form::hermitian ? Trans::conjugate : Trans::transpose;
  kind.side = any<Side>(random);
  kind.uplo = any<Uplo>(random);
  kind.diag = any<Diag>(random);
  return canonical(kind);
}

Problem with_random_sizes(Problem kind, int64_t largest, Random& random, const KernelInfo& kernel) {
  const auto within = [](int niche, int64_t size) {
    return niche == 0 ? size : std::min<int64_t>(niche + 1, size);
  };
  const bool thin = kernel.niche.k == 0 && kernel.niche.m + kernel.niche.n != 0;
  kind.m = ragged(within(kernel.niche.m, largest), random);
  kind.n = ragged(within(kernel.niche.n, largest), random);
  if (info_of(kind.op).c != Form::general) kind.n = kind.m;
  kind.k = ragged(within(kernel.niche.k, largest * (one_in(3, random) ? (thin ? 32 : 4) : 1)), random);
  kind.batch = one_in(3, random) ? 1 + up_to(2, random) : 1;
  if (kernel.tile_members > 1 && !one_in(4, random)) kind.batch = up_to(2 * kernel.tile_members + 1, random);
  kind.batch_kind = one_in(6, random) ? BatchKind::pointers : BatchKind::strided;
  kind.bias = kind.op == Op::gemm && one_in(4, random);
  kind.beta_zero = one_in(2, random);
  if (kind.activation == Activation::swiglu) {
    kind.m = 2 * ragged(largest / 2, random);
    kind.beta_zero = true;
  }
  if (kind.groups != 0) {
    kind.groups = up_to(one_in(4, random) ? 40 : 5, random);
    kind.batch = 1;
    kind.batch_kind = BatchKind::strided;
  }
  kind = canonical(kind);
  pad(kind, random);
  return canonical(kind);
}

Trial resized(const Trial& trial, int64_t largest, const DeviceInfo& device, Random& random) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    Trial other{with_random_sizes(trial.problem, largest, random, trial.solution.main_kernel().info),
                trial.solution};
    const std::vector<Settings> settings = sensible_settings(other.problem, other.solution, device);
    if (!settings.empty()) other.solution.settings = settings[random() % settings.size()];
    if (lay_out(other.problem, other.solution).refusal == nullptr) return other;
  }
  return trial;
}

Passing random_passing(const Problem& problem, Random& random) {
  const bool same_layout = problem.op == Op::trmm
                               ? b_is_laid_out_as_d(problem)
                               : problem.ldc == problem.ldd && problem.stride_c == problem.stride_d;
  return {.in_place = same_layout && random() % 2 == 0, .scalars_on_device = random() % 2 == 0};
}

Example with_any_scalars(const Problem& problem, Random& random) {
  Problem with_c = problem;
  with_c.beta_zero = !info_of(problem.op).has_beta || problem.activation == Activation::swiglu;
  Example example = random_example(with_c, random);
  for (Number* scalar : {&example.alpha, &example.beta}) {
    if (const auto special = random() % 6; special < 2)
      *scalar = static_cast<double>(special) * (scalar == &example.alpha ? unit_of_alpha(problem) : 1);
  }
  if (with_c.beta_zero) example.beta = 0;
  // Only in place does such a call leave the imaginary parts of a diagonal, which tests/blas checks.
  if (info_of(problem.op).has_real_beta() && example.alpha == 0.0 && example.beta == 1.0) example.c.fill(2.0);
  example.poison_unread();
  return example;
}

std::string family_of(const Kernel& kernel) { return kernel.info.name.substr(0, kernel.info.name.find('_')); }

std::string kind_of(const Solution& solution) {
  const char* split = solution.has(Role::reduce)     ? " reduced"
                      : solution.settings.splits > 1 ? " clustered"
                                                     : "";
  const std::string leaf = solution.has(Role::solve) && solution.has(Role::gemm) ? " recursive" : "";
  return fmt::format("{} {} {}{}{}", family_of(solution.main_kernel()), name_of(solution.math()),
                     solution.plan, split, leaf);
}

std::set<std::string> parameter_values(const Kernel& kernel) {
  std::set<std::string> values;
  for (const auto& [key, value] : kernel.info.parameters) {
    values.insert(fmt::format("{} {}={}", family_of(kernel), key, value));
  }
  return values;
}

void add_trials(const Problem& problem, const DeviceInfo& device, Random& random,
                std::vector<Trial>& trials) {
  constexpr int kOfEachKind = 10;
  std::vector<Candidate> candidates = candidates_for(problem, Math::split, device).ranked;
  const auto& reducers = kernel_space(architecture(device.arch), Role::reduce, signature_of(problem)).kernels;
  std::map<std::string, int> taken;
  for (size_t draw = 0; draw < std::min<size_t>(candidates.size(), 200); ++draw) {
    Solution solution = candidates[random() % candidates.size()].solution;
    // The model always picks the same few reduce kernels; here any gets its turn.
    if (solution.has(Role::reduce)) solution.kernels[Role::reduce] = reducers[random() % reducers.size()];
    if (lay_out(problem, solution).refusal == nullptr && ++taken[kind_of(solution)] <= kOfEachKind) {
      trials.push_back({problem, std::move(solution)});
    }
  }
}

std::vector<Trial> covering(const std::vector<Trial>& pool,
                            const std::function<std::set<std::string>(const Trial&)>& features_of_trial) {
  // Greedy, and lazily so: a trial's gain only falls.
  std::multimap<size_t, std::pair<const Trial*, std::set<std::string>>, std::greater<>> by_gain;
  for (const Trial& trial : pool) by_gain.emplace(SIZE_MAX, std::pair{&trial, features_of_trial(trial)});
  std::set<std::string> covered;
  std::vector<Trial> sample;
  while (!by_gain.empty()) {
    auto best = by_gain.extract(by_gain.begin());
    auto& [trial, features] = best.mapped();
    std::erase_if(features, [&covered](const std::string& feature) { return covered.contains(feature); });
    if (features.size() == best.key()) {
      covered.merge(features);
      sample.push_back(*trial);
    } else if (!features.empty()) {
      best.key() = features.size();
      by_gain.insert(std::move(best));
    }
  }
  return sample;
}

std::vector<Trial> covering_sample(const DeviceInfo& device, int64_t more) {
  Random random(1);
  std::vector<Trial> pool;
  for (const Problem& kind : operations_and_types()) {
    for (int i = 0; i < (kind.op == Op::gemm || kind.op == Op::trsm ? 12 : 2); ++i) {
      const int64_t largest = kind.op == Op::trsm ? 1000 >> (i % 4) : 600;
      add_trials(with_random_sizes(with_random_layout(kind, random), largest, random), device, random, pool);
    }
  }
  // Special kernels are offered only for their niches.
  for (const Problem& kind : operations_and_types()) {
    if (kind.op != Op::gemm) continue;
    for (const Niche niche : {Niche{3, 3, 7}, {7, 7, 15}, {.m = 1}, {.m = 7}, {.n = 1}, {.n = 7}}) {
      for (int i = 0; i < 3; ++i) {
        Problem problem = with_random_layout(kind, random);
        if (i == 0) problem.trans_a = Trans::transpose, problem.trans_b = Trans::none;
        add_trials(with_random_sizes(problem, 200, random, {.niche = niche}), device, random, pool);
      }
    }
  }
  // Only a tiny triangle is offered the smallest leaves, and only a large one the largest.
  add_trials(packed({.op = Op::trsm, .m = 29, .n = 13, .batch = 3}), device, random, pool);
  add_trials(packed({.op = Op::trsm, .m = 701, .n = 37}), device, random, pool);
  std::shuffle(pool.begin(), pool.end(), random);

  std::vector<Trial> sample = covering(pool, features_of);
  sample.insert(sample.end(), pool.begin(), pool.begin() + std::min(more, std::ssize(pool)));
  return sample;
}

std::vector<KernelPtr> one_of_each_family(const Architecture& arch) {
  std::vector<Signature> signatures{
      {.type = Type::f16, .out_type = Type::f16, .activation = Activation::gelu}};
  for (const Type type : {Type::f16, Type::f32, Type::f64}) {
    for (const bool triangle : {false, true}) signatures.push_back({type, type, false, false, triangle});
  }
  std::set<std::string> seen;
  std::vector<KernelPtr> kernels;
  for (const Signature& signature : signatures) {
    for (const Role role : kAll<Role>) {
      for (const KernelPtr& kernel : kernel_space(arch, role, signature).kernels) {
        if (seen.insert(family_of(*kernel)).second) kernels.push_back(kernel);
      }
    }
  }
  return kernels;
}

std::vector<Trial> general_stream_trials(const DeviceInfo& device) {
  std::vector<Trial> trials;
  const auto add = [&](Problem problem, int64_t m, int64_t n, int64_t k) {
    problem.out_type = problem.type, problem.m = m, problem.n = n, problem.k = k;
    problem = packed(problem);
    const Restriction general{{"family", {"stream"}}, {"general", {"1"}}, {"plan", {"direct"}}};
    trials.push_back({problem, candidates_for(problem, Math::ieee, device, general).ranked.at(0).solution});
  };
  for (const auto& [op, type] :
       {std::pair{Op::symm, Type::f32}, {Op::symm, Type::c64}, {Op::hemm, Type::c32}}) {
    for (const Side side : kAll<Side>) {
      for (const Uplo uplo : kAll<Uplo>) {
        for (const auto& [m, n] : {std::pair{301, 3}, {3, 301}})
          add({.op = op, .type = type, .side = side, .uplo = uplo}, m, n, side == Side::left ? m : n);
      }
    }
  }
  for (const Trans trans : kAll<Trans>) {
    add({.type = Type::c32, .trans_a = trans, .trans_b = trans}, 101, 3, 301);
    add({.type = Type::c32, .trans_a = trans, .trans_b = trans}, 3, 101, 301);
  }
  return trials;
}

}  // namespace gemmsmith::test
