#include "codegen/compilers/code_object.h"

#include <elf.h>

#include <nlohmann/json.hpp>

#include "base/arithmetic.h"
#include "base/error.h"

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

}  // namespace

std::string_view amd_metadata(std::string_view code) {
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

Resources amd_resources(std::string_view code) try {
  const auto kernels = nlohmann::json::from_msgpack(amd_metadata(code)).at("amdhsa.kernels");
  if (kernels.empty()) throw Error("the source defines no kernel");
  const nlohmann::json& kernel = kernels.at(0);
  // Scalar registers spill to lanes of vector registers, which costs next to nothing.
  return {.registers = kernel.at(".vgpr_count"),
          .static_shared_bytes = kernel.at(".group_segment_fixed_size"),
          .spill_bytes = 4 * kernel.value(".vgpr_spill_count", 0)};
} catch (const nlohmann::json::exception& error) {
  throw Error(std::string("the AMD code object's metadata is damaged: ") + error.what());
}

}  // namespace gemmsmith
