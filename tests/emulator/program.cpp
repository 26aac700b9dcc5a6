#include "tests/emulator/program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace gemmsmith {
const std::map<std::string_view, std::string_view>& emulator_shim();
}

namespace gemmsmith::emulator {
namespace {

// The sanitizers only insert calls. shim/checks.h answers them, and their own libraries are left out.
constexpr std::string_view kCommand =
    "g++ -std=c++20 -O1 -march=native -w -pipe -shared -fPIC -fno-plt -fno-strict-aliasing -fno-exceptions "
    "-fno-threadsafe-statics -fsanitize=thread,alignment --param=tsan-instrument-func-entry-exit=0 "
    "-nodefaultlibs";

std::string with_shim(const std::string& source) {
  std::string text = "#define GEMMSMITH_EMULATED\n";
  for (const auto& [path, shim] : emulator_shim()) text += shim;
  return text + source + R"(
#ifdef WGMMA_TEXT
const char* wgmma_text() { return WGMMA_TEXT; }
#endif
#ifdef WITH_NARROWING
#define TEXT_OF_CUT(cuts) , WGMMA_TEXT_##cuts
const char* narrow_wgmma_text(int cuts) {
  static const char* const texts[] = {WGMMA_TEXT EACH_CUT(TEXT_OF_CUT)};
  return texts[cuts];
}
#endif
)";
}

/// The text stays beside the library, since faults name its lines.
std::string compile(const std::string& name, const std::string& text) {
  const size_t hash = std::hash<std::string>{}(std::string(kCommand) + text);
  const std::string stem = fmt::format("{}/{}-{:x}", EMULATOR_CACHE, name, hash);
  std::string library = stem + ".so";
  if (std::filesystem::exists(library)) return library;

  std::filesystem::create_directories(EMULATOR_CACHE);
  const std::string draft = fmt::format("{}.{}", stem, gettid());
  std::ofstream(draft) << text;
  std::filesystem::rename(draft, stem + ".cpp");
  const auto command = fmt::format("{0} '{1}.cpp' -o '{2}' -lgcc -lm 2>'{1}.log'", kCommand, stem, draft);
  if (std::system(command.c_str()) != 0) {  // NOLINT(bugprone-command-processor)
    std::ifstream log(stem + ".log");
    throw Error(fmt::format("{} does not compile for the emulator:\n{:.4000}", name,
                            std::string(std::istreambuf_iterator<char>(log), {})));
  }
  std::filesystem::rename(draft, library);
  return library;
}

const void* image_of(const void* address) {
  Dl_info info;
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

}  // namespace

Program::Program(std::string name, const std::string& source) : name_(std::move(name)) {
  void* library = dlopen(compile(name_, with_shim(source)).c_str(), RTLD_NOW);
  if (library == nullptr) throw Error(dlerror());
  library_.reset(library, dlclose);
  entry_ = dlsym(library, name_.c_str());
  machine_ = static_cast<Machine**>(dlsym(library, "emulated_machine"));
  if (entry_ == nullptr) throw Error(fmt::format("the source of {} has no kernel of that name", name_));
}

void Program::enter(Machine& machine, const Arguments& args, const TensorMaps* maps) const {
  *machine_ = &machine;
  // A kernel ignores a last parameter that it lacks.
  if (maps == nullptr)
    return reinterpret_cast<void (*)(KernelArgs, PlanArgs)>(entry_)(args.common, args.plan);
  reinterpret_cast<void (*)(KernelArgs, TensorMaps, PlanArgs)>(entry_)(args.common, *maps, args.plan);
}

bool Program::owns(const void* address) const {
  return image_of(address) == image_of(static_cast<void*>(machine_));
}

}  // namespace gemmsmith::emulator
