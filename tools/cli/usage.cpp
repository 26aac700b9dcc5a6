// Every command with its flags and help, in the order of the help.
#include <CLI/App.hpp>

#include "base/text.h"
#include "problems/logs/export.h"
#include "tools/cli/flags.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::cli {
namespace {

// Those of rocblas-bench's flags that shape no problem are here too, so that a logged line can be pasted.
constexpr std::string_view kBenchValues =
    "-f,--function -r,--precision --a_type --b_type --c_type --d_type --compute_type -m,--sizem -n,--sizen "
    "-k,--sizek --lda --ldb --ldc --ldd --stride_a,--bsa --stride_b,--bsb --stride_c,--bsc --stride_d "
    "--batch_count,--batch --transposeA,--transA --transposeB,--transB --side --uplo --diag --alpha --alphai "
    "--beta --betai -i,--iters -j,--cold_iters --algo --solution_index --flags --initialization -v --api "
    "--workspace --workspace_size --math_mode --composite_compute_type --compute_type_gemm";
constexpr std::string_view kBenchSwitches =
    "--any_stride --bias_vector --atomics_allowed --atomics_not_allowed --outofplace --c_noalias_d --HMM "
    "--fortran --log_function_name --log_datatype";

template <size_t N>
CLI::IsMember one_of(const Spellings<N>& words) {
  return CLI::IsMember(std::vector<std::string>(words.begin(), words.end()));
}

CLI::Option* add_math(CLI::App& app, Flags& flags, const std::string& help) {
  return app.add_option("--math", flags.math, help)->check(one_of(kSpellings<Math>));
}

void add_input(CLI::App& app, Input& input) {
  app.add_option("INPUT", input.paths, "Logs in any format, or a model's config.json; - is standard input")
      ->type_name("");
  const auto add = [&](const char* name, auto& value, const char* help) {
    // One value each time, so that a repeatable flag cannot swallow INPUT.
    app.add_option(name, value, help)->allow_extra_args(false)->group("Input");
  };
  add("--size", input.sizes, "Sweep m, n and k together over sizes such as 512..8192..512 or 64,100");
  add("--op", input.ops, "Only these operations, such as gemm,trsm");
  add("--type", input.types, "Only these types, such as f16,bf16");
  add("--top", input.top, "Only this many of the problems that take the most time");
  add("--tokens", input.tokens, "For a model: the tokens of a step, such as 1,8,64 or 1..4096");
  add("--tp", input.tensor_parallel, "For a model: among how many GPUs each layer is split");
  add("--name", input.name, "The workload's name, in place of its log's");
  add("--assume", input.assume, "What a log leaves out, such as type=f64,trans=TN");
  add("--columns", input.columns, "The columns of a table with no header, such as m,n,batch,k");
  app.add_flag("--skip-bad-lines", input.skip_bad_lines, "Skip damaged records, and count them")
      ->group("Input");
  // An empty group keeps these out of the help.
  for (const auto names : split(kBenchValues, ' '))
    app.add_option(std::string(names), input.bench_values[std::string(split(names, ',')[0])])->group("");
  for (const auto name : split(kBenchSwitches, ' '))
    app.add_flag(std::string(name), input.bench_switches[std::string(name)])->group("");
  app.footer(
      "In place of a log, rocblas-bench's own flags give one problem, such as\n"
      "  -f gemm -r f32_r --transposeA T -m 1024 -n 96 -k 4096\n"
      "Leading dimensions and strides that are left out mean packed.\n\n" +
      app.get_footer());
}

void add_tuning_flags(CLI::App& app, Flags& flags) {
  app.add_option("--db", flags.database, "The database, which is created or added to");
  add_math(app, flags, "With split, FP32 is tuned in both modes; with emulate, FP64 is too")
      ->default_str("ieee");
  app.add_option("--max-kernels", flags.max_kernels, "Let the winners use at most this many kernels");
  app.add_option("--param", flags.parameters, "Try only these values, such as tile_m=128,256 or family=fma")
      ->allow_extra_args(false);
  add_input(app, flags.input);
}

void add_evaluation_flags(CLI::App& app, Flags& flags, const std::string& math_help) {
  app.add_option("--db", flags.database, "The database")->required();
  app.add_option("--device", flags.device, "cpu, cuda:N or hip:N; by default the first GPU, else the CPU");
  add_math(app, flags, math_help);
  app.add_option("--data", flags.data, "The random operands; softmax gives batches attention probabilities")
      ->check(one_of(kSpellings<Distribution>))
      ->capture_default_str();
}

}  // namespace

void add_commands(CLI::App& root, Flags& flags) {
  const auto add = [&flags](CLI::App& group, const char* name, Command* command, const char* summary,
                            const std::string& example) -> CLI::App& {
    const auto choose = [&flags, command] { flags.command = command; };
    return *group.add_subcommand(name, summary)->footer("Example:\n  " + example)->callback(choose);
  };

  auto& record = add(root, "record", record_command,
                     "Run the program after --, and log the BLAS calls of all its processes",
                     "gemmsmith record -o app.log -- python train.py");
  record.add_option("-o,--output", flags.output, "The log to write")->required();

  auto& tune =
      add(root, "tune", tune_command,
          "Find, check and store the fastest kernel for each problem of a log, or of the program after --",
          "gemmsmith tune --db app.db -- python train.py\n  gemmsmith tune app.log --db app.db --budget 5m");
  add_tuning_flags(tune, flags);
  tune.add_option("--device", flags.device,
                  "cpu, cuda:N, hip:N or all; by default the first GPU, else the CPU");
  tune.add_option("--budget", flags.budget,
                  "Wall time, such as 90s or 5m; shapes not reached get predictions");
  tune.add_flag("--exhaustive", flags.exhaustive, "Check and time every candidate");
  tune.add_flag("--fresh", flags.fresh, "Search again, trusting none of the database's timings");
  tune.add_flag("--dropin", flags.dropin,
                "For batches of pointers, try only what the drop-in can serve; a program implies it");
  tune.add_flag("--dry-run", flags.dry_run, "List the candidates, and why others were rejected");

  auto& run = add(root, "run", run_command, "Run the program after -- on a database's winners",
                  "gemmsmith run --db app.db --compare -- python train.py");
  run.add_option("--db", flags.database, "The database")->required();
  add_math(run, flags,
           "With split, FP32 may run on tensor cores, and with emulate FP64 on INT8 ones too; by default "
           "GEMMSMITH_MATH, else ieee");
  run.add_flag("--compare", flags.compare, "Then run it without gemmsmith, and compare the times");
  run.add_option("--repeat", flags.repeat, "Run this many such pairs, and compare the fastest of each kind")
      ->check(CLI::Range(1, 1000))
      ->needs("--compare");

  add(root, "devices", devices_command, "List the devices of this machine, and why any kind is absent",
      "gemmsmith devices");

  auto& inspect =
      add(root, "inspect", inspect_command, "Show what is in logs, heaviest first, and what was skipped",
          "gemmsmith inspect app.log --type f16 --top 10");
  inspect.add_flag("--json", flags.json, "Print every problem and note as JSON");
  add_input(inspect, flags.input);

  auto& export_logs =
      add(root, "export", export_command, "Write the distinct problems of logs in another format",
          "gemmsmith export app.log --top 20 --format rocblas-bench > heaviest.sh");
  export_logs.add_option("--format", flags.format, "What to write to standard output")
      ->check(one_of(kSpellings<logs::ExportFormat>))
      ->capture_default_str();
  add_input(export_logs, flags.input);

  auto& compile =
      add(root, "compile", compile_command, "Store the cost model's picks for an architecture, with no GPU",
          "gemmsmith compile app.log --db app.db --arch gfx942");
  add_tuning_flags(compile, flags);
  compile.add_option("--arch", flags.arch, "Such as gfx942, gfx90a or sm_90")->required();

  auto& query = add(root, "query", query_command, "Show which kernel the library would run for each problem",
                    "gemmsmith query --db app.db -f gemm -r f32_r -m 1024 -n 96 -k 4096 --explain");
  query.add_option("--db", flags.database, "The database")->required();
  query.add_option("--arch", flags.arch, "Answer for this architecture only, such as sm_90");
  add_math(query, flags, "How FP32 and FP64 may be multiplied")->default_str("ieee");
  query.add_flag("--json", flags.json, "Print JSON");
  query.add_flag("--explain", flags.explain, "Show the evidence and the runners-up");
  add_input(query, flags.input);

  auto& emit = add(root, "emit", emit_command,
                   "Print a kernel's source: as stored in a database, else as generated now",
                   "gemmsmith emit KERNEL --db solutions.db > kernel.hip");
  emit.add_option("KERNEL", flags.kernel, "A kernel's name, as query and bench print it")->required();
  emit.add_option("--db", flags.database, "The database to look in first");
  emit.add_option("--arch", flags.arch,
                  "Such as gfx942; by default the stored kernel's, else this machine's");

  auto& bench = add(root, "bench", bench_command, "Time a database's kernels beside the vendor's library",
                    "gemmsmith bench app.log --db app.db --csv app.csv");
  add_evaluation_flags(bench, flags, "How FP32 and FP64 may be multiplied; by default ieee");
  bench.add_option("--csv", flags.csv, "Write a row for each problem to this file");
  bench.add_option("--kernel", flags.kernel,
                   "Run this kernel in place of the winners, on the problems that it can");
  bench
      .add_option("--effort", flags.effort,
                  "How long to time; quick also leaves out the vendor's best of eight")
      ->check(one_of<3>({"quick", "normal", "thorough"}))
      ->capture_default_str();
  bench.add_flag("--overlap", flags.overlap,
                 "Let successive calls overlap where they ask to, ours and the vendor's");
  bench.add_option("--sustain", flags.sustain,
                   "Time each kernel under steady load for this long, such as 2s");
  add_input(bench, flags.input);

  auto& verify = add(root, "verify", verify_command,
                     "Check the output of a database's kernels, on its own problems or on others",
                     "gemmsmith verify --db app.db");
  add_evaluation_flags(verify, flags,
                       "Check this mode only; by default ieee, and any other where it was tuned");
  add_input(verify, flags.input);

  auto& report =
      add(root, "report", report_command, "Write one HTML page on what tuning has gained, and where",
          "gemmsmith report --db app.db -o app.html");
  report.add_option("--db", flags.database, "The database")->required();
  report.add_option("-o,--output", flags.output, "The page to write, or - for standard output")->required();

  auto& db = *root.add_subcommand("db", "Describe, combine and convert databases");

  auto& info =
      add(db, "info", db_info_command, "Check a database, and show what it holds and what has gone stale",
          "gemmsmith db info app.db");
  info.add_option("FILE", flags.database, "The database")->required();
  info.add_flag("--json", flags.json, "Print JSON");

  auto& merge = add(db, "merge", db_merge_command,
                    "Combine databases: measured beats predicted, then newer beats older",
                    "gemmsmith db merge all.db h100.db mi300x.db");
  merge.add_option("OUT", flags.output, "The result; what it already holds takes part too")->required();
  merge.add_option("IN", flags.databases, "The databases to add, in any order")->required();

  auto& ship = add(db, "ship", db_ship_command,
                   "Copy only what selection needs: no measurements, workloads or sources",
                   "gemmsmith db ship tuning.db app.db");
  ship.add_option("IN", flags.database, "The tuned database")->required();
  ship.add_option("OUT", flags.output, "The small copy, which picks the same kernels")->required();

  auto& to_text = add(db, "export", db_export_command,
                      "Write winners and workloads as sorted text, for review and version control",
                      "gemmsmith db export app.db app.txt");
  to_text.add_option("IN", flags.database, "The database")->required();
  to_text.add_option("TEXT", flags.output, "The file to write, or - for standard output")->required();

  auto& from_text = add(db, "import", db_import_command,
                        "Make a database of an export by compiling its kernels; no GPU is needed",
                        "gemmsmith db import solutiondb/tuned/h100.txt h100.db");
  from_text.add_option("TEXT", flags.text_file, "What `db export` wrote, or - for standard input")
      ->required();
  from_text.add_option("OUT", flags.output, "The database to make")->required();

  auto& diff = add(db, "diff", db_diff_command, "List the winners that changed, by calls x change in time",
                   "gemmsmith db diff monday.db friday.db");
  diff.add_option("OLD", flags.database, "The earlier database")->required();
  diff.add_option("NEW", flags.later_database, "The later database")->required();

  auto& pin =
      add(db, "pin", db_pin_command, "Override the kernel for some shapes; pins survive tune and merge",
          "gemmsmith db pin app.db -f gemm -r f32_r -m 64 -n 64 -k 4096 --kernel vendor");
  pin.add_option("FILE", flags.database, "The database")->required();
  pin.add_option("--kernel", flags.kernel,
                 "A kernel's name, or vendor to leave the shapes to the vendor library");
  pin.add_flag("--remove", flags.remove, "Remove the shapes' pins instead");
  pin.add_option("--arch", flags.arch, "Only on the devices of this architecture");
  add_input(pin, flags.input);
}

}  // namespace gemmsmith::cli
