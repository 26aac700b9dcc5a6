#include "codegen/family.h"

namespace gemmsmith {

// Each is defined in the file of its name.
Family cdna_family();
Family cpu_family();
Family cpureduce_family();  // Beside cpu_family.
Family fma_family();
Family mma_family();
Family pack_family();
Family mirror_family();  // Beside pack_family.
Family reduce_family();
Family split_family();
Family stream_family();
Family tiny_family();
Family wgmma_family();
Family solve_family();
Family cpusolve_family();  // Beside solve_family.
Family residues_family();
Family modular_family();  // These three are beside residues_family.
Family norms_family();
Family rebuild_family();

const std::vector<Family>& families() {
  static const std::vector<Family> all = {
      cpu_family(),      fma_family(),     mma_family(),    pack_family(),     reduce_family(),
      split_family(),    wgmma_family(),   solve_family(),  cpusolve_family(), cpureduce_family(),
      stream_family(),   tiny_family(),    cdna_family(),   modular_family(),  norms_family(),
      residues_family(), rebuild_family(), mirror_family(),
  };
  return all;
}

}  // namespace gemmsmith
