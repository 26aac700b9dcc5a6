// Every field of a record is used, known not to matter, or reported.
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "problems/log_lines.h"
#include "problems/logs/sweep.h"
#include "tests/problems/readings.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

/// Each problem, then each note that is no assumption.
std::string meaning(const logs::Reading& reading) {
  std::vector<std::string> parts;
  parts.reserve(reading.workload.entries.size() + reading.notes.size());
  for (const WorkloadEntry& entry : reading.workload.entries)
    parts.push_back(describe(entry.problem) + (entry.calls == 1 ? "" : fmt::format(" x{}", entry.calls)));
  for (const logs::Note& note : reading.notes) {
    if (note.kind != logs::Note::Kind::assumed)
      parts.push_back(fmt::format("{}: {}", name_of(note.kind), note.text));
  }
  return join(parts, "; ");
}

/// For a log with no usable record, the reason.
std::string meaning(const std::string& log, const std::string& name = "log",
                    const logs::Options& options = {}) {
  try {
    return meaning(logs::read_text(name, log + "\n", options));
  } catch (const InputError& error) {
    return error.what();
  }
}

using Cases = std::vector<std::pair<std::string, std::string>>;

/// Puts each case into `form`. What is expected is the end of the meaning, or part of a reason to skip.
void check_each(const std::string& form, const Cases& cases) {
  for (const auto& [part, expected] : cases) {
    std::string log = form;
    const std::string found = meaning(log.replace(log.find('@'), 1, part));
    CAPTURE(log, found, expected);
    CHECK((expected.starts_with("skipped ") ? contains(found, "skipped 1 record: " + expected.substr(8))
                                            : found.ends_with(expected)));
  }
}

TEST_CASE("hipblaslt-bench's options are kept, noted or a reason to skip") {
  check_each("hipblaslt-bench -m 64 -n 8 -k 128 --transA T @",
             {{"--scaleA 0 --scaleB 0 --activation_type none --bias_type f32_r --rotating 512 --flush",
               "f16 TN 64x8x128"},
              {"--scaleA 2 --scaleB 1", "scales vector,tensor"},
              {"--scaleA --scaleB v", "scales tensor,vector"},
              {"--scaleA 3", "skipped unsupported block scales"},
              {"--scaleC --scaleD", "changed: scales of the outputs left out"},
              {"--scaleAlpha_vector", "changed: vector of alphas left out"},
              {"--swizzleA", "skipped swizzled operands"},
              {"--activation_type gelu --use_e --bias_vector --bias_source d", "+bias +gelu_tanh +aux"},
              {"--activation_type swish", "+silu"},
              {"--activation_type clamp", "changed: activation left out"},
              {"--bias_vector --bias_type f32_r", "+bias; changed: bias taken to have the output's type"},
              {"--gradient --bias_vector --bias_source b", "skipped bias gradients"},
              {"--gradient --activation_type gelu --use_e", "skipped gradients of activations"},
              {"--compute_input_typeA f8_r", "skipped inputs that are converted"},
              {"--compute_type f16_r", "compute f16"},
              {"-r f32_r --compute_type xf32_r", "compute tf32"},
              {"-r f32_r --compute_type f32_bf16_r",
               "compute tf32; changed: conversion of the inputs to 16 bits left out; FP32 may use TF32"},
              {"--a_type f8_fnuz_r --b_type bf8_fnuz_r", "f8e4m3fnuz*f8e5m2fnuz>f16 TN 64x8x128"},
              {"--a_type f8_r", "skipped unsupported combinations of types"},
              {"-r i8_r --c_type i32_r --d_type i32_r --compute_type i32_r", "i8>i32 TN 64x8x128"}});
}

TEST_CASE("a plain FP8 is OCP's, unless the architecture or the function has only FNUZ") {
  const std::string command = "hipblaslt-bench -m 64 -n 8 -k 128 --a_type f8_r --b_type bf8_r";
  CHECK(meaning(command) == "gemm f8e4m3*f8e5m2>f16 NN 64x8x128");
  CHECK_THAT(notes(command), holds("FP8 in OCP's format; for FNUZ, pass --assume arch=gfx942"));
  CHECK(meaning(command, "log", {.assume = {"arch=gfx942"}}) == "gemm f8e4m3fnuz*f8e5m2fnuz>f16 NN 64x8x128");
  CHECK(meaning("rocblas-bench -f gemm_ex3 -r f8_r") == "gemm f8e4m3fnuz NN 128x128x128");
}

TEST_CASE("rocBLAS's routines and arithmetic are read as what they are") {
  check_each("rocblas-bench -m 128 -n 128 -k 64 @",
             {{"-f gemm -r h", "gemm f16 NN 128x128x64 compute f16"},
              {"-f gemm_ex -r h --compute_type s", "gemm f16 NN 128x128x64"},
              {"-f gemm -r s --math_mode 1", "compute tf32"},
              {"-f gemm -r d --math_mode 1", "gemm f64 NN 128x128x64"},
              {"-f syr2k -r d --uplo L --transposeA C", "syr2k f64 LT 128x128x64"},
              {"-f herk -r z --transposeA T", "skipped transposes that BLAS refuses"},
              {"-f trmm -r s --side R --diag U", "trmm f32 RUNU 128x128"},
              {"-f symm -r s --bias_vector", "changed: options that only gemm has left out"}});
  CHECK(listing("rocblas_dsyrk_strided_batched,L,T,8,4,1,0x1,6,48,1,0x2,9,72,3,atomics_allowed\n") ==
        "syrk f64 LT 8x8x4 batch 3 ld 6 1 9 9 strides 48 0 72 72 beta x1\n");
  CHECK(listing("rocblas_strmm,L,U,N,N,8,4,1,0x1,8,0x2,9,0x3,10\n") == "trmm f32 LUNN 8x4 ld 8 9 10 10 x1\n");
  CHECK(listing("rocblas_strmm,L,U,N,N,8,4,1,0x1,8,0x2,9\n") == "trmm f32 LUNN 8x4 ld 8 9 9 9 x1\n");
  CHECK(listing("- { rocblas_function: rocblas_batched_dtrsm, side: L, uplo: U, transA: N, diag: U, m: 2, n: "
                "3, batch_count: 4, call_count: 1 }\n") ==
        "trsm f64 LUNU 2x3 batch 4 ld 2 2 2 2 pointers x1\n");
  CHECK(meaning("op,type,uplo,trans,n,k\nherk,c32,U,N,8,4", "log", {.assume = {"order=row"}}) ==
        "herk c32 LC 8x8x4");
  CHECK(meaning(logs::read_sweep({.bench_arguments = {"-r", "f16_r"}, .sizes = {"8"}})) ==
        "gemm f16 NN 8x8x8");
  CHECK(meaning(logs::read_sweep({.sizes = {"8"}}, {.assume = {"compute=tf32"}})) ==
        "gemm f32 NN 8x8x8 compute tf32");
}

// The attributes are spelled as cuBLASLt 13 prints them.
TEST_CASE("cuBLASLt's attributes are kept, noted or a reason to skip") {
  check_each(
      "[cublasLt][1][Trace][cublasLtMatmul] Adesc=[type=R_8F_E4M3 rows=128 cols=64 ld=128] "
      "Bdesc=[type=R_8F_E5M2 "
      "rows=128 cols=8 ld=128] Cdesc=[type=R_16BF rows=64 cols=8 ld=64] Ddesc=[type=R_16BF rows=64 cols=8 "
      "ld=64] "
      "computeDesc=[computeType=COMPUTE_32F scaleType=R_32F transa=OP_T smCountTarget=100 @] beta=0",
      {{"aScalePointer=0x10 bScalePointer=0x20", "f8e4m3*f8e5m2>bf16 TN 64x8x128 scales tensor,tensor"},
       {"aScalePointer=0x10 aScaleMode=BLK128x128_32F bScaleMode=VEC128_32F", "scales block128,vector128"},
       {"fastAccumulationFlag=1 bScaleMode=OUTER_VEC_32F", "compute fast scales none,vector"},
       {"aScaleMode=VEC32_UE8M0", "skipped unsupported block scales"},
       {"epilogue=EPILOGUE_GELU_AUX_BIAS biasPointer=0x1 biasDataType=14 epilogueAuxLd=64",
        "+bias +gelu_tanh +aux"},
       {"epilogue=EPILOGUE_BIAS biasDataType=0", "changed: bias taken to have the output's type"},
       {"epilogue=EPILOGUE_RELU_AUX", "+relu; changed: ReLU's bit mask left out"},
       {"epilogue=EPILOGUE_BGRADB", "skipped bias gradients"},
       {"epilogue=EPILOGUE_DGELU", "skipped gradients of activations"},
       {"amaxDPointer=0x1", "changed: search for the largest element left out"},
       {"pointerMode=ALPHA_DEVICE_VECTOR_BETA_ZERO", "changed: vector of alphas left out"},
       {"fillMode=MODE_LOWER", "skipped unsupported layouts"},
       {"somethingNew=1", "ignored: unknown fields"}});
}

TEST_CASE("cuBLAS's math mode comes after a call's arguments") {
  check_each(
      "I! cuBLAS (v13) function cublasStatus_t cublasSgemm_v2() called:\ni!  m: type=int; val=9\ni!  n: "
      "type=int; "
      "val=4\ni!  k: type=int; val=6\ni!  ldc: type=int; val=9\ni! Time: 0\ni!Process=1; MathMode=@",
      {{"CUBLAS_TF32_TENSOR_OP_MATH", "9x4x6 compute tf32"}, {"CUBLAS_DEFAULT_MATH", "9x4x6"}});
}

TEST_CASE("TunableOp's types, scales and BLAS_PARAMS count") {
  check_each("@", {{"ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_Half_TN,tn_9_4_6_ld_6_6_9_rw_1_bias_"
                    "Half,Default,1",
                    "f8e4m3fnuz*f8e5m2fnuz>f16 TN 9x4x6 scales vector,vector +bias"},
                   {"GemmTunableOp_tf32_NN,nn_9_4_6", "f32 NN 9x4x6 compute tf32"},
                   {"GemmAndBiasTunableOp_Half_TN,tn_9_4_6,Default,1,BLAS_PARAMS: - { function: matmul, "
                    "activation: GELU }",
                    "+bias +gelu_tanh"},
                   {"GemmTunableOp_Half_TN,tn_9_4_6_new_1", "ignored: unknown fields"}});
  CHECK(listing("GemmStridedBatchedTunableOp_Half_NN,nn_2_3_4_B_5_ld_10_4_2,Default,1,BLAS_PARAMS: - { "
                "function: matmul, "
                "stride_a: 2, stride_b: 12, stride_c: 6, beta: 1.0, c_type: f32_r, d_type: f16_r }\n") ==
        "gemm f16>f32 NN 2x3x4 batch 5 ld 10 4 2 2 strides 2 12 6 6 beta x1\n");
}

TEST_CASE("Tensile's problem types are kept, noted or a reason to skip") {
  check_each(
      "BenchmarkProblems:\n- - {OperationType: GEMM, TransposeB: false, @}\n  - BenchmarkFinalParameters:\n"
      "    - ProblemSizes:\n      - Exact: [9, 4, 1, 6]",
      {{"DataType: h", "f16 NN 9x4x6 compute f16"},
       {"DataType: s, F32XdlMathOp: x", "compute tf32"},
       {"DataType: I8, DestDataType: I, ComputeDataType: I", "i8>i32 NN 9x4x6"},
       {"DataType: B8F8N, DestDataType: s, UseScaleAB: Scalar",
        "f8e5m2fnuz*f8e4m3fnuz>f32 NN 9x4x6 scales tensor,tensor"},
       {"DataType: 10, DestDataType: 0", "f8e4m3fnuz>f32 NN 9x4x6"},
       {"DataType: 11, DestDataType: 0, UseBias: 0", "f8e4m3fnuz>f32 NN 9x4x6"},
       {"DataType: s, UseBias: 1, Activation: true, ActivationType: relu", "+bias +relu"},
       {"DataType: s, Activation: true", "changed: activation left out"},
       {"DataType: h, DataTypeB: F8", "skipped unsupported combinations"},
       {"DataType: F8, DataTypeA: h, DataTypeB: h, DestDataType: h", "skipped inputs that are converted"},
       {"DataType: F4", "skipped types narrower than 8 bits"},
       {"DataType: s, GroupedGemm: true", "skipped grouped products"},
       {"DataType: s, Sparse: 1", "skipped sparse matrices"},
       {"DataType: s, UseBias: 1, Gradient: true, BiasSrc: A", "skipped bias gradients"},
       {"DataType: s, UseSomethingNew: true", "ignored: unknown fields"}});
  check_each("Tests:\n- {function: matmul, M: 9, N: 4, K: 6, precision: *@}",
             {{"f8bf8_fnuz_precision_dst_bf16", "f8e4m3fnuz*f8e5m2fnuz>bf16 NN 9x4x6"},
              {"xf32_precision", "compute tf32"}});
}

TEST_CASE("only the names of TF32 allow it") {
  check_each("m,n,k,type\n9,4,6,@", {{"tf32", "compute tf32"},
                                     {"xf32_r", "compute tf32"},
                                     {"torch.tf32", "compute tf32"},
                                     {"ComplexFloat", "gemm c32 NN 9x4x6"},
                                     {"c10::complex<float>", "gemm c32 NN 9x4x6"}});
}

TEST_CASE("a compute type of complex floats allows no TF32") {
  CHECK(meaning("m,n,k,type,compute\n9,4,6,c32,ComplexFloat") == "gemm c32 NN 9x4x6");
}

TEST_CASE("rocblas-bench is told where D lies apart from C") {
  Problem problem = packed({.m = 8, .n = 8, .k = 8});
  CHECK_THAT(bench_line(problem, 1), !holds("--outofplace"));
  problem.ldd = 16;
  CHECK_THAT(bench_line(problem, 1), holds("--outofplace"));
}

TEST_CASE("hipBLASLt's trace has a name of its own for TF32, and misprints doubles") {
  const auto trace = [](const std::string& type, const std::string& compute, int alpha) {
    return fmt::format(
        "[t][HIPBLASLT][8][Trace][rocblaslt_matmul] Adesc=[type={0} rows=9 cols=6 ld=9] Bdesc=[type={0} "
        "rows=6 cols=4 ld=6] "
        "Cdesc=[type={0} rows=9 cols=4 ld=9] Ddesc=[type={0} rows=9 cols=4 ld=9] "
        "computeDesc=[computeType={1} scaleType={0}] alpha={2} beta=0",
        type, compute, alpha);
  };
  CHECK(meaning(trace("R_32F", "COMPUTE_32XF", 1)) == "gemm f32 NN 9x4x6 compute tf32");
  CHECK(meaning(trace("R_64F", "COMPUTE_64F", 0)) == "gemm f64 NN 9x4x6");
  CHECK_THAT(meaning(trace("R_32F", "COMPUTE_32F", 0)), holds("alpha is 0"));
}

TEST_CASE("an assumed order leaves alone the formats that have their own") {
  const logs::Options by_rows{.assume = {"order=row,trans=NT"}};
  CHECK(meaning("m,n,k\n16,384,512", "layers.csv", by_rows) == "gemm f32 TN 384x16x512");
  CHECK(meaning("M,N,K\n16,384,512", "bf16_untuned_gemm.csv", by_rows) == "gemm bf16 TN 384x16x512");
  CHECK(meaning("rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 9 -n 4 -k 6 --lda 9 --ldb 6 "
                "--ldc 9",
                "log", by_rows) == "gemm f32 NN 9x4x6");
}

TEST_CASE("a list's column is never dropped or taken for a count without a note") {
  for (const std::string column : {"Instances", "iters", "weight (MB)"})
    CHECK(meaning("m,n,k," + column + "\n9,4,6,900") == "gemm f32 NN 9x4x6; ignored: unknown fields");
  CHECK_THAT(meaning("op,type,m,n,k\nsgemm,f16,9,4,6"), holds("gemm f32") && holds("changed: type left out"));
}

TEST_CASE("a list's activations may have their other names") {
  check_each("m,n,k,activation\n8,4,6,@",
             {{"gelu_erf", "+gelu"}, {"gelu_new", "+gelu_tanh"}, {"Swish", "+silu"}});
}

TEST_CASE("an aiter list with no types goes by its name, and --assume comes first") {
  const std::string list = "M,N,K\n16,384,512";
  CHECK(meaning(list, "shapes.csv") == "gemm f32 NN 16x384x512");
  CHECK(meaning(list, "vs_aiter/shapes.csv") == "gemm f32 NN 16x384x512");
  CHECK(meaning("M,N,K,a_t,b_t\n16,384,512,N,T", "untuned_gemm.csv") == "gemm f32 NT 16x384x512");
  CHECK(meaning("M,N,K,transposes\n16,384,512,NN", "untuned_gemm.csv") == "gemm f32 NN 16x384x512");
  CHECK(meaning(list, "from_aiter.csv") == "gemm bf16 TN 384x16x512");
  CHECK(meaning(list, "aiter/configs/shapes.csv") == "gemm bf16 TN 384x16x512");
  CHECK(meaning(list, "a8w8_untuned_gemm.csv") == "gemm i8>bf16 TN 384x16x512 scales vector,vector");
  CHECK(meaning(list, "a8w8_untuned_gemm.csv", {.assume = {"type=f8e4m3,scale_a=tensor"}}) ==
        "gemm f8e4m3>bf16 TN 384x16x512 scales tensor,vector");
  CHECK(meaning(list, "a8w8_blockscale_bpreshuffle_untuned_gemm.csv") ==
        "gemm f8e4m3>bf16 TN 384x16x512 scales block128,vector128; changed: preshuffled weights taken as "
        "plain ones");
  CHECK_THAT(meaning(list, "a4w4_blockscale_untuned_gemm.csv"), holds("types narrower than 8 bits"));
  CHECK(meaning("M,N,K,outdtype,splitK,us\n16,384,512,torch.float32,1,9") == "gemm bf16>f32 TN 384x16x512");
  CHECK(meaning("op,M,N,K\ngemm,16,384,512", "aiter.csv") == "gemm f32 NN 16x384x512");
}

TEST_CASE("columns that go unused are named") {
  CHECK_THAT(notes("layer,m,n,k,num calls,bacth\nfc,6,6,6,100,8\n"),
             holds("log:2: ignored in 1 record: unknown fields (num calls, bacth)"));
  CHECK_THAT(notes("m,n,k,\xE6\x89\xB9\n6,6,6,8\n"), holds("unknown fields (\xE6\x89\xB9)"));
  CHECK_THAT(notes("side,uplo,m,n,k\nL,U,6,6,6\n"),
             holds("fields that need an op other than gemm (side, uplo)"));
  CHECK_THAT(notes("m,n,k,count,calls\n6,6,6,2,3\n"), holds("fields that a later one overrides (count)"));
  CHECK_THAT(notes("[{\"m\": 6, \"n\": 6, \"k\": 6, \"bacth\": 2}]"), holds("unknown fields (bacth)"));
  CHECK(meaning("op name   m  n  k  run time\nfirst fc  6  7  8  12") ==
        "gemm f32 NN 6x7x8; ignored: unknown fields");
  CHECK_THAT(meaning("we vary m n k here\nwe use 6 7 8 now"), holds("no known format"));
  CHECK_THAT(meaning("m,n,k,compute\n6,6,6,quick"),
             holds("compute is \"quick\", which is not default or tf32"));
  CHECK_THAT(meaning("m,n,k\n6,6,6", "log", {.assume = {"scale_a=rows"}}),
             holds("--assume scale_a is \"rows\""));
  CHECK_THAT(meaning("m,n,k\n6,6,6", "log", {.assume = {"activation=gleu"}}),
             holds("--assume activation is \"gleu\""));
  CHECK(meaning("m,n,k\n6,6,6", "log", {.assume = {"type=bf16,activation=swiglu,groups=4"}}) ==
        "gemm bf16 NN 6x6x6 groups 4 +swiglu");
}

TEST_CASE("logs keep their meaning among lines that look like theirs") {
  CHECK(meaning(
            "shape is B:2, T:128\n[aiter] shape M:32, N:64, K:128 q_dtype_w:torch.int8, found padded_M: 32, "
            "N:64, K:128 is tuned, in /tmp/a8w8_tuned_gemm.csv!") ==
        "gemm i8>bf16 TN 64x32x128 scales vector,vector");
  CHECK(meaning("MKL_VERBOSE Intel(R) MKL 2020.0 Update 4 Product build 20200917\n"
                "MKL_VERBOSE DGEMM(N,N,8,4,2,0x7ffc,(nil),8,0x55d0,2,0x7ffd,0x55e0,8) 1.2us CNR:OFF") ==
        "gemm f64 NN 8x4x2");
  CHECK(meaning(",m,n,k\n0,8,4,2\n1,8,4,2") == "gemm f32 NN 8x4x2 x2");  // As pandas writes it.
}

TEST_CASE("a count beside a command is its calls, and no other number is") {
  const std::string command = "./rocblas-bench -f gemm -r s -m 128 -n 128 -k 8";
  const auto calls = [&](std::string line) {
    return logs::read_text("log", line.replace(line.find('@'), 1, command) + "\n")
        .workload.entries.at(0)
        .calls;
  };
  for (const char* line : {"    900 @", "900 @", "900,@", "900\t@", "900;\"@\"", "900x @",
                           "    900 [rank0]: @", "@, 900", "\"@\",900", "@\t900", "@ # 900 calls",
                           "@  # count: 900", "     90 @ -i 10", "900 HIP_VISIBLE_DEVICES=0 @"}) {
    CAPTURE(line);
    CHECK(calls(line) == 900);
  }
  for (const char* line :
       {"     9\t@", "900: @", "900 INFO @", "2025-01-01 12:00:00 @", "@ # layer 900", "@ --ldb\t900"}) {
    CAPTURE(line);
    CHECK(calls(line) == 1);
  }
  CHECK(calls("1,200 @") == 1200);
  for (const std::string& line : {"900: " + command, command + " # 900"})
    CHECK_THAT(notes(line + "\n"), holds("the number beside a record is a label"));
  CHECK_THAT(meaning(command + ",192"), holds("-k is \"8,192\""));
  CHECK(meaning("      2 " + command + "\n      5 " + command + "\n" + command) ==
        "gemm f32 NN 128x128x8 x8");
}

TEST_CASE("the share that cannot be tuned counts every routine whose work is known") {
  const logs::Reading::Work work =
      logs::read_text("log",
                      "rocblas_sgemm,N,N,2,3,4,1,0x1,2,0x2,4,0,0x3,2\nrocblas_cgemv,N,10,10,1,0x1\n"
                      "rocblas-bench -f gemm_ex --a_type i8_r --b_type i8_r --c_type i8_r --d_type i8_r -m "
                      "4 -n 8 -k 5\n- { function: gemmt, N: 3, K: 7, iters: 2 }\n"
                      "rocblas-bench -f gemv -m 5 -n 5\nrocblas-bench -f gemm -m 9 -n 9 -k 9 --alpha 0\n")
          .work;
  CHECK(work.flops == 8 * 8 * 5);  // The trace is a lower layer than the commands.
  CHECK(work.unsupported_flops == work.flops);
  CHECK(work.skipped_flops == 2 * 3 * 3 * 7 + 2 * 5 * 5);
  CHECK(logs::read_text("log", "rocblas_sgemm,N,N,2,3,4,1,0x1,2,0x2,4,0,0x3,2\nrocblas_cgemv,N,10,10,1,0x1\n")
            .work.skipped_flops == 800);
}

TEST_CASE("problems are ranked by time, so small batches count") {
  // The first has 32 times the flops, but the second reads the same weights 32 times as often.
  CHECK(meaning("type,m,n,k,calls\nbf16,4096,1024,4096,1\nbf16,4096,1,4096,32") ==
        "gemm bf16 NN 4096x1x4096 x32; gemm bf16 NN 4096x1024x4096");
  CHECK(meaning("type,m,n,k\nbf16,4096,4096,4096\nf64,2048,4096,2048") ==
        "gemm f64 NN 2048x4096x2048; gemm bf16 NN 4096x4096x4096");
}

TEST_CASE("small samples of public reports are read right") {
  const std::map<std::string, std::string> expected = {
      {"aiter-narrow.csv",
       "gemm i8>bf16 TN 384x32x512 scales vector,vector; gemm f8e4m3>bf16 TN 384x16x512 scales "
       "vector,vector"},
      {"aiter-linear.csv", "gemm bf16 TN 384x16x512 +bias"},
      {"aiter-server.log", "gemm bf16 TN 384x16x512"},
      {"aligned-table.txt", "gemm f32 TN 96x40x64"},
      {"counted-commands.log", "gemm bf16 TN 96x40x64 x900; gemm bf16 TN 96x80x64"},
      {"cublas-math-mode.log", "gemm f32 NN 96x40x64 compute tf32"},
      {"cutlass-profiler.csv", "gemm bf16 TN 96x40x64"},
      {"mkl-verbose.log", "gemm f64 NT 96x40x64"},
      {"mostly-syrk.yaml", "syrk f64 LN 2048x2048x2048 x100; gemm f64 NN 96x40x64"},
      {"rocblas-batched-trsm.yaml", "trsm f64 RUTN 20x30 batch 4; trsm f64 LUNU 21x31 batch 4"},
      {"tensilelite-logic.yaml", "gemm bf16 TN 96x40x64"},
      {"tensilelite-types.yaml",
       "gemm f32 TN 96x16x64 compute tf32; gemm f16 TN 96x40x64 +bias; skipped: grouped products; skipped: "
       "sparse "
       "matrices; skipped: unsupported combinations of types; changed: activation left out"},
      {"tunableop-blas-params.csv",
       "gemm bf16 TN 96x48x64 +bias +gelu_tanh; gemm bf16 TN 96x40x64 +bias; gemm f16 NN 16x24x32 batch 4"}};
  const auto folder = shared_folder() / "cases";
  if (!exists(folder)) return report_skip("no " + folder.string());
  for (const auto& [name, text] : expected) CHECK(meaning(logs::read_log(folder / name)) == text);
}

}  // namespace
}  // namespace gemmsmith::test
