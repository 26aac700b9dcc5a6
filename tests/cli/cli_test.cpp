// The program as users run it.
#include <fstream>
#include <sstream>

#include "base/text.h"
#include "tests/cli/program.h"
#include "tests/support/catch.h"
#include "tests/support/folders.h"
#include "tools/cli/table.h"
#include "tools/cli/units.h"

namespace gemmsmith::test {
namespace {

/// The commands that the help of `group` lists.
std::vector<std::string> commands_in(const std::string& group) {
  const std::string help = run(group + " --help").out;
  std::istringstream lines(help.substr(help.find("Subcommands:\n") + 13));
  std::vector<std::string> commands;
  for (std::string line; std::getline(lines, line) && !line.empty();)
    commands.push_back(group + line.substr(1, line.find(' ', 2) - 1));
  return commands;
}

TEST_CASE("every command has help with an example of itself") {
  std::vector<std::string> commands = commands_in("gemmsmith");
  REQUIRE(std::erase(commands, "gemmsmith db") == 1);
  for (const std::string& command : commands_in("gemmsmith db")) commands.push_back(command);
  CHECK(commands.size() >= 17);
  for (const std::string& command : commands) {
    const Result help = run(command + " --help");
    CHECK(help.status == 0);
    CHECK_THAT(help.out, holds("Usage: " + command) && holds("Example:\n  " + command));
  }
}

TEST_CASE("bad usage and bad input give one line and status 2") {
  const auto [arguments, message] = GENERATE(table<std::string, std::string>({
      {"inpsect plain.csv", "unknown command \"inpsect\"; did you mean inspect?"},
      {"inspect plain.csv --jsno", "unknown flag \"--jsno\"; did you mean --json?"},
      {"inspect plain.csv --zzzzzz", "see 'gemmsmith inspect --help'"},
      {"tune plain.csv --arch gfx942", "unknown flag \"--arch\"; it is for compile, "},
      {"inspect", "no input"},
      {"inspect plain.csv --tokens 8", "--tokens and --tp apply to a model's config.json"},
      {"inspect llama.json --tp 0", "--tp is \"0\""},
      {"inspect llama.json --tokens 0..8", "--tokens has \"0..8\""},
      {"inspect absent.log", "cannot read absent.log"},
      {"inspect plain.csv --top 0", "--top is \"0\""},
      {"inspect plain.csv --type f4", "--type is \"f4\", but must be one of f16, bf16"},
      {"inspect plain.csv --op trsm", "leave no problem; the input has gemm bf16, gemm f16, gemm f32"},
      {"inspect plain.csv -r f64_r", "-r describes a problem of its own"},
      {"inspect -m 4 -n 4 -k 4o96", "-k is \"4o96\""},
      {"inspect -m 4 -n 4 -k 4 --alpha 0", "alpha is 0"},
      {"export plain.csv --format xml", "rocblas-yaml"},
  }));
  const Result result = run("gemmsmith " + arguments);
  CAPTURE(arguments);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  CHECK(result.err.starts_with("gemmsmith: "));
  CHECK(result.err.find('\n') == result.err.size() - 1);
  CHECK_THAT(result.err, holds(message));
}

TEST_CASE("output that cannot be written is a failure") {
  const Result result = run("gemmsmith export plain.csv >/dev/full");
  CHECK(result.status == 1);
  CHECK_THAT(result.err, holds("cannot write to standard output: No space left"));
}

TEST_CASE("a rank adds its number to the name of a log, but not to that of a stream") {
  const ScratchFolder folder;
  const std::string record = "cd '" + folder / "" + "'; export PMI_SIZE=2 PMI_RANK=1; gemmsmith record -o ";
  CHECK_THAT(run(record + "app.log -- true").err, holds("so app.1.log was not written"));
  for (const std::string stream : {"-", "/dev/stdout", "/dev/null"})
    CHECK_THAT(run(record + stream + " -- true").err, holds("so " + stream + " was not written"));
}

TEST_CASE("no path reaches the terminal with its escape bytes") {
  const ScratchFolder folder;
  const std::string path = "'" + folder / "a\x1B[2Jb.db'";
  CHECK_THAT(run("gemmsmith inspect " + path).err, holds("a?[2Jb.db: No such file"));
  const Result made = run("gemmsmith compile -m 8 -n 8 -k 8 --arch sm_80 --db " + path +
                          " >/dev/null; gemmsmith db info " + path);
  CHECK_FALSE(contains(made.out + made.err, "\x1B"));
  CHECK_THAT(made.out + made.err, holds("a?[2Jb.db: "));
}

TEST_CASE("running out of memory is said in plain words") {
  if (run("ulimit -d 40000; gemmsmith --help").status != 0) return report_skip("sanitizers need more memory");
  const Result result = run("ulimit -d 40000; gemmsmith inspect --size 1..900000");
  CHECK(result.status == 1);
  CHECK_THAT(result.err, holds("gemmsmith: out of memory"));
}

TEST_CASE("rocblas-bench's flags give one packed problem") {
  CHECK(run("gemmsmith export --format rocblas-bench ./rocblas-bench -f gemm_strided_batched -r d "
            "--transposeA T -m 5 -n 6 "
            "-k 7 --alpha -1 --beta 2 --batch_count 3 --algo 0")
            .out ==
        "rocblas-bench -f gemm_strided_batched -r f64_r --transposeA T --transposeB N -m 5 -n 6 -k 7 --alpha "
        "1 --beta 1 "
        "--lda 7 --stride_a 35 --ldb 7 --stride_b 42 --ldc 5 --stride_c 30 --batch_count 3 -i 1\n");
}

TEST_CASE("logs add up and narrow, with notes apart from results") {
  const Result result = run("gzip -c plain.csv | gemmsmith export --type f16,bf16 - plain.csv --top 1");
  CHECK(result.out ==
        "op,type,trans_a,trans_b,m,n,k,batch,lda,ldb,ldc,stride_a,stride_b,stride_c,beta,calls\n"
        "gemm,bf16,T,N,1536,128,64,12,64,64,1536,98304,8192,196608,0,48\n");
  CHECK_THAT(result.err, holds("stdin:2: assumed for 3 records: packed leading dimensions"));
}

TEST_CASE("inspect accounts for every record, and its JSON reads back") {
  CHECK_THAT(run("gemmsmith inspect tunableop.csv --name model").out,
             holds("model: 3 records read (PyTorch TunableOp)") && !holds("cannot be tuned") &&
                 holds("gemm bf16 TN 96x40x72 +bias  ") && holds("  ld 80,72,96\n"));
  CHECK_THAT(
      run("printf 'type,out_type,m,n,k\\nf8e4m3,f8e4m3,8,8,8\\nf32,f32,8,8,8\\n' | gemmsmith inspect -").out,
      holds("of the flops cannot be tuned") &&
          holds("cannot be tuned yet: gemmsmith has no kernels for f8e4m3 output"));
  CHECK_THAT(run("gemmsmith inspect --json profile.yaml").out,
             holds("\"records\": 3,") && holds("\"other functions\": 1"));
  const std::string logs = "bench.sh trace.log lt.log results.txt fused.csv aiter.log cutlass.csv";
  const Result direct = run("gemmsmith export " + logs);
  CHECK(direct.status == 0);
  CHECK(run("gemmsmith inspect --json " + logs + " | gemmsmith export -").out == direct.out);
}

TEST_CASE("export says what its format cannot hold") {
  CHECK_THAT(run("gemmsmith export fused.csv --format rocblas-bench").err,
             holds("rocblas-bench cannot hold FP8, activation, aux, bias_vector, fast_accum, gram, groups, "
                   "scale_a, scale_b") &&
                 holds("4 problems"));
  CHECK_THAT(run("gemmsmith export results.txt --format rocblas-yaml").err,
             holds("cannot hold recorded speeds"));
  CHECK_THAT(run("gemmsmith export fused.csv results.txt").err, !holds("cannot hold"));
}

TEST_CASE("a model's folder is a workload of that name") {
  const ScratchFolder folder;
  const std::string model = folder / "tiny-llama";
  const Result result =
      run("mkdir " + model + " && cp llama.json " + model + "/config.json && gemmsmith inspect " + model +
          " --tokens 1,8 --tokens 64 --tp 2");
  CHECK_THAT(result.out,
             holds("tiny-llama: 15 records read (model config)") && holds("gemm bf16 TN 896x64x256"));
}

TEST_CASE("tables align and quantities read well") {
  cli::Table table({"name", ">time"});
  table.add({"a\tb", "1 \xC2\xB5s"});
  table.add({"longer", "10.5 ms"});
  CHECK(table.text() == "name       time\na?b        1 \xC2\xB5s\nlonger  10.5 ms\n");
  CHECK(cli::human_duration(12.34e-6) == "12.3 us");
  CHECK(cli::human_duration(0.99996) == "1.00 s");
  CHECK(cli::human_duration(125) == "2 min 05 s");
  CHECK(cli::human_bytes(1536) == "1.50 KiB");
  CHECK(cli::human_amount(583e12, "FLOP/s") == "583 TFLOP/s");
  CHECK(cli::parse_duration("1h30m", "--budget") == 5400);
  CHECK(cli::parse_duration("90", "--budget") == 90);
  CHECK_THROWS_WITH(cli::parse_duration("-5s", "--budget"), holds("--budget is \"-5s\""));
}

}  // namespace
}  // namespace gemmsmith::test
