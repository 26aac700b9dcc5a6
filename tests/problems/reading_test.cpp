#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/text.h"
#include "problems/logs/entries.h"
#include "problems/logs/sweep.h"
#include "tests/problems/readings.h"
#include "tests/problems/round_trip.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

const std::string kBench =
    "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 64 -n 32 -k 4096 --alpha 1 --lda 64 "
    "--ldb 4096 --beta 0 --ldc 64\n";
const std::string kTrace = "rocblas_sgemm,N,N,64,32,4096,1,0x10,64,0x20,4096,0,0x30,64\n";
const std::string kProfile =
    "- { rocblas_function: rocblas_sgemm, transA: N, transB: N, M: 64, N: 32, K: 4096, lda: 64, ldb: 4096, "
    "beta: 0, ldc: 64, call_count: 2 }\n";

std::string once(int calls = 1) {
  return fmt::format("gemm f32 NN 64x32x4096 ld 64 4096 64 64 x{}\n", calls);
}

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

Problem random_problem(std::mt19937_64& random) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto rarely = [&](int64_t limit) { return below(6) == 0 ? below(limit) : 0; };
  Problem p{.op = static_cast<Op>(below(2) * below(std::ssize(kAll<Op>))),
            .type = kAll<Type>[below(std::ssize(kAll<Type>))],
            .compute = static_cast<Compute>(below(4)),
            .trans_a = static_cast<Trans>(below(3)),
            .trans_b = static_cast<Trans>(below(3)),
            .scale_a = static_cast<Scale>(rarely(5)),
            .scale_b = static_cast<Scale>(rarely(5)),
            .side = static_cast<Side>(below(2)),
            .uplo = static_cast<Uplo>(below(2)),
            .diag = static_cast<Diag>(below(2)),
            .batch_kind = static_cast<BatchKind>(below(2)),
            .bias = below(4) == 0,
            .beta_zero = below(2) == 0,
            .activation = static_cast<Activation>(rarely(6)),
            .aux = rarely(2) == 1,
            .gram = rarely(2) == 1,
            .m = 1 + below(300),
            .n = 1 + below(300),
            .k = 1 + below(300),
            .batch = 1 + below(2) * below(9),
            .groups = rarely(9)};
  p.out_type = std::array{p.type, accumulator_of(p.type), Type::bf16}[below(3)];
  if (is_fp8(p.type)) p.type_b = kAll<Type>[below(std::ssize(kAll<Type>))];
  if (p.gram || info_of(p.op).c != Form::general) p.m = p.n;
  p = packed(p);
  for (int64_t* ld : {&p.lda, &p.ldb, &p.ldc, &p.ldd})
    *ld *= std::array<int64_t, 4>{1, 1, 9, 20'000'000}[below(4)];
  for (const auto& [operand, stride] : {std::pair{Operand::a, &p.stride_a},
                                        {Operand::b, &p.stride_b},
                                        {Operand::c, &p.stride_c},
                                        {Operand::d, &p.stride_d}}) {
    const Storage matrix = storage_of(p, operand);  // Shared, interleaved, back to back, or with gaps.
    *stride = std::array{int64_t{0}, matrix.rows, matrix.span(1), matrix.ld * matrix.columns,
                         matrix.ld * (matrix.columns + 1)}[below(5)];
  }
  p = canonical(p);
  return why_invalid(p) ? random_problem(random) : p;
}

TEST_CASE("any workload survives every export") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  for (int round = 0; round < 400; ++round) {
    logs::Entries entries;
    for (int i = 0; i <= round % 5; ++i)
      entries.add({random_problem(random), static_cast<int64_t>(1 + random() % 5'000'000'000), 1});
    const Workload workload{"random", entries.heaviest_first()};
    for (const auto format :
         {logs::ExportFormat::rocblas_yaml, logs::ExportFormat::rocblas_bench, logs::ExportFormat::csv}) {
      INFO(export_workload(workload, format));
      REQUIRE(survives_export(workload, format));
    }
  }
}

TEST_CASE("CSV keeps recorded speeds, whatever their labels") {
  const std::vector<RecordedSpeed> speeds = {{"=a, \"b\"; c", 1234.5}, {"m", 1.125}};
  const Workload workload{"speeds", {{packed({.m = 1, .n = 2, .k = 3}), 1, 1, speeds}}};
  CHECK(logs::read_text("csv", export_workload(workload, logs::ExportFormat::csv))
            .workload.entries[0]
            .recorded == speeds);
}

TEST_CASE("a call counts once, whichever layers log it") {
  CHECK(listing(repeated(kTrace + kBench, 3)) == once(3));
  CHECK(listing(repeated(kTrace + kBench, 2) + kProfile) == once(2));
  CHECK(notes(kTrace + kBench) ==
        "log:1: skipped 1 record: calls that another layer of the log counts (rocBLAS trace)\n");
  CHECK_THAT(notes(with(kBench, "-n 32", "-n 33") + kProfile),
             holds("warning: some shapes are only in a layer"));
}

TEST_CASE("repeats add up in a log of more distinct lines than are remembered") {
  std::string log;
  for (int i = 0; i < 70'000; ++i)
    log += with(kTrace, ",1,0x10", fmt::format(",1.{},0x10", i)) +
           with(kTrace, "0x10", fmt::format("0x{:x}", i));
  CHECK(listing(log) == once(140'000));
}

TEST_CASE("what is skipped, changed or assumed is told, with its first line") {
  const auto note_for = [](const std::string& from, const std::string& to) {
    return notes(kBench + repeated(with(kBench, from, to), 2));
  };
  CHECK(note_for("-f gemm", "-f gemmt") == "log:2: skipped 2 records: other functions (gemmt)\n");
  CHECK(note_for("f32_r", "f4_r") == "log:2: skipped 2 records: types narrower than 8 bits (f4_r)\n");
  CHECK(note_for("f32_r", "f16_c") == "log:2: skipped 2 records: unknown types (f16_c)\n");
  CHECK(note_for("-m 64", "-m $((i * 2))") == "log:2: skipped 2 records: shell variables ($((i * 2)))\n");
  CHECK(note_for("-m 64", "--grouped_gemm -m 64 32") == "log:2: skipped 2 records: grouped products\n");
  CHECK(note_for("-k 4096", "-k 0") == "log:2: skipped 2 records: zero or negative sizes\n");
  CHECK(note_for("-m 64", "-m -1") == "log:2: skipped 2 records: zero or negative sizes\n");
  CHECK(note_for("--alpha 1", "--alpha 0") ==
        "log:2: skipped 2 records: alpha is 0, so nothing is multiplied\n");
  CHECK(note_for("--alpha 1", "--alpha 0 --alphai 1").empty());
  CHECK(note_for("--alpha 1", "--alpha 1 --gamma 2 --algo 0 --delta") ==
        "log:2: ignored in 2 records: unknown fields (--gamma, --delta)\n");
  CHECK(note_for("--lda 64", "--lda 1") ==
        "log:2: changed 2 records: leading dimensions raised to the minimum\n");
  CHECK(note_for("--lda 64", "--lda 64 --batch_count 4") ==
        "log:2: changed 2 records: batch count set to 1, as the function takes no batch\n");
  CHECK(note_for("--lda 64", "") ==
        "log:2: assumed for 2 records: leading dimensions of 128, as rocblas-bench does\n");
  CHECK(note_for("-r f32_r", "") == "log:2: assumed for 2 records: type=f32\n");
  CHECK_THAT(notes("calls,m,n,k,gflops\n,1,2,3,4\n5,1,2,3,n/a\n"),
             holds("log:2: changed 1 record: empty counts taken as 1") &&
                 holds("log:3: changed 1 record: unreadable speeds left out"));
  const logs::Reading reading = logs::read_text("log", kBench + repeated(with(kBench, "f32_r", "f4_r"), 3));
  CHECK(reading.work.skipped_flops == 3 * reading.work.flops);
}

TEST_CASE("scripts are only read") {
  const std::string command(trim(kBench));
  CHECK(listing("speed=$(" + command + ")\n") == once());
  CHECK(listing(command + " > out.txt; " + command + " && echo done # " + command + "\n") == once(2));
  CHECK(listing("echo \"" + command + "\"\ntime " + command +
                " \"$@\"\nrocblas-bench INFO: lda < min_lda\n") == once());
}

TEST_CASE("assumptions fill gaps and never override") {
  const logs::Options options{.assume = {"type=f64,trans=TN", "beta=1"}};
  CHECK(listing("m,n,k\n4,3,2\n", options) == "gemm f64 TN 4x3x2 ld 2 2 4 4 beta x1\n");
  CHECK(listing(kBench + kBench, options) == once(2));
  CHECK(listing("m,n,k\n4,3,2\n", {.assume = {"order=row,trans=NT"}}) == "gemm f32 TN 3x4x2 ld 2 2 3 3 x1\n");
  CHECK(listing("4 9 2 3\n", {.columns = "m,-,k,n"}) == "gemm f32 NN 4x3x2 ld 4 2 4 4 x1\n");
  CHECK(listing("4, 3, 2\n") == "gemm f32 NN 4x3x2 ld 4 2 4 4 x1\n");
  CHECK(listing("4, 3, 2\n" + kBench) == once());
  CHECK_THROWS_WITH(listing("4,3,1,2\n"), holds("log:1: the table has 4 columns and no header"));
  CHECK_THROWS_WITH(listing(kBench, {.assume = {"typ=f64"}}), holds("--assume has \"typ=f64\""));
  CHECK_THROWS_WITH(listing(kBench, {.assume = {"type=f65"}}), holds("--assume type is \"f65\""));
  CHECK_THROWS_WITH(listing(kBench, {.assume = {"trans=TX"}}), holds("--assume trans is \"X\""));
  CHECK_THROWS_WITH(listing(kBench, {.columns = "m,n,kk"}), holds("--columns has \"kk\""));
}

TEST_CASE("a damaged record is an error that names line and field, unless it is to be skipped") {
  const auto [bad, message] = GENERATE_COPY(table<std::string, std::string>({
      {with(kBench, "-k 4096", "-k 4o96"),
       "log:2: -k is \"4o96\", which is not a whole number; correct the line or pass --skip-bad-lines"},
      {with(kBench, "--transposeB N", "--transposeB X"),
       "log:2: --transposeB is \"X\", which is not N or T or C"},
      {with(kBench, "-n 32", "-n"), "log:2: -n has no value"},
      {with(kBench, "--beta 0", "--beta O"), "log:2: --beta is \"O\""},
      {with(kBench, "-m 64", "-m 99999999999999999999"),
       "log:2: -m is \"99999999999999999999\", which is not small enough"},
      {with(kBench, "-m 64", "-m 4000000000000000000"), "log:2: matrix a would span more than 2^56 bytes"},
      {with(kTrace, ",0x30,64", ""), "log:2: rocblas_sgemm lacks argument 12 of 13"},
      {with(kProfile, " }", ""), "log:2: the record has no closing brace"},
      {with(kProfile, "M: 64", "M: 6.5"), "log:2: M is \"6.5\""},
      {with(kProfile, "call_count: 2", "call_count: -2"), "log:2: call_count is \"-2\""},
      {"GemmTunableOp_Half_TN,taT_m6272_n384_k96,Default,0.1\n",
       "log:2: the signature \"taT_m6272_n384_k96\""},
      {"m,n,k\n1,2\n", "log:3: the row ends before k"},
      {"m,n,k\n1,,3\n", "log:3: n is missing"},
      {"m,n,k\n1,x,3\n", "log:3: n is \"x\""},
      {"m,n,k\nx,y,z\n", "log:3: m is \"x\""},
      {"m,n,k\n1,024,2,3\n", "log:3: the row has 4 cells under 3 columns"},
      {"m;n;k\n64.000;2;3\n", "log:3: m is \"64.000\", where '.' could mark thousands or decimals"},
      {"calls,m,n,k\n#REF!,1,2,3\n", "log:3: calls is \"#REF!\""},
      {"m,n,k,M\n", "log:2: the header names m twice"},
      {std::string(3'000'000, 'x') + "\n", "log:2: the line is longer than 1 MiB"},
  }));
  const std::string log = kBench + bad + kBench;
  CHECK_THROWS_WITH(listing(log), holds(message));
  CHECK(listing(log, {.skip_bad_lines = true}) == once(2));
  CHECK_THAT(notes(log, {.skip_bad_lines = true}), holds("skipped 1 record: malformed records"));
}

TEST_CASE("a last line cut short anywhere never gives an error or another problem") {
  for (const std::string& line : {kBench, kTrace, kProfile}) {
    const std::string whole = listing(line);
    for (size_t length = 1; length + 1 < line.size(); ++length) {
      const std::string log = line + line.substr(0, length);
      CAPTURE(log);
      const logs::Reading reading = logs::read_text("log", log);
      REQUIRE(reading.workload.entries.size() == 1);
      if (length > 25 && listing(reading) == whole) CHECK_FALSE(reading.notes.empty());
    }
  }
  CHECK_THAT(notes(kBench + kBench.substr(0, kBench.find("96"))),
             holds("log:2: warning: the last record is cut short"));
  const std::string cublas = sample("cublas.log");
  CHECK_THAT(notes(cublas.substr(0, cublas.rfind("i!  ldb"))),
             holds("log:20: warning: the last record is cut short"));
}

TEST_CASE("a file with no usable record says what was seen") {
  CHECK_THROWS_WITH(listing(""), "log: no usable record: it is empty");
  CHECK_THROWS_WITH(listing("hello\nworld\n"), holds("2 lines in no known format, starting with \"hello\""));
  CHECK_THROWS_WITH(listing(with(kBench, "gemm", "gemv")), holds("other functions (gemv), from line 1"));
  CHECK_THROWS_WITH(listing("\x28\xB5\x2F\xFD...."), holds("zstdcat"));
  CHECK_THROWS_WITH(listing("Tests:\n- function: gemm\n  matrix_size: *elsewhere\n"),
                    holds("log:2: matrix_size is *elsewhere"));
  CHECK_THROWS_WITH(listing("Tests:\n- function: gemm\n  M:\n"), holds("log:2: M has no value"));
  CHECK_THROWS_WITH(listing(with(sample("tensile-logic.yaml"), "true", "ture")),
                    holds("log:7: TransposeA is \"ture\""));
  CHECK_THROWS_WITH(listing("Tests:\n- function: gemm\n  M: [1,\n"), holds("not valid YAML"));
}

TEST_CASE("input beyond the limits is refused, even when bad lines are skipped") {
  const auto read = [](const std::string& log) { return listing(log, {.skip_bad_lines = true}); };
  const std::string suite = "Tests:\n- function: gemm\n";
  CHECK_THROWS_WITH(read(suite + "  M: 1..9000000000000\n"),
                    holds("log:2: ranges and lists expand to more than"));
  CHECK_THROWS_WITH(read(suite + "  M: 1..999\n  N: 1..999\n  K: 1..999\n"), holds("expand to more than"));
  CHECK_THROWS_WITH(read("- Range: [[1, 9999], [1, 9999], [1], [1]]\n"), holds("expand to more than"));
  CHECK_THROWS_WITH(read(suite + "  M: " + std::string(100'000, '[')), holds("nest more than 64 deep"));
  CHECK_THROWS_WITH(read(suite + "  M: &loop [*loop]\n"), holds("nest more than 64 deep"));
  CHECK_THROWS_WITH(read("{\"problems\": " + std::string(100'000, '[')), holds("nest more than 64 deep"));
  std::string aliases = "Definitions:\n- &a0 []\n";
  for (int i = 1; i < 30; ++i) aliases += fmt::format("- &a{1} [*a{0}, *a{0}, *a{0}]\n", i - 1, i);
  CHECK_THROWS_WITH(read(aliases + suite + "  M: *a29\n"), holds("expand to more than"));
  CHECK_THROWS_WITH(read(repeated(with(kProfile, "call_count: 2", "call_count: 900000000000000"), 2)),
                    holds("more than 10^15 calls"));
}

TEST_CASE("files may be gzipped, and a fault in one names it") {
  const ScratchFolder folder;
  std::ofstream(folder / "app.log") << repeated(kBench, 5000);
  REQUIRE(std::system(("gzip " + folder / "app.log").c_str()) == 0);  // NOLINT(bugprone-command-processor)
  const logs::Reading reading = logs::read_log(folder / "app.log.gz");
  CHECK(listing(reading) == once(5000));
  CHECK(reading.workload.name == "app");
  std::filesystem::resize_file(folder / "app.log.gz", 1000);
  const logs::Reading part = logs::read_log(folder / "app.log.gz");
  CHECK(part.records < 5000);
  CHECK(part.notes.at(0).text == "the gzip data is cut short");
  CHECK_THROWS_WITH(logs::read_log(folder / "absent"), holds("absent: No such file"));
  CHECK_THROWS_WITH(logs::read_log(folder.path()), holds("Is a directory"));
}

TEST_CASE("a sweep fills what the flags leave open, packed") {
  CHECK(listing(logs::read_sweep({.bench_arguments = {"-k", "8", "--batch_count", "2"},
                                  .sizes = {"2..4..2"},
                                  .types = {Type::f16}})) ==
        "gemm f16 NN 4x4x8 batch 2 ld 4 8 4 4 strides 32 32 16 16 x1\n"
        "gemm f16 NN 2x2x8 batch 2 ld 2 8 2 2 strides 16 16 4 4 x1\n");
  CHECK(listing(logs::read_sweep({.sizes = {"3"}, .ops = {Op::hemm}, .types = {Type::f32, Type::c32}})) ==
        "hemm c32 LU 3x3 ld 3 3 3 3 x1\n");
  CHECK_THROWS_WITH(logs::read_sweep({.sizes = {"1..x"}}), holds("--size is \"1..x\""));
  CHECK_THROWS_WITH(logs::read_sweep({.sizes = {"1..9..0"}}), holds("does not go upward"));
}

TEST_CASE("text from logs is safe to show and to open in a spreadsheet") {
  CHECK(printable("a\x1B[2Jb\xFF \xC2\xB5s") == "a?[2Jb? \xC2\xB5s");
  CHECK(csv_cell("plain") == "plain");
  CHECK(csv_cell("=1+1") == "'=1+1");
  CHECK(csv_cell("a,\"b\"") == "\"a,\"\"b\"\"\"");
}

}  // namespace
}  // namespace gemmsmith::test
