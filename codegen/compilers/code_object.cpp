#include "codegen/compilers/code_object.h"

#include <elf.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "problems/types.h"

namespace gemmsmith {
namespace {

constexpr Elf64_Word kMetadataNote = 32;

std::string_view slice(std::string_view bytes, size_t offset, size_t count) {
  if (offset > bytes.size() || count > bytes.size() - offset) throw Error("the AMD code object is cut short");
  return bytes.substr(offset, count);
}

template <class Header>
Header header_at(std::string_view bytes, size_t offset) {
  Header header;
  slice(bytes, offset, sizeof header).copy(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

std::string_view metadata_note(std::string_view code) {
  if (!code.starts_with(ELFMAG)) throw Error("the AMD code object is no ELF file");
  const auto file = header_at<Elf64_Ehdr>(code, 0);
  for (size_t i = 0; i < file.e_shnum; ++i) {
    const auto section = header_at<Elf64_Shdr>(code, file.e_shoff + i * file.e_shentsize);
    if (section.sh_type != SHT_NOTE) continue;
    const auto notes = slice(code, section.sh_offset, section.sh_size);
    for (size_t offset = 0; offset < notes.size();) {
      const auto note = header_at<Elf64_Nhdr>(notes, offset);
      const auto owner = slice(notes, offset + sizeof note, note.n_namesz);
      offset += sizeof note + round_up(note.n_namesz, 4);
      if (note.n_type == kMetadataNote && owner.starts_with("AMDGPU"))
        return slice(notes, offset, note.n_descsz);
      offset += round_up(note.n_descsz, 4);
    }
  }
  throw Error("the AMD code object has no metadata");
}

AmdKernel read_kernel(const nlohmann::json& entry) {
  AmdKernel kernel{.name = entry.at(".name"),
                   .wave = entry.at(".wavefront_size"),
                   .max_threads = entry.at(".max_flat_workgroup_size"),
                   .vector_registers = entry.at(".vgpr_count"),
                   .vector_spills = entry.value(".vgpr_spill_count", 0),
                   .static_shared_bytes = entry.at(".group_segment_fixed_size"),
                   .scratch_bytes = entry.at(".private_segment_fixed_size")};
  for (const auto& argument : entry.value(".args", nlohmann::json::array())) {
    if (argument.at(".value_kind").get<std::string>().starts_with("hidden")) continue;
    kernel.arguments.push_back({.offset = argument.at(".offset"), .bytes = argument.at(".size")});
  }
  return kernel;
}

}  // namespace

std::vector<AmdKernel> read_code_object(std::string_view code) {
  try {
    const auto metadata = nlohmann::json::from_msgpack(metadata_note(code));
    std::vector<AmdKernel> kernels;
    for (const auto& entry : metadata.at("amdhsa.kernels")) kernels.push_back(read_kernel(entry));
    return kernels;
  } catch (const nlohmann::json::exception& error) {
    throw Error(std::string("the AMD code object's metadata is damaged: ") + error.what());
  }
}

}  // namespace gemmsmith
