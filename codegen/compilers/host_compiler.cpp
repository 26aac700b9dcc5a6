#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/host.h"
#include "base/processes/process.h"
#include "base/text.h"
#include "codegen/compilers/toolchain.h"

namespace gemmsmith {
namespace {

using Words = std::vector<std::string>;

Process start(Words command, const Words& arguments) {
  command.insert(command.end(), arguments.begin(), arguments.end());
  return Process(command);
}

std::string target_option(const std::string& arch) {
  return "-march=" + (arch == "aarch64" ? "armv8-a" : arch);
}

/// CXX may hold a launcher and flags besides the compiler.
std::vector<Words> commands_to_try() {
  Words chosen;
  const std::string variable = environment("CXX");
  for (const auto word : split(variable, ' ')) {
    if (!word.empty()) chosen.emplace_back(word);
  }
  if (!chosen.empty()) return {chosen};
  return {{"c++"}, {"g++"}, {"clang++"}};
}

class HostCompiler final : public Toolchain {
 public:
  explicit HostCompiler(Words command) : command_(std::move(command)) {
    Process compiler = start(command_, {"--version"});
    if (!compiler.wait()) throw Error(fmt::format("{} --version {}", command_[0], compiler.ending()));
    version_ = printable(split(compiler.output(), '\n')[0]);
    fingerprint_ = join(command_, " ") + " " + version_;
  }

  void require(const std::string& arch) const override {
    if (start(command_, {target_option(arch), "-E", "-x", "c++", "/dev/null"}).wait()) return;
    throw InputError(fmt::format("{} cannot compile for {}; set CXX to a compiler that can", version_, arch));
  }

  [[nodiscard]] Words options(const std::string& arch) const override {
    return {target_option(arch),
            "-std=c++20",
            "-O3",
            "-ffp-contract=fast",
            "-fno-exceptions",
            "-fno-rtti",
            "-fvisibility=hidden",
            "-fPIC",
            "-shared",
            "-s",
            "-pipe"};
  }

  [[nodiscard]] Compiled compile(const std::string& source, const Words& options) const override {
    const TemporaryFolder folder;
    const std::string input = folder.path() + "/kernel.cpp";
    const std::string output = folder.path() + "/kernel.so";
    if (!publish_file(input, source)) return {.log = "cannot write " + input};
    Words arguments = options;
    arguments.insert(arguments.end(), {input, "-o", output});
    Process compiler = start(command_, arguments);
    if (compiler.wait()) return {.code = file_bytes(output), .log = compiler.output()};
    return {.log = fmt::format("{}{} {}", compiler.output(), command_[0], compiler.ending())};
  }

 private:
  Words command_;
};

}  // namespace

std::unique_ptr<Toolchain> open_host_compiler() {
  std::string first_failure;
  for (const auto& command : commands_to_try()) {
    try {
      return std::make_unique<HostCompiler>(command);
    } catch (const Error& error) {
      if (first_failure.empty()) first_failure = error.what();
    }
  }
  throw InputError(
      fmt::format("no compiler for the CPU: {}; install g++ or clang, or set CXX", first_failure));
}

}  // namespace gemmsmith
