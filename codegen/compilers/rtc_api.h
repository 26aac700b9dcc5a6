// The parts of NVRTC and hipRTC that we call. Tests compare them with the vendors' headers.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "codegen/compilers/toolchain.h"

namespace gemmsmith::rtc {

using Program = void*;

// clang-format off
#define GEMMSMITH_NVRTC_ENTRIES(X) \
  X(nvrtcVersion, int, int*, int*) \
  X(nvrtcGetNumSupportedArchs, int, int*) \
  X(nvrtcGetSupportedArchs, int, int*) \
  X(nvrtcCreateProgram, int, rtc::Program*, const char*, const char*, int, const char* const*, const char* const*) \
  X(nvrtcCompileProgram, int, rtc::Program, int, const char* const*) \
  X(nvrtcGetProgramLogSize, int, rtc::Program, size_t*) \
  X(nvrtcGetProgramLog, int, rtc::Program, char*) \
  X(nvrtcGetCUBINSize, int, rtc::Program, size_t*) \
  X(nvrtcGetCUBIN, int, rtc::Program, char*) \
  X(nvrtcDestroyProgram, int, rtc::Program*)

#define GEMMSMITH_HIPRTC_ENTRIES(X) \
  X(hiprtcCreateProgram, int, rtc::Program*, const char*, const char*, int, const char* const*, const char* const*) \
  X(hiprtcCompileProgram, int, rtc::Program, int, const char* const*) \
  X(hiprtcGetProgramLogSize, int, rtc::Program, size_t*) \
  X(hiprtcGetProgramLog, int, rtc::Program, char*) \
  X(hiprtcGetCodeSize, int, rtc::Program, size_t*) \
  X(hiprtcGetCode, int, rtc::Program, char*) \
  X(hiprtcDestroyProgram, int, rtc::Program*)

#define GEMMSMITH_COMGR_ENTRIES(X) \
  X(amd_comgr_get_isa_count, int, size_t*) \
  X(amd_comgr_get_isa_name, int, size_t, const char**)
// clang-format on

/// The calls that the two libraries have in common, under different names.
struct Calls {
  int (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*compile)(Program, int, const char* const*);
  int (*log_size)(Program, size_t*);
  int (*log)(Program, char*);
  int (*code_size)(Program, size_t*);
  int (*code)(Program, char*);
  int (*destroy)(Program*);
};

Compiled compile(const Calls& calls, const std::string& source, const std::vector<std::string>& options);

/// Throws InputError, listing `known`, unless it holds `arch`.
void require_among(const std::vector<std::string>& known, const std::string& arch,
                   const std::string& compiler);

}  // namespace gemmsmith::rtc
