// Stands in for codegen/kernels/wgmma/instructions.h.

const char* narrow_wgmma_text(int cuts);
const char* wgmma_text();

UNCHECKED gemmsmith::emulator::HopperUnits& hopper() { return emulated_machine->hopper(); }

UNCHECKED unsigned thread_id() { return thread_index(); }
UNCHECKED unsigned grid_blocks() { return emulated_machine->grid_blocks(); }
UNCHECKED unsigned shared_address(const void* pointer) {
  return static_cast<const char*>(pointer) - shared_memory();
}
UNCHECKED bool elected() { return thread_index() % 32 == 0; }
UNCHECKED unsigned rank_in_cluster() { return emulated_machine->rank(); }

UNCHECKED void sync_threads(int name, int threads) { hopper().named_barrier(name, threads, true, true); }
UNCHECKED bool all_of_threads(int name, int threads, bool value) {
  return hopper().named_barrier(name, threads, true, value);
}
UNCHECKED void signal_threads(int name, int threads) { hopper().named_barrier(name, threads, false, true); }
UNCHECKED void init_barrier(unsigned barrier, int arrivals) { hopper().init_barrier(barrier, arrivals); }
UNCHECKED void arrive_in_block(unsigned barrier, unsigned rank) { hopper().arrive(barrier, rank, 0); }
UNCHECKED void arrive_expecting(unsigned barrier, int bytes) {
  hopper().arrive(barrier, rank_in_cluster(), bytes);
}
UNCHECKED void arrive(unsigned barrier) { arrive_expecting(barrier, 0); }
UNCHECKED void await_phase(unsigned barrier, unsigned parity) { hopper().await_phase(barrier, parity); }

template <class Map, class Origin>
UNCHECKED void tma_multicast(unsigned to, const Map& map, Origin at, unsigned barrier, unsigned ranks) {
  hopper().load_box(to, &map, {at.inner, at.outer, at.member.low, at.member.high}, barrier, ranks);
}
template <class Map, class Origin>
UNCHECKED void tma_load(unsigned to, const Map& map, Origin at, unsigned barrier) {
  tma_multicast(to, map, at, barrier, 1U << rank_in_cluster());
}
template <class Map, class Origin>
UNCHECKED void tma_load_streaming(unsigned to, const Map& map, Origin at, unsigned barrier) {
  tma_load(to, map, at, barrier);
}
template <class Map, class Origin>
UNCHECKED void tma_store(const Map& map, Origin at, unsigned from) {
  hopper().store_box(&map, {at.inner, at.outer, at.member.low, at.member.high}, from);
}
UNCHECKED void await_stores_read() { hopper().await_stores(); }

template <bool kMnMajorA, bool kMnMajorB>
UNCHECKED void wgmma(void* sums, unsigned long long a, unsigned long long b, bool add) {
  hopper().wgmma(wgmma_text(), sums, a, b, add, kMnMajorA, kMnMajorB);
}
template <int kCuts, bool kMnMajorA, bool kMnMajorB>
UNCHECKED void narrow_wgmma(void* sums, unsigned long long a, unsigned long long b, bool add) {
  hopper().wgmma(narrow_wgmma_text(kCuts), sums, a, b, add, kMnMajorA, kMnMajorB);
}
template <class Sum>
Sum moved_sum(Sum sum) {
  return sum;
}
UNCHECKED void wgmma_commit() { hopper().commit_wgmmas(); }
template <int kPending>
UNCHECKED void wgmma_wait() {
  hopper().await_wgmmas(kPending);
}

/// The `element`th 16-bit value of this lane's pair in one of two transposed 8 x 8 fragments.
UNCHECKED unsigned short& fragment_value(const unsigned* lanes, int fragment, int element) {
  const int lane = thread_index() % 32;
  char* value = shared_memory() + lanes[8 * fragment + lane % 4 * 2 + element] + lane / 4 * 2;
  emulated_machine->check_access(value, 2, true);
  return *reinterpret_cast<unsigned short*>(value);
}
UNCHECKED void store_transposed(unsigned address, unsigned first, unsigned second) {
  const auto* lanes = exchange_words(address);
  for (int i = 0; i < 4; ++i) fragment_value(lanes, i / 2, i % 2) = (i < 2 ? first : second) >> i % 2 * 16;
}
struct TransposedPairs {
  unsigned at[2];
};
UNCHECKED TransposedPairs load_transposed(unsigned address) {
  const auto* lanes = exchange_words(address);
  TransposedPairs pairs{};
  for (int i = 0; i < 4; ++i) pairs.at[i / 2] |= unsigned{fragment_value(lanes, i / 2, i % 2)} << i % 2 * 16;
  return pairs;
}

// Hints and fences, which change no result here.
template <class Map>
void prefetch_tensor_map(const Map&) {}
inline void prefetch_to_l1(const void*) {}
inline void prefetch_bulk(const void*, int) {}
inline void publish_barriers() {}
inline void commit_stores() {}
inline void fence_for_tma() {}
inline void wgmma_fence() {}
inline void pin(const void*) {}
template <int kRegisters>
void shrink_registers() {}
template <int kRegisters>
void grow_registers() {}
