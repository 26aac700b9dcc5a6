#include <algorithm>
#include <fstream>
#include <map>

#include "base/text.h"
#include "tests/problems/readings.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

const std::map<std::string, std::string> kSamples = {
    {"bench.sh",
     "gemm f64 TN 200x30x400 ld 400 416 200 200 beta x7\n"
     "gemm f16 TN 64x8x32 +bias ld 32 32 64 64 x1\n"
     "trsm c64 RLCU 16x8 ld 8 16 16 16 x1\n"
     "gemm f32 NN 20x10x5 batch 3 ld 20 5 20 20 strides 0 50 200 200 x1\n"},
    {"profile.yaml",
     "gemm f32 NT 64x48x32 ld 64 48 80 80 beta x5\n"
     "trsm f64 LUNN 12x4 batch 2 ld 12 12 12 12 strides 144 48 48 48 x3\n"
     "gemm bf16>f32 TN 96x16x40 +bias ld 40 40 96 96 x2\n"},
    {"trace.log",
     "gemm c32 CN 30x20x10 ld 10 10 32 32 beta x1\n"
     "hemm c64 RL 7x9 batch 4 ld 9 7 7 7 pointers x1\n"
     "gemm f16>f32 NT 8x6x4 batch 5 ld 8 6 8 16 strides 32 0 48 96 x1\n"},
    {"suite.yaml",
     "gemm f64 TN 64x64x64 ld 64 64 64 64 beta x1\n"
     "gemm f32 TN 64x64x64 ld 64 64 64 64 beta x1\n"
     "gemm f64 TN 32x32x32 ld 32 32 32 32 beta x1\n"
     "gemm f16 NN 500x8x16 ld 500 16 500 500 x1\n"
     "gemm f16 NT 500x8x16 ld 500 8 500 500 x1\n"
     "gemm f32 TN 32x32x32 ld 32 32 32 32 beta x1\n"},
    {"results.txt",
     "gemm c32 NC 300x200x100 ld 300 200 300 300 x1 [rocblas-bench on Example GPU gfx90a 1250.5]\n"
     "symm f64 RU 40x50 ld 50 40 40 40 beta x1 [hipblas-bench on Example GPU gfx90a 20.25]\n"},
    {"gemm-tune.csv",
     "gemm f16>f32 TN 100x30x500 ld 512 500 100 100 x1\n"
     "gemm f32 NN 25x16x12 batch 4 ld 25 12 25 25 strides 300 0 400 400 beta x1\n"},
    {"plain.csv",
     "gemm f32 NN 768x2048x3072 ld 768 3072 768 768 beta x1200\n"
     "gemm bf16 TN 1536x128x64 batch 12 ld 64 64 1536 1536 strides 98304 8192 196608 196608 x24\n"
     "gemm f16 TN 30522x16x768 ld 768 768 30522 30522 x3\n"},
    {"clblas.diff",
     "gemm f32 TN 20x10x30 ld 30 32 20 20 beta x1 [new 2.5]\n"
     "trsm f64 RUNU 6x4 ld 4 6 6 6 x1 [new 0.25]\n"},
    {"tunableop.csv",
     "gemm bf16 TN 96x40x72 +bias ld 80 72 96 96 x1\n"
     "gemm f8e4m3>bf16 TN 96x40x72 scales tensor,tensor ld 72 72 96 96 x1\n"
     "gemm f32 NT 16x8x4 batch 6 ld 16 8 16 16 strides 64 32 128 128 x1\n"},
    {"cublas.log",
     "gemm f16>f32 TN 48x24x12 ld 16 12 48 48 x1\n"
     "trsm f64 RLTN 5x3 ld 3 5 5 5 x1\n"},
    {"lt.log",
     "gemm bf16 TN 64x8x32 +bias ld 32 32 64 72 beta x1\n"
     "gemm f32 TN 10x20x6 ld 6 6 10 10 x1\n"
     "gemm f16 NT 4x5x2 batch 3 ld 4 5 12 12 strides 8 0 4 4 x1\n"},
    {"tensile-config.yaml",
     "gemm f16 TT 30x10x5 batch 2 ld 8 10 30 30 strides 0 50 300 300 x4\n"
     "gemm f16 TT 100x50x20 ld 24 56 112 104 x1\n"
     "gemm f16 TT 32x32x3 ld 3 32 32 32 x1\n"
     "gemm f16 TT 16x16x3 ld 3 16 16 16 x1\n"
     "gemm f16 TT 8x8x3 ld 3 8 8 8 x1\n"},
    {"tensile-logic.yaml",
     "gemm c64 CN 64x32x16 batch 2 ld 16 16 64 64 strides 1024 512 2048 2048 x1\n"
     "gemm c64 CN 7x5x3 ld 3 3 7 7 x1\n"},
    {"aiter.csv",
     "gemm f8e4m3>bf16 TN 384x64x512 scales block128,vector128 ld 512 512 384 384 x1\n"
     "gemm i8>bf16 TN 384x32x512 scales vector,vector ld 512 512 384 384 x1\n"
     "gemm f8e4m3fnuz>bf16 TN 384x16x512 scales vector,vector ld 512 512 384 384 x1\n"},
    {"aiter.log",
     "gemm bf16>f32 TN 384x16x512 +bias ld 512 512 384 384 x1\n"
     "gemm f8e4m3fnuz>bf16 TN 256x30x128 scales block128,vector128 ld 128 128 256 256 x1\n"
     "gemm i8>bf16 TN 64x8x32 batch 4 scales vector,vector ld 32 32 64 64 strides 2048 256 512 512 x1\n"},
    {"cutlass.csv",
     "gemm f32 NT 960x40x64 compute tf32 ld 960 40 960 960 beta x1 [CUTLASS profiler 49.5]\n"
     "gemm f8e5m2*f8e4m3>bf16 TN 48x96x64 batch 2 compute fast ld 64 64 48 48 strides 3072 6144 4608 4608 x1 "
     "[CUTLASS profiler 60]\n"
     "herk c64 LC 48x48x16 ld 16 1 48 48 x1 [CUTLASS profiler 3]\n"
     "gemm c32 CN 8x4x2 ld 2 2 8 8 x1 [CUTLASS profiler 7]\n"},
    {"mkl.log",
     "gemm f64 TN 40x96x64 ld 64 72 40 40 x2\n"
     "her2k c64 UC 90x90x40 ld 40 48 90 90 x1\n"
     "trmm f64 RLNU 30x20 ld 20 32 32 32 x1\n"
     "gemm f32 NN 9x4x3 batch 5 ld 9 3 9 9 strides 0 12 36 36 x1\n"
     "gemm f32 NN 9x4x3 batch 2 ld 9 3 9 9 pointers x1\n"
     "gemm bf16>f32 NN 9x4x3 ld 9 3 9 9 x1\n"},
    {"aligned.txt",
     "gemm f16 TN 2560x64x2560 ld 2560 2560 2560 2560 x1\n"
     "gemm f32 NN 1760x16x1760 ld 1760 1760 1760 1760 x1\n"},
    {"counted.log",
     "gemm bf16 TN 96x40x64 ld 64 64 96 96 x900\n"
     "gemm bf16 TN 96x48x64 ld 64 64 96 96 x70\n"
     "gemm bf16 TN 96x80x64 ld 64 64 96 96 x1\n"},
    {"tensilelite-logic.yaml",
     "gemm f8e4m3*f8e5m2>bf16 TN 96x40x64 scales vector,vector +bias ld 64 64 96 96 x1\n"},
    {"fused.csv",
     "gemm f8e4m3*f8e5m2>bf16 TN 256x16x128 compute fast scales block128,vector128 ld 128 128 256 256 x5\n"
     "gemm bf16 TN 256x16x128 +bias +swiglu +aux ld 128 128 128 128 x4\n"
     "gemm f16 TN 256x16x128 groups 8 +gelu ld 128 128 256 256 x3\n"
     "gemm f32 NT 64x64x128 compute tf32 gram ld 64 64 64 64 x2\n"
     "syr2k f64 LT 64x64x32 ld 32 32 64 64 beta x1\n"},
    {"inspect.json", "gemm f16>f32 TN 40x30x20 batch 2 ld 24 20 40 40 pointers beta x6 [another GPU 12.5]\n"},
};

std::string replaced(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char letter : text) result += letter == from ? to : std::string(1, letter);
  return result;
}

std::string utf16(const std::string& ascii, bool little) {
  std::string bytes;
  for (const char letter : ascii) bytes += little ? std::string{letter, 0} : std::string{0, letter};
  return bytes;
}

/// The manifest's measure of a reading.
int64_t sum_of_products(const logs::Reading& reading) {
  int64_t sum = 0;
  for (const auto& [p, calls, records, recorded] : reading.workload.entries)
    sum += p.m * p.n * p.k * p.batch * records;
  return sum;
}

TEST_CASE("each format gives its problems, however the file was saved") {
  for (const auto& [name, expected] : kSamples) {
    CAPTURE(name);
    const std::string text = sample(name);
    CHECK(listing(text) == expected);
    CHECK_THAT(notes(text), !holds("ignored"));
    CHECK(listing(replaced(text, '\n', "\r\n")) == expected);
    CHECK(listing(replaced(text, '\n', "\r")) == expected);
    CHECK(listing("\xEF\xBB\xBF" + text) == expected);
    CHECK(listing("\xFF\xFE" + utf16(replaced(text, '\n', "\r\n"), true)) == expected);
    CHECK(listing("\xFE\xFF" + utf16(text, false)) == expected);
    CHECK(listing(utf16(text, true)) == expected);
    CHECK(listing(fmt::format("```text\n{}```\n", replaced(text, ' ', "\xC2\xA0"))) == expected);
    CHECK(listing(text.substr(0, text.size() - 1)) == expected);
  }
}

TEST_CASE("UTF-16 keeps characters of any width, across the pieces that a file is read in") {
  const std::string face("\x3D\xD8\x00\xDE", 4), half_a_pair("\x00\xDE", 2);
  std::string text = "\xFF\xFE" + utf16("m,n,k,gflops,label\n", true);
  const std::string line =
      utf16("1,2,3,4,", true) + half_a_pair + replaced("fffffff", 'f', face) + utf16("x\n", true);
  for (int i = 0; i < 3000; ++i) text += line;
  const ScratchFolder folder;
  std::ofstream(folder / "wide.csv") << text;
  const std::string faces = replaced("fffffff", 'f', "\xF0\x9F\x98\x80");
  CHECK(listing(logs::read_log(folder / "wide.csv")) ==
        "gemm f32 NN 1x2x3 ld 1 3 1 1 x3000 [?" + faces + "x 4]\n");
}

TEST_CASE("ranks, times and colours before a line change nothing") {
  const std::string prefix = GENERATE("[rank3]: ", "12: ", "[1,0]<stderr>:", "2025-01-01 12:00:00,123 INFO ",
                                      "\x1B[32mnode1\x1B[0m | ");
  const std::string line_start = "\n" + prefix;
  for (const char* name : {"profile.yaml", "trace.log", "results.txt", "tunableop.csv", "cublas.log",
                           "lt.log", "plain.csv", "aiter.log", "mkl.log", "cutlass.csv", "aiter.csv"}) {
    CAPTURE(prefix, name);
    CHECK(listing(prefix + replaced(sample(name), '\n', line_start)) == kSamples.at(name));
  }
  CHECK(listing(prefix + "./rocblas-bench -f gemm -m 200 -n 3 -k 4 --ldb 4\n") ==
        "gemm f32 NN 200x3x4 ld 200 4 200 200 x1\n");
}

TEST_CASE("formats may share a file") {
  std::string text;
  int64_t sum = 0;
  for (const char* name :
       {"plain.csv", "trace.log", "tunableop.csv", "results.txt", "cublas.log", "gemm-tune.csv"}) {
    text += sample(name);
    sum += sum_of_products(logs::read_text(name, sample(name)));
  }
  CHECK(sum_of_products(logs::read_text("all", text)) == sum);
}

TEST_CASE("tables read alike from any spreadsheet") {
  const std::string table =
      GENERATE("m,n,k,beta\n2048,16,4096,0.5\n",
               "Shapes, by layer\n\n M , N , K , BETA ,\n,,,\n\n2048, 16, 4096, 0.5,\nTotal,2048,16,4096\n",
               "sep=;\nm;n;k;beta\n2.048;16,0;4 096;0,5\n", "m\tn\tk\tbeta\n2048\t16\t4096\t0,5\n",
               "\"m\",\"n\",\"k\",\"beta\"\n\"2,048\",\"16.0\",\"4.096E+03\",\"0,5\"\n",
               "note,k,n,m,beta\n\"two\nlines, \"\"quoted\"\"\",4096,16,2048,1\n",
               "| m | n | k | beta |\n|---|---|---|---|\n| 2048 | 16 | 4096 | 1 |\n",
               "m     n   k     beta\n2048  16  4096  1\n");
  CAPTURE(table);
  CHECK(listing(table) == "gemm f32 NN 2048x16x4096 ld 2048 4096 2048 2048 beta x1\n");
}

TEST_CASE("flat YAML may be wrapped, nested or hold lists") {
  const std::string expected = "gemm f64 NN 8x4x2 ld 8 2 8 8 x3\n";
  CHECK(listing("- {ROCBLAS_FUNCTION: rocblas_dgemm, m: 8,\n  n: 4, k: 2, ITERS: 3}\n") == expected);
  CHECK(listing("- M: 8\n  N: 4\n  K: 2\n  rocblas_function: rocblas_dgemm\n  call_count: 3\n") == expected);
  CHECK(listing("- { rocblas_function: rocblas_dgemm, M: [8], N: 4..4, K: 2, iters: 3 }\n") == expected);
}

TEST_CASE("Tensile's sizes may stand alone") {
  CHECK(listing("   - Exact: [ 8, 4, 1, 2 ] # one\n", {.assume = {"type=d,trans=NT"}}) ==
        "gemm f64 NT 8x4x2 ld 8 4 8 8 x1\n");
}

TEST_CASE("real logs give the results of their manifest") {
  const auto folder = shared_folder() / "logs";
  std::ifstream manifest(folder / "MANIFEST.tsv");
  std::string row;
  if (!std::getline(manifest, row)) return report_skip("no real logs in " + folder.string());
  while (std::getline(manifest, row)) {
    const auto cells = split(row, '\t');
    const std::string path = folder / cells[0];
    CAPTURE(path);
    if (cells[1] == "refused") {
      CHECK_THROWS_WITH(logs::read_log(path), holds("--columns") || holds("fp8fp16_precision_dst_fp16"));
      continue;
    }
    logs::Reading reading = logs::read_log(path);
    CHECK(std::ranges::count(reading.notes, logs::Note::Kind::ignored, &logs::Note::kind) == 0);
    if (contains(path, "primus")) {
      CHECK(reading.records == 20);
      CHECK(sum_of_products(reading) == 42408439971840);
      // The manifest counts no 8-bit records.
      std::erase_if(reading.workload.entries,
                    [](const auto& entry) { return entry.problem.type == Type::f8e4m3; });
      reading.records = 0;
      for (const WorkloadEntry& entry : reading.workload.entries) reading.records += entry.records;
    }
    CHECK(reading.records == to_integer(cells[1]).value());
    CHECK(sum_of_products(reading) == to_integer(cells[2]).value());
  }
  const auto told =
      logs::read_log(folder / "deepbench--nn-batched-headerless.csv", {.columns = "m,n,batch,k"});
  CHECK(told.records == 160);
  CHECK(sum_of_products(told) == 7662177749408);
}

TEST_CASE("the bundled workloads are the exports of their logs") {
  struct Bundled {
    std::string name, log;
    size_t problems;
    int64_t calls;
  };
  for (const auto& [name, log, problems, calls] :
       {Bundled{"transformer", "transformer-f16.yaml", 4282, 499994},
        Bundled{"bert", "bert-f32.yaml", 132, 36456}, Bundled{"cnn", "cnn-f32.sh", 373, 373},
        Bundled{"symm", "symm-hipblas.csv", 64, 64}, Bundled{"clblas", "clblas-perf.txt", 210, 420}}) {
    const logs::Reading bundled = logs::read_log(source_folder() / "problems/workloads" / (name + ".csv"));
    int64_t total = 0;
    for (const WorkloadEntry& entry : bundled.workload.entries) total += entry.calls;
    CHECK(bundled.workload.name == name);
    CHECK(bundled.workload.entries.size() == problems);
    CHECK(total == calls);
    CHECK(bundled.notes.empty());
    if (const auto path = shared_folder() / "workloads" / log; exists(path)) {
      CHECK(listing(logs::read_log(path)) == listing(bundled));
    } else {
      report_skip("no " + path.string());
    }
  }
}

}  // namespace
}  // namespace gemmsmith::test
