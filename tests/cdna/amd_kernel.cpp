#include "tests/cdna/amd_kernel.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "codegen/compilers/code_object.h"

namespace gemmsmith {
namespace {

AmdKernel read_kernel(const nlohmann::json& entry) {
  AmdKernel kernel{.name = entry.at(".name"),
                   .wave = entry.at(".wavefront_size"),
                   .max_threads = entry.at(".max_flat_workgroup_size"),
                   .static_shared_bytes = entry.at(".group_segment_fixed_size")};
  for (const auto& argument : entry.value(".args", nlohmann::json::array())) {
    if (argument.at(".value_kind").get<std::string>().starts_with("hidden")) continue;
    kernel.arguments.push_back({.offset = argument.at(".offset"), .bytes = argument.at(".size")});
  }
  return kernel;
}

}  // namespace

std::vector<AmdKernel> read_code_object(std::string_view code) {
  try {
    const auto metadata = nlohmann::json::from_msgpack(amd_metadata(code));
    std::vector<AmdKernel> kernels;
    for (const auto& entry : metadata.at("amdhsa.kernels")) kernels.push_back(read_kernel(entry));
    return kernels;
  } catch (const nlohmann::json::exception& error) {
    throw Error(std::string("the AMD code object's metadata is damaged: ") + error.what());
  }
}

}  // namespace gemmsmith
