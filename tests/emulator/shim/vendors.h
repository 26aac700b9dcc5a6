// Stands in for codegen/kernels/common/nvidia.h and amd.h.

struct f16;
struct bf16;
template <class T, int N>
struct Vector;

UNCHECKED void prefetch_to_cache(const void*) {}

template <int kBytes>
UNCHECKED void copy_async(void* shared, int offset, const void* global, bool wanted) {
  emulated_machine->copy_async(static_cast<char*>(shared) + offset, global, kBytes, wanted);
}
UNCHECKED void commit_copies() { emulated_machine->commit_copies(); }
template <int kPending>
UNCHECKED void await_copies() {
  emulated_machine->await_copies(kPending);
}

// No other block runs between a block's barriers, so one variable serves them all.
UNCHECKED bool any_in_block(bool own) {
  static bool any;
  any = false;
  sync_block();
  any |= own;
  sync_block();
  const bool result = any;
  sync_block();
  return result;
}

UNCHECKED void sync_cluster() { emulated_machine->sync_cluster(); }
UNCHECKED void meet_cluster() { emulated_machine->sync_cluster(); }
UNCHECKED const void* shared_of_block(const void* shared, int rank) {
  return emulated_machine->shared_memory_of(rank, shared);
}

UNCHECKED unsigned pack_bf16(float low, float high) {
  const auto rounded = [](float value) {
    unsigned bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  };
  return rounded(low) | rounded(high) << 16;
}

UNCHECKED unsigned round_to_tf32(float value) {
  unsigned bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return value != value ? 0x7FFFE000 : (bits + 0x1000) & 0xFFFFE000;
}

#define VECTOR(T, N) Vector<T, N>
#define MATRIX_INSTRUCTION(function, D, A, B, name)                           \
  UNCHECKED void function(D& d, const A& a, const B& b) {                     \
    static const int instruction = emulated_machine->instruction_named(name); \
    emulated_machine->multiply(instruction, &a, &b, &d);                      \
  }
#define MMA(function, name) \
  MATRIX_INSTRUCTION(function, VECTOR(float, 4), VECTOR(unsigned, 4), VECTOR(unsigned, 2), name)
#define MFMA(Sum, T, N, name) MATRIX_INSTRUCTION(mfma_16x16, VECTOR(Sum, 4), VECTOR(T, N), VECTOR(T, N), name)
#define WMMA(T, N, name) MATRIX_INSTRUCTION(wmma_16x16x16, VECTOR(float, 8), VECTOR(T, N), VECTOR(T, N), name)

// clang-format off
MMA(mma_m16n8k16_f16, "mma.m16n8k16.f16")
MMA(mma_m16n8k16_bf16, "mma.m16n8k16.bf16")
MMA(mma_m16n8k8_tf32, "mma.m16n8k8.f32")
MATRIX_INSTRUCTION(mma_m8n8k4_f64, VECTOR(double, 2), double, double, "mma.m8n8k4.f64")
MATRIX_INSTRUCTION(mma_m16n8k4_f64, VECTOR(double, 4), VECTOR(double, 2), double, "mma.m16n8k4.f64")
MATRIX_INSTRUCTION(mma_m16n8k8_f64, VECTOR(double, 4), VECTOR(double, 4), VECTOR(double, 2), "mma.m16n8k8.f64")
MFMA(float, float, 1, "v_mfma_f32_16x16x4_f32")
MFMA(double, double, 1, "v_mfma_f64_16x16x4_f64")
MFMA(float, f16, 4, "v_mfma_f32_16x16x16_f16")
MFMA(float, f16, 8, "v_mfma_f32_16x16x32_f16")
MFMA(float, bf16, 2, "v_mfma_f32_16x16x8_bf16")
MFMA(float, bf16, 4, "v_mfma_f32_16x16x16_bf16")
MFMA(float, bf16, 8, "v_mfma_f32_16x16x32_bf16")
WMMA(f16, 16, "v_wmma_f32_16x16x16_f16")
WMMA(bf16, 16, "v_wmma_f32_16x16x16_bf16")
WMMA(f16, 8, "v_wmma_f32_16x16x16_f16_gfx12")
WMMA(bf16, 8, "v_wmma_f32_16x16x16_bf16_gfx12")
// clang-format on
