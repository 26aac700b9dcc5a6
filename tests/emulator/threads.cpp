#include "tests/emulator/threads.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace gemmsmith::emulator {
namespace {

using boost::context::fiber;

constexpr size_t kStackBytes = (64 << 10) + 320;  // The odd part spreads the stacks over the cache.

/// Hands a fiber its part of one big allocation.
struct LentStack {
  char* top;

  [[nodiscard]] boost::context::stack_context allocate() const {
    boost::context::stack_context stack;
    stack.size = kStackBytes;
    stack.sp = top;
    return stack;
  }
  void deallocate(boost::context::stack_context&) const {}
};

/// Kept between launches, which take turns, since fresh pages cost more than a small kernel does.
Extent stacks_for(size_t threads) {
  static std::unique_ptr<char[]> stacks;
  static size_t bytes = 0;
  if (bytes < threads * kStackBytes) {
    bytes = threads * kStackBytes;
    stacks = std::make_unique_for_overwrite<char[]>(bytes);
  }
  return {stacks.get(), bytes};
}

}  // namespace

Threads::Threads(const LaunchShape& shape)
    : shape_(shape),
      stacks_(stacks_for(shape.cluster * shape.threads)),
      threads_(shape.cluster * shape.threads) {}

// Kernel code cannot be unwound, so fibers that a fault left unfinished are forgotten, not destroyed.
Threads::~Threads() {
  for (Thread& thread : threads_) std::construct_at(&thread.fiber);
}

void Threads::run(const std::function<void()>& body, bool reversed) {
  ended_.assign(shape_.cluster, false);
  for (size_t i = 0; i < threads_.size(); ++i) start(i, body);
  for (bool ran = true; ran || release(threads_, Waiting::for_cluster);) {
    ran = false;
    for (int i = 0; i < shape_.cluster; ++i)
      ran |= run_block(reversed ? shape_.cluster - 1 - i : i, reversed);
  }
  const auto stuck = std::ranges::find(threads_, Waiting::for_event, &Thread::waiting);
  if (stuck == threads_.end()) return;
  current_ = static_cast<int>(stuck - threads_.begin());
  throw Fault("it waits for what no thread is left to do");
}

void Threads::start(int index, const std::function<void()>& body) {
  char* top = static_cast<char*>(const_cast<void*>(stacks_.first)) + (index + 1) * kStackBytes;
  threads_[index].waiting = Waiting::for_nothing;
  threads_[index].fiber = fiber(std::allocator_arg, LentStack{top}, [this, &body](fiber&& scheduler) {
    scheduler_ = std::move(scheduler);
    body();
    threads_[current_].waiting = Waiting::ended;
    return std::move(scheduler_);
  });
}

bool Threads::run_block(int rank, bool reversed) {
  const auto block = std::span(threads_).subspan(rank * shape_.threads, shape_.threads);
  const int waves = (shape_.threads + shape_.wave - 1) / shape_.wave;
  bool ran = false;
  do {
    for (int i = 0; i < waves; ++i) {
      const int first = (reversed ? waves - 1 - i : i) * shape_.wave;
      ran |= run_wave(block.subspan(first, std::min(shape_.wave, shape_.threads - first)));
    }
  } while (release(block, Waiting::for_block));
  ended_[rank] = std::ranges::count(block, Waiting::ended, &Thread::waiting) == shape_.threads;
  return ran;
}

bool Threads::run_wave(std::span<Thread> wave) {
  for (Thread& lane : wave) {
    if (lane.waiting == Waiting::for_event && lane.happened()) lane.waiting = Waiting::for_nothing;
  }
  const bool can_run = std::ranges::count(wave, Waiting::for_nothing, &Thread::waiting) != 0;
  for (bool ran = true; ran;) {
    ran = false;
    for (Thread& lane : wave) {
      if (lane.waiting != Waiting::for_nothing) continue;
      resume(lane);
      ran = true;
    }
  }
  if (met_ != 0) throw Fault("only some lanes of a wave reach an instruction that needs them all");
  return can_run;
}

void Threads::resume(Thread& thread) {
  current_ = &thread - threads_.data();
  thread.fiber = std::move(thread.fiber).resume();
  if (!failure_.empty()) throw Fault(failure_);
}

bool Threads::release(std::span<Thread> threads, Waiting scope) {
  if (std::ranges::count(threads, scope, &Thread::waiting) == 0) return false;
  if (std::ranges::count(threads, Waiting::for_event, &Thread::waiting) != 0) return false;
  for (Thread& thread : threads) {
    if (thread.waiting == Waiting::ended) continue;
    if (thread.waiting != scope) throw Fault("threads wait for each other at different barriers");
    thread.waiting = Waiting::for_nothing;
  }
  return true;
}

void Threads::wait(Waiting scope) {
  threads_[current_].waiting = scope;
  scheduler_ = std::move(scheduler_).resume();
}

void Threads::wait_until(std::function<bool()> happened) {
  threads_[current_].happened = std::move(happened);
  wait(Waiting::for_event);
}

void Threads::give_way() {
  wait_until([] { return true; });
}

bool Threads::meet(int instruction) {
  threads_[current_].instruction = instruction;
  if (++met_ < shape_.wave) {
    wait(Waiting::for_wave);
    return false;
  }
  met_ = 0;
  for (Thread& lane : std::span(threads_).subspan(current_ - current_ % shape_.wave, shape_.wave)) {
    if (lane.instruction != instruction) fail("lanes of a wave reach different instructions");
    lane.waiting = Waiting::for_nothing;
  }
  return true;
}

void Threads::fail(const std::string& why) {
  failure_ = why;
  wait(Waiting::ended);
}

}  // namespace gemmsmith::emulator
