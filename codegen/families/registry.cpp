#include "codegen/family.h"

namespace gemmsmith {

// Each is defined in the file of its name.
const Family& cdna_family();
const Family& cpu_family();
const Family& cpureduce_family();  // Beside cpu_family.
const Family& fma_family();
const Family& mirror_family();
const Family& mma_family();
const Family& pack_family();
const Family& reduce_family();
const Family& split_family();
const Family& stream_family();
const Family& tiny_family();
const Family& wgmma_family();
const Family& solve_family();
const Family& cpusolve_family();  // Beside solve_family.
const Family& residues_family();
const Family& modular_family();  // These three are beside residues_family.
const Family& norms_family();
const Family& rebuild_family();

const std::vector<const Family*>& families() {
  static const std::vector<const Family*> all = {
      &cpu_family(),      &fma_family(),     &mma_family(),    &pack_family(),     &reduce_family(),
      &split_family(),    &wgmma_family(),   &solve_family(),  &cpusolve_family(), &cpureduce_family(),
      &stream_family(),   &tiny_family(),    &cdna_family(),   &modular_family(),  &norms_family(),
      &residues_family(), &rebuild_family(), &mirror_family(),
  };
  return all;
}

}  // namespace gemmsmith
