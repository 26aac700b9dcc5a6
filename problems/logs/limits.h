// Far above real use; beyond them, input is refused at once. docs/workloads.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gemmsmith::logs {

constexpr size_t kMostLineBytes = size_t{1} << 20U;
constexpr size_t kMostDocumentBytes = size_t{32} << 20U;  ///< Of YAML or JSON, which is parsed whole.
constexpr const char* kTooLong = "the document is larger than 32 MiB; split it";
constexpr size_t kMostDocuments = 100;
constexpr int kMostNesting = 64;
constexpr const char* kTooDeep = "lists and mappings nest more than 64 deep";
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION  // The fuzzer would spend all its time on large expansions.
constexpr int64_t kMostCases = 500;
#else
constexpr int64_t kMostCases = 1'000'000;  ///< That the ranges and lists of one file expand to.
#endif
constexpr const char* kTooManyCases = "ranges and lists expand to more than 1000000 cases; narrow them";
constexpr size_t kMostSpeeds = 64;  ///< Series of recorded speeds for one problem.
constexpr int64_t kMostCalls = 1'000'000'000'000'000;

}  // namespace gemmsmith::logs
