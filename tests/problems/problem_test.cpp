#include "problems/problem.h"

#include <set>

#include "problems/support.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

Problem sized(Problem problem) {
  problem.m = problem.m == 0 ? 8 : problem.m;
  problem.n = problem.k = 8;
  return packed(problem);
}

std::string fault_of(const Problem& problem) { return why_invalid(sized(problem)).value_or("valid"); }

TEST_CASE("the rows of the types agree with each other, and no name or code is used twice") {
  std::set<std::string> seen;
  for (const Type type : kAll<Type>) {
    const TypeInfo& info = info_of(type);
    CAPTURE(info.name);
    CHECK(from_name<Type>(info.name) == type);
    CHECK(info.bits == info_of(info.real).bits * parts_of(type));
    CHECK(accumulator_of(info.accumulator) == info.accumulator);
    CHECK(info_of(info.accumulator).precision >= info.precision);
    CHECK(seen.emplace(info.amd_name).second);
    for (const auto& [vendor, code] :
         {std::pair{"cuda", info.cuda_code}, {"hip", info.hip_code}, {"rocblas", info.rocblas_code}})
      CHECK((code == kNoCode || seen.insert(vendor + std::to_string(code)).second));
  }
  CHECK(roundoff_of(Type::c32) == 0x1p-24);
  CHECK(roundoff_of(Type::f8e4m3) == 0x1p-4);
}

TEST_CASE("each operation has BLAS's options and flops") {
  std::string text;
  for (const Op op : kAll<Op>) {
    const Problem problem = sized({.op = op, .type = Type::c32, .out_type = Type::c32});
    CHECK_FALSE(why_invalid(problem));
    text += std::string(name_of(op)) + " " + options_of(problem) + " " +
            std::to_string(static_cast<int>(flops(problem) / 512)) + ", ";
  }
  CHECK(text ==
        "gemm NN 8, symm LU 8, hemm LU 8, trsm LUNN 4, syrk UN 4, herk UN 4, syr2k UN 8, her2k UN 8, trmm "
        "LUNN 4, ");
}

TEST_CASE("equal calls have one spelling") {
  CHECK(sized({.type_b = Type::f32}) == sized({}));
  for (const Compute compute : {Compute::f16, Compute::fast}) CHECK(sized({.compute = compute}) == sized({}));
  CHECK(sized({.compute = Compute::tf32}).compute == Compute::tf32);
  CHECK(sized({.type = Type::f16, .compute = Compute::tf32}).compute == Compute::standard);
  CHECK(sized({.op = Op::syrk, .trans_b = Trans::transpose, .side = Side::right}) == sized({.op = Op::syrk}));
  CHECK(sized({.op = Op::trmm, .beta_zero = false}).beta_zero);
  const Problem grouped = sized({.groups = 3});
  CHECK(grouped.stride_a == 64);
  CHECK(grouped.stride_b + grouped.stride_c + grouped.stride_d == 0);
  CHECK(sized({.activation = Activation::swiglu}).ldd == 4);
}

TEST_CASE("SwiGLU has no C, so only its D tells two calls apart") {
  Problem padded = sized({.activation = Activation::swiglu});
  padded.ldd = 40;
  CHECK(canonical(padded).ldc == 40);
  padded.ldd = 3;
  CHECK(why_invalid(canonical(padded)) == "ldd is 3, but must be at least 4");
}

TEST_CASE("fields that do not go together are named") {
  using enum Type;
  CHECK(fault_of({.type = f8e4m3, .type_b = f8e5m2, .out_type = bf16}) == "valid");
  CHECK(fault_of({.type = i8, .out_type = i32}) == "valid");
  CHECK(fault_of({.trans_a = Trans::transpose, .gram = true}) == "valid");
  CHECK_THAT(fault_of({.type = f16, .type_b = f8e4m3, .out_type = f16}), holds("only FP8 types mix"));
  CHECK_THAT(fault_of({.type = i32, .out_type = i32}), holds("outputs only"));
  CHECK_THAT(fault_of({.type = f8e4m3, .out_type = i32}), holds("cannot give i32"));
  CHECK_THAT(fault_of({.op = Op::trmm, .type = f16, .out_type = f16}), holds("no f16 form"));
  CHECK_THAT(fault_of({.op = Op::herk}), holds("needs a complex type"));
  CHECK_THAT(fault_of({.op = Op::syrk, .m = 4}), holds("needs m = n"));
  CHECK_THAT(fault_of({.op = Op::herk, .type = c32, .out_type = c32, .trans_a = Trans::transpose}),
             holds("trans_a of T"));
  CHECK_THAT(fault_of({.op = Op::symm, .scale_a = Scale::tensor}), holds("only gemm takes scales"));
  CHECK_THAT(fault_of({.op = Op::symm, .aux = true}), holds("only gemm takes an activation"));
  CHECK_THAT(fault_of({.activation = Activation::swiglu, .m = 7}), holds("even m"));
  CHECK_THAT(fault_of({.gram = true}), holds("exactly one of A and B transposed"));
  CHECK_THAT(fault_of({.batch = 2, .groups = 2}), holds("groups take no batch"));
  CHECK_THAT(fault_of({.groups = -1}), holds("groups is -1"));
}

TEST_CASE("a problem with no kernels is named as such") {
  CHECK_FALSE(why_unsupported(sized({.compute = Compute::tf32, .bias = true})));
  CHECK_FALSE(why_unsupported(sized({.activation = Activation::relu, .groups = 2})));
  const auto lack_of = [](const Problem& problem) { return why_unsupported(sized(problem)).value_or(""); };
  CHECK_THAT(lack_of({.type = Type::f8e4m3, .out_type = Type::f8e4m3}), holds("f8e4m3 output"));
  CHECK_THAT(lack_of({.type = Type::f8e4m3, .type_b = Type::f8e5m2fnuz}), holds("FNUZ"));
  CHECK_THAT(lack_of({.type = Type::i8, .out_type = Type::i32, .scale_a = Scale::tensor}),
             holds("integer output"));
  CHECK_THAT(lack_of({.type = Type::f64, .out_type = Type::f64, .activation = Activation::relu}),
             holds("relu"));
}

TEST_CASE("every field changes the hash") {
  const Problem plain = sized({});
  each_field(plain, [&](std::string_view name, const auto& /*value*/) {
    Problem other = plain;
    each_field(other, [&]<class Value>(std::string_view other_name, Value& field) {
      if (other_name != name) return;
      if constexpr (std::is_scalar_v<Value>) {
        field = static_cast<Value>(field == Value{});
      } else {
        field = Type::bf16;
      }
    });
    CAPTURE(name);
    CHECK(ProblemHash()(other) != ProblemHash()(plain));
  });
}

TEST_CASE("problems that differ only in strides spread over a hash table") {
  constexpr size_t kProblems = 43'000;
  std::set<size_t> hashes, buckets;
  Problem problem = sized({.batch = 2});
  for (int64_t i = 0; i < int64_t{kProblems}; ++i) {
    problem.stride_a = 64 * (1 + i % 200);
    problem.stride_b = 64 * (1 + i / 200);
    hashes.insert(ProblemHash()(problem));
    buckets.insert(ProblemHash()(problem) % 43'003);
  }
  CHECK(hashes.size() == kProblems);
  CHECK(buckets.size() > kProblems / 2);  // Random numbers would fill 63%.
}

}  // namespace
}  // namespace gemmsmith::test
