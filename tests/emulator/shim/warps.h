// Stands in for the built-in functions of CUDA that the wgmma and split families use.

#define __device__
#define __noinline__
#define fminf __builtin_fminf
#define fabsf __builtin_fabsf
#define __syncwarp sync_wave

inline float __fdividef(float dividend, float divisor) { return dividend / divisor; }

UNCHECKED const unsigned* exchange_words(unsigned own) { return emulated_machine->exchange(own); }

template <class T>
UNCHECKED T __shfl_sync(unsigned, T value, int lane) {
  unsigned word;
  __builtin_memcpy(&word, &value, sizeof word);
  __builtin_memcpy(&value, exchange_words(word) + lane, sizeof word);
  return value;
}
template <class T>
UNCHECKED T __shfl_xor_sync(unsigned lanes, T value, int mask) {
  return __shfl_sync(lanes, value, thread_index() % 32 ^ mask);
}

#define REDUCTION(name, T, combined)            \
  UNCHECKED T name(unsigned, T result) {        \
    const auto* lanes = exchange_words(result); \
    for (int lane = 0; lane < 32; ++lane) {     \
      const T other = lanes[lane];              \
      result = (combined);                      \
    }                                           \
    return result;                              \
  }
// clang-format off
REDUCTION(__all_sync, bool, result && other)
REDUCTION(__any_sync, bool, result || other)
REDUCTION(__reduce_or_sync, unsigned, result | other)
REDUCTION(__reduce_min_sync, unsigned, other < result ? other : result)
REDUCTION(__reduce_max_sync, unsigned, other > result ? other : result)
// clang-format on
