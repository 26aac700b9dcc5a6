// Calls with 8-bit types, scales and activations: what is served, what is recorded, and what is forwarded.
#include <functional>
#include <set>

#include "problems/logs/read_log.h"
#include "tests/dropin/on_stand_ins.h"
#include "tests/library/layer.h"
#include "tests/support/program.h"

namespace gemmsmith::test {
namespace {

const Problem kTensorScaled = layer_of({.type = Type::f8e4m3,
                                        .out_type = Type::bf16,
                                        .scale_a = Scale::tensor,
                                        .scale_b = Scale::tensor,
                                        .bias = true});
const Problem kBlockScaled = layer_of({.type = Type::f8e4m3,
                                       .type_b = Type::f8e5m2,
                                       .out_type = Type::f32,
                                       .scale_a = Scale::block128,
                                       .scale_b = Scale::vector128});
const Problem kIntegers = layer_of({.type = Type::i8, .out_type = Type::i32, .beta_zero = false});
const Problem kGelu = layer_of({.bias = true, .activation = Activation::gelu_tanh, .aux = true});

/// The libraries' numbers, as their headers give them.
struct Numbers {
  const LtWords& words;
  int compute_32i, bias_type, scale_mode, aux, aux_ld, aux_type, scale_d, amax_d, batch;
};
const Numbers kCuda{kCublasLtWords, 72, 26, 31, 11, 12, 22, 20, 21, 5};
const Numbers kHip{kHipblasLtWords, 9, 4, 31, 10, 11, 22, 8, 14, 0};
constexpr int kFastAccumulation = 25;

std::string fate_of(int status, const Layer& layer) {
  if (status == 0 && layer.count_wrong() == 0) return "served";
  return status == kReachedVendor && layer.is_untouched() ? "forwarded" : "wrong";
}

/// A layer, described as `torch._scaled_mm` and `torch._int_mm` describe theirs. With `by_rows` the same
/// memory is described as row-major matrices, so that A and B trade places.
class LtLayer {
 public:
  LtLayer(const Numbers& numbers, const Problem& p, bool by_rows = false)
      : layer(p), words_(numbers.words), by_rows_(by_rows) {
    const bool integers = p.out_type == Type::i32;
    ROUTINE(CREATE_MATMUL, name("MatmulDescCreate").c_str())
    (static_cast<void*>(&operation_), is_integer(p.type) ? numbers.compute_32i : words_.compute_32f,
     integers ? 10 : 0);
    const int of_a = by_rows ? 1 : 0, of_b = 1 - of_a;
    set(words_.trans_a + of_a, words_.transpose);
    for (const auto& [side, scale, values] :
         {std::tuple{of_a, p.scale_a, &layer.scale_a}, {of_b, p.scale_b, &layer.scale_b}}) {
      if (scale == Scale::none) continue;
      set(words_.scale_pointer + side, values->data());
      set(numbers.scale_mode + side, scale == Scale::tensor ? 0 : static_cast<int>(scale) + 1);
    }
    if (&numbers == &kCuda) set(kFastAccumulation, static_cast<int8_t>(p.compute == Compute::fast));
    describe_epilogue(numbers);
    for (const Operand operand : {Operand::a, Operand::b, Operand::d}) {
      auto [type, rows, columns, ld, stride] = storage_of(p, operand);
      if (by_rows) std::swap(rows, columns);
      void*& layout = layouts.emplace_back();
      ROUTINE(CREATE_LAYOUT, name("MatrixLayoutCreate").c_str())
      (static_cast<void*>(&layout), &numbers == &kCuda ? info_of(type).cuda_code : info_of(type).hip_code,
       rows, columns, ld);
      if (by_rows) set(words_.order, 1, layout);
    }
  }
  LtLayer(const LtLayer&) = delete;
  ~LtLayer() {
    ROUTINE(DESTROY, name("MatmulDescDestroy").c_str())(operation_);
    for (void* layout : layouts) ROUTINE(DESTROY, name("MatrixLayoutDestroy").c_str())(layout);
  }

  template <class T>
  void set(int attribute, T value, void* layout = nullptr) {
    ROUTINE(SET_ATTRIBUTE,
            name(layout == nullptr ? "MatmulDescSetAttribute" : "MatrixLayoutSetAttribute").c_str())
    (layout == nullptr ? operation_ : layout, attribute, static_cast<void*>(&value), sizeof(T));
  }

  std::string fate() {
    std::pair first{layer.a.data(), layouts[0]}, second{layer.b.data(), layouts[1]};
    if (by_rows_) std::swap(first, second);
    StandInHandle handle;
    void* d = layer.d.data();
    return fate_of(
        ROUTINE(MATMUL, name("Matmul").c_str())(
            &handle, operation_, layer.alpha(), first.first, first.second, second.first, second.second,
            layer.beta(), layer.problem.beta_zero ? nullptr : d, layouts[2], d, layouts[2], {}, {}, 0, {}),
        layer);
  }

  Layer layer;
  std::vector<void*> layouts;

 private:
  [[nodiscard]] std::string name(const char* rest) const { return words_.prefix + rest; }

  void describe_epilogue(const Numbers& numbers) {
    const Problem& p = layer.problem;
    const int activation = p.activation == Activation::relu        ? 2
                           : p.activation == Activation::gelu_tanh ? 32
                           : p.activation == Activation::silu      ? 65536
                                                                   : 0;
    set(words_.epilogue, std::max(1, activation + (p.bias ? 4 : 0) + (p.aux ? 128 : 0)));
    if (p.bias) set(words_.bias_pointer, layer.bias.data());
    if (p.bias && p.out_type == Type::bf16) set(numbers.bias_type, info_of(Type::bf16).cuda_code);
    if (!p.aux) return;
    set(numbers.aux, layer.aux.data());
    set(numbers.aux_ld, p.ldd);
  }

  const LtWords& words_;
  bool by_rows_;
  void* operation_ = nullptr;
};

Problem changed(Problem problem, const std::function<void(Problem&)>& change) {
  change(problem);
  return packed(problem);
}

const Problem kFast = changed(kTensorScaled, [](Problem& p) { p.compute = Compute::fast; });

TEST_CASE("application: layers", "[.]") {
  start_application();
  for (const Numbers* numbers : {&kCuda, &kHip}) {
    for (const Problem& problem : {kTensorScaled, kIntegers, kGelu}) {
      CAPTURE(numbers->words.prefix, describe(problem));
      CHECK(LtLayer(*numbers, problem).fate() == "served");
    }
    CHECK(LtLayer(*numbers, kIntegers, true).fate() == "served");
  }
  CHECK(LtLayer(kCuda, kBlockScaled).fate() == "served");
  CHECK(LtLayer(kCuda, kBlockScaled, true).fate() == "served");
  // What was measured with promoted sums, or with another epilogue, says nothing about these.
  CHECK(LtLayer(kCuda, kFast).fate() == "forwarded");
  CHECK(LtLayer(kCuda, changed(kGelu, [](Problem& p) { p.aux = false; })).fate() == "forwarded");

  StandInHandle h;
  const auto m = static_cast<int>(kIntegers.m), n = static_cast<int>(kIntegers.n),
             k = static_cast<int>(kIntegers.k);
  const auto cublas_ex = [&](int in, int out, int compute) {
    Layer l(kIntegers);
    return fate_of(
        ROUTINE(CUBLAS_EX, "cublasGemmEx")(&h, 1, 0, m, n, k, l.alpha(), l.a.data(), in, k, l.b.data(), in, k,
                                           l.beta(), l.d.data(), out, m, compute, -1),
        l);
  };
  CHECK(cublas_ex(3, 10, 72) == "served");
  CHECK(cublas_ex(3, 10, 10) == "served");    // A type, as the compute type was before cuBLAS 11.
  CHECK(cublas_ex(3, 0, 72) == "forwarded");  // Integer scalars for FP32 output.
  CHECK(cublas_ex(28, 0, 68) == "forwarded");
  Layer l(kIntegers);
  CHECK(fate_of(ROUTINE(ROCBLAS_EX, "rocblas_gemm_ex")(&h, 112, 111, m, n, k, l.alpha(), l.a.data(), 160, k,
                                                       l.b.data(), 160, k, l.beta(), l.d.data(), 162, m,
                                                       l.d.data(), 162, m, 162, 0, 0, 0),
                l) == "served");
}

TEST_CASE("application: layers that we lack", "[.]") {
  start_application();
  const auto check = [](const Numbers& numbers, const Problem& problem, int attribute, auto value) {
    LtLayer lt(numbers, problem);
    lt.set(attribute, value);
    CHECK(lt.fate() == "forwarded");
  };
  float number = 1;
  for (const Numbers* n : {&kCuda, &kHip}) {
    check(*n, kTensorScaled, n->scale_d, &number);
    check(*n, kTensorScaled, n->amax_d, &number);
    check(*n, kTensorScaled, n->bias_type, 0);
    check(*n, kTensorScaled, n->scale_mode, 2);  // A scale for each 32 of K.
    check(*n, kGelu, n->aux_ld, kGelu.ldd + 8);
    check(*n, kGelu, n->aux_type, 2);
    check(*n, kGelu, n->words.epilogue, 192);  // GELU's gradient.
    CHECK(LtLayer(*n, changed(kGelu, [](Problem& p) { p.bias = false; }), true).fate() == "forwarded");
  }
  check(kCuda, kGelu, kCuda.words.epilogue, 130);  // ReLU with a mask of bits.
  CHECK(LtLayer(kHip, kBlockScaled).fate() == "forwarded");
  LtLayer across(kCuda, changed(kBlockScaled, [](Problem& p) { p.trans_b = Trans::transpose; }));
  across.set(kCuda.words.trans_a + 1, kCuda.words.transpose);
  CHECK(across.fate() == "forwarded");
  // Unless it is told otherwise, the library takes this bias to be BF16.
  CHECK(LtLayer(kCuda, changed(kBlockScaled, [](Problem& p) { p.bias = true; })).fate() == "forwarded");
  LtLayer batch(kCuda, kBlockScaled), narrow(kCuda, kBlockScaled);
  for (void* layout : batch.layouts) batch.set(kCuda.batch, 2, layout);
  CHECK(batch.fate() == "forwarded");
  narrow.set(0, info_of(Type::f8e4m3).cuda_code, narrow.layouts[2]);
  CHECK(narrow.fate() == "forwarded");
}

TEST_CASE("the drop-in serves FP8, INT8 and fused activations, and says why it forwards their neighbours") {
  const ScratchDatabase database(
      {cpu_winner(kTensorScaled), cpu_winner(kBlockScaled), cpu_winner(kIntegers), cpu_winner(kGelu)});
  const std::vector<std::string> variables{database.variable(), "GEMMSMITH_LOG=1"};
  CHECK_THAT(output_of("layers", variables), holds("forwarded 1, as only the Lt libraries take FP8"));
  const std::string log = output_of("layers that we lack", variables);
  for (const char* line :
       {"4, as it scales C or an output, or asks for an amax", "3, as the bias has another type than D",
        "2, as a scale's mode is 2", "4, as its second output has another type or layout",
        "2, as its epilogue is 192", "2, as it has a second output and a row-major D",
        "1, as its epilogue is 130", "2, as its scales for each 128 of K have a layout",
        "1, as it is a batch with more than a scale", "1, as gemmsmith has no kernels for f8e4m3 output"}) {
    CHECK_THAT(log, holds(line));
  }
}

std::vector<std::pair<const Numbers*, Problem>> recorded_layers() {
  const auto fused = [](Activation activation, bool aux) {
    return layer_of({.type = Type::bf16, .out_type = Type::bf16, .activation = activation, .aux = aux});
  };
  const auto by_row = [](Type type) {
    return layer_of(
        {.type = type, .out_type = Type::bf16, .scale_a = Scale::vector, .scale_b = Scale::vector});
  };
  return {{&kCuda, kTensorScaled},
          {&kCuda, kFast},
          {&kCuda, kBlockScaled},
          {&kCuda, kIntegers},
          {&kCuda, kGelu},
          {&kCuda, by_row(Type::f8e4m3)},
          {&kCuda, fused(Activation::relu, false)},
          {&kHip, by_row(Type::f8e4m3fnuz)},
          {&kHip, fused(Activation::relu, true)},
          {&kHip, fused(Activation::silu, false)}};
}

TEST_CASE("application: recorded layers", "[.]") {
  start_application();
  for (const auto& [numbers, problem] : recorded_layers())
    CHECK(LtLayer(*numbers, problem).fate() == "forwarded");
}

TEST_CASE("a recorded layer reads back as the same problem") {
  const ScratchFolder folder;
  output_of("recorded layers", {"GEMMSMITH_RECORD=" + folder / "app.log"});
  const logs::Reading reading = logs::read_log(folder / "app.log");
  CHECK(reading.notes.empty());
  std::set<Problem> made, read;
  for (const auto& [numbers, problem] : recorded_layers()) made.insert(problem);
  for (const WorkloadEntry& entry : reading.workload.entries) read.insert(entry.problem);
  CHECK(read == made);
}

TEST_CASE("application: fast sums", "[.]") {
  start_application();
  CHECK(LtLayer(kCuda, kFast).fate() != "wrong");
}

TEST_CASE("an FP8 call is recorded, tuned and then served") {
  const ScratchFolder folder;
  output_of("fast sums", {"GEMMSMITH_RECORD=" + folder / "app.log"});
  const Result tuned = run_in(folder.path(),
                              "gemmsmith tune app.log --db app.db --device cpu --param tile_m=64 "
                              "--param tile_n=192 --param splits=1");
  REQUIRE_THAT(tuned.out + tuned.err, holds("1 shape measured"));
  {
    Store store = Store::open_for_writing(folder / "app.db");
    Catalog catalog = store.catalogs().at(0);
    Evidence& evidence = catalog.winners.at(0).evidence;
    evidence.vendor_us = 2 * evidence.time_us;  // The CPU's BLAS has no FP8 to beat.
    evidence.spread = 0;
    store.put_winner(catalog.device, catalog.winners.at(0));
  }
  CHECK_THAT(output_of("fast sums", {"GEMMSMITH_DB=" + folder / "app.db", "GEMMSMITH_LOG=1"}),
             holds("served 1 of 1"));
}

}  // namespace
}  // namespace gemmsmith::test
