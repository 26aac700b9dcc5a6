// Stands in for the built-in functions of CUDA that the families for Hopper use.

#define __device__
#define __constant__ const
#define __noinline__
#define fminf __builtin_fminf
#define fabsf __builtin_fabsf
#define fabs __builtin_fabs
#define rint __builtin_rint
#define __double2ll_rn __builtin_llrint
#define __syncwarp sync_wave

inline float __fdividef(float dividend, float divisor) { return dividend / divisor; }

inline int __mulhi(int a, int b) { return static_cast<long long>(a) * b >> 32; }
UNCHECKED unsigned dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (a >> bit & 255) * (b >> bit & 255);
  return sum;
}
UNCHECKED unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selectors >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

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
