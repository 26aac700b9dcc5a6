// The parameters and Rules of the wgmma family, on which the modular family builds.
#pragma once

#include "codegen/families/wgmma_geometry.h"
#include "codegen/family.h"

namespace gemmsmith::wgmma {

ParameterTable<Config> parameters();
const char* reject(const Config& config, const Architecture& arch, const Signature& signature);
KernelInfo record(const Config& config, const Architecture& arch, const Signature& signature);
std::string prologue(const Config& config, const Architecture& arch, const Signature& signature);

}  // namespace gemmsmith::wgmma
