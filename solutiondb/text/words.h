// Problems, solutions and evidence as the words of an exported line. Each reader throws InputError with what
// it found; the caller adds where.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "solutiondb/records.h"

namespace gemmsmith::text {

/// Such as "gemm f16 TN 1024x96x4096 batch=8 ldb=8192": what is not spelled is as in a packed call. No two
/// problems are spelled alike.
std::string spell(const Problem& problem);
Problem read_problem(std::string_view words);

/// The kernels of one device by the word for each: its name, or "name@id" where a name has several ids.
using KernelWords = std::map<std::string, KernelPtr, std::less<>>;
KernelWords words_for(const std::vector<KernelPtr>& kernels);

/// Such as "direct.1 fma_f32_nn_m64 reduce_f32 splits=4".
std::string spell(const Solution& solution, const KernelWords& kernels);
Solution read_solution(std::string_view words, const KernelWords& kernels);

/// All but the versions: time, spread, samples, vendor's time, error, date and search, with "-" for none.
std::string spell(const Evidence& evidence);
void read_evidence(std::string_view words, Evidence& evidence);

int64_t read_count(std::string_view word);

[[noreturn]] void reject(std::string_view found, std::string_view wanted);

}  // namespace gemmsmith::text
