// The parts of NVRTC and hipRTC that we call. Tests compare them with the vendors' headers.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/shared_library.h"
#include "codegen/compilers/toolchain.h"

namespace gemmsmith::rtc {

using Program = void*;

// The calls in which the two differ only by name: (our name, NVRTC's, hipRTC's, parameters). Each returns a
// status.
// clang-format off
#define GEMMSMITH_RTC_CALLS(X) \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram, rtc::Program*, const char*, const char*, int, \
    const char* const*, const char* const*) \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, rtc::Program, int, const char* const*) \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, rtc::Program, size_t*) \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, rtc::Program, char*) \
  X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, rtc::Program, size_t*) \
  X(code, nvrtcGetCUBIN, hiprtcGetCode, rtc::Program, char*) \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, rtc::Program*)

#define GEMMSMITH_NVRTC_ENTRIES(X) \
  X(nvrtcVersion, int, int*, int*) \
  X(nvrtcGetNumSupportedArchs, int, int*) \
  X(nvrtcGetSupportedArchs, int, int*)

#define GEMMSMITH_COMGR_ENTRIES(X) \
  X(amd_comgr_get_isa_count, int, size_t*) \
  X(amd_comgr_get_isa_name, int, size_t, const char**)
// clang-format on

struct Calls {
#define GEMMSMITH_DECLARE_CALL(ours, nvrtc, hiprtc, ...) GEMMSMITH_DECLARE_ENTRY(ours, int, __VA_ARGS__)
  GEMMSMITH_RTC_CALLS(GEMMSMITH_DECLARE_CALL)
#undef GEMMSMITH_DECLARE_CALL
};

Compiled compile(const Calls& calls, const std::string& source, const std::vector<std::string>& options);

/// Throws InputError, listing `known`, unless it holds `arch`.
void require_among(const std::vector<std::string>& known, const std::string& arch,
                   const std::string& compiler);

}  // namespace gemmsmith::rtc
