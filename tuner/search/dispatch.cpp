#include "tuner/search/dispatch.h"

#include <algorithm>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "base/threads.h"

namespace gemmsmith::tuner {
namespace {

class Dispatcher {
 public:
  Dispatcher(Search& search, const std::vector<Shape*>& shapes, const Phase& phase)
      : search_(search),
        phase_(phase),
        shapes_(shapes),
        progress_{phase.name, 0, static_cast<int>(shapes.size())},
        guess_s_(seconds_to_tune(search, shapes)) {
    for (size_t i = 0; i < shapes.size(); ++i) waiting_[shapes[i]->card].insert(i);
  }

  bool run(const ShapeWork& work) {
    const Facilities& facilities = search_.lab.facilities();
    report();
    // A further pass is needed only for the shapes of a card that was lost late.
    do {
      if (std::ssize(lost_) == facilities.cards) std::rethrow_exception(why_lost_);
      in_parallel(facilities.cards * facilities.threads_per_card,
                  [&](int thread) { work_on(thread % facilities.cards, work); });
    } while (!stopped_ && !waiting_[kAnyCard].empty());
    return progress_.done == progress_.total;
  }

 private:
  void work_on(int card, const ShapeWork& work) {
    std::unique_lock lock(mutex_);
    while (const std::optional<size_t> index = take(card)) {
      Shape& shape = *shapes_[*index];
      const Budget& budget = search_.goals.budget;
      const double needed = pace_ * seconds_for(shape);
      if (phase_.paced) shape.too_long = needed > phase_.budget_share * budget.seconds;
      if (needed > budget.left(phase_.budget_share)) continue;
      shape.card = card;
      try {
        work(SearchThread{search_, card, lock}, shape);
        finish(shape);
      } catch (const CardLost&) {
        why_lost_ = std::current_exception();
        lost_.insert(card);
        waiting_[kAnyCard].insert(*index);
        waiting_[kAnyCard].merge(waiting_[card]);
      } catch (const OutOfTime&) {
        stopped_ = true;
      } catch (...) {
        stopped_ = true;
        throw;
      }
    }
  }

  std::optional<size_t> take(int card) {
    std::set<size_t>&own = waiting_[card], &any = waiting_[kAnyCard];
    std::set<size_t>& first = any.empty() || (!own.empty() && *own.begin() < *any.begin()) ? own : any;
    if (stopped_ || lost_.contains(card) || first.empty()) return {};
    return first.extract(first.begin()).value();
  }

  void finish(const Shape& shape) {
    ++progress_.done;
    guess_done_s_ += seconds_for(shape) / search_.lab.facilities().cards;
    report();
  }

  void report() {
    constexpr double kGuessWeight = 0.5;  // Seconds for which the first guess is trusted.
    pace_ = (clock_.seconds() + kGuessWeight) / (guess_done_s_ + kGuessWeight);
    const double needed = pace_ * std::max(0.0, guess_s_ - guess_done_s_);
    const Budget& budget = search_.goals.budget;
    if (phase_.paced) search_.pressure = needed / std::max(0.01, budget.left(phase_.budget_share));
    progress_.seconds_left = std::max(0.0, std::min(needed + phase_.seconds_after, budget.left()));
    search_.lab.show(progress_);
  }

  Search& search_;
  const Phase& phase_;
  std::mutex mutex_;
  const std::vector<Shape*>& shapes_;
  std::map<int, std::set<size_t>> waiting_;  ///< Places in `shapes_`, by card.
  bool stopped_ = false;
  std::set<int> lost_;
  std::exception_ptr why_lost_;
  Progress progress_;
  Stopwatch clock_;
  double guess_s_, guess_done_s_ = 0;
  double pace_ = 1;  ///< Seconds taken for each second guessed.
};

}  // namespace

BatchResult SearchThread::run(const Batch& batch) const {
  lock.unlock();
  const auto relock = [](std::unique_lock<std::mutex>* released) { released->lock(); };
  const std::unique_ptr<std::unique_lock<std::mutex>, decltype(relock)> on_return(&lock, relock);
  return search.lab.run(card, batch);
}

bool for_each_shape(Search& search, const std::vector<Shape*>& shapes, const Phase& phase,
                    const ShapeWork& work) {
  return shapes.empty() || Dispatcher(search, shapes, phase).run(work);
}

// Some dozens of samples, and short calls go many to a sample.
double seconds_for(const Shape& shape) { return 25 * (200 + shape.candidates.front().estimate_us) * 1e-6; }

double seconds_to_tune(const Search& search, const std::vector<Shape*>& shapes) {
  double seconds = 0;
  for (const Shape* shape : shapes) seconds += seconds_for(*shape);
  return seconds / search.lab.facilities().cards;
}

}  // namespace gemmsmith::tuner
