#include "tuner/search/lanes.h"

#include <algorithm>
#include <exception>
#include <list>

#include "base/threads.h"

namespace gemmsmith::tuner {
namespace {

/// A first guess at what tuning a shape takes: some dozens of samples, and short calls go many to a sample.
double seconds_for(const Shape& shape) { return 25 * (200 + shape.choices.front().estimate_us) * 1e-6; }

class Dispatcher {
 public:
  Dispatcher(Campaign& campaign, const std::vector<Shape*>& shapes, const Phase& phase)
      : campaign_(campaign),
        phase_(phase),
        waiting_(shapes.begin(), shapes.end()),
        progress_{phase.name, 0, static_cast<int>(shapes.size())},
        guess_s_(seconds_to_tune(campaign, shapes)) {}

  void run(const std::function<void(const Lane&, Shape&)>& work) {
    const Facilities& facilities = campaign_.lab.facilities();
    report();
    // A second pass is needed only for the shapes of a card that was lost late.
    while (!waiting_.empty()) {
      if (std::ssize(lost_) == facilities.cards) std::rethrow_exception(why_lost_);
      in_parallel(facilities.cards * facilities.lanes,
                  [&](int lane) { serve(lane % facilities.cards, work); });
    }
  }

 private:
  void serve(int card, const std::function<void(const Lane&, Shape&)>& work) {
    std::unique_lock turn(mutex_);
    while (Shape* shape = take(card)) {
      try {
        work(Lane{campaign_, card, turn}, *shape);
        finish(*shape);
      } catch (const CardLost&) {
        why_lost_ = std::current_exception();
        lost_.insert(card);
        waiting_.push_front(shape);
      } catch (const OutOfTime&) {
        waiting_.clear();
      } catch (...) {
        waiting_.clear();
        throw;
      }
    }
  }

  Shape* take(int card) {
    const double left = campaign_.goals.budget.left(phase_.budget_share);
    for (auto next = waiting_.begin(); next != waiting_.end() && !lost_.contains(card);) {
      Shape* shape = *next;
      if (left < pace_ * seconds_for(*shape)) {
        next = waiting_.erase(next);
      } else if (shape->card < 0 || shape->card == card || lost_.contains(shape->card)) {
        waiting_.erase(next);
        shape->card = card;
        return shape;
      } else {
        ++next;
      }
    }
    return nullptr;
  }

  void finish(const Shape& shape) {
    ++progress_.done;
    guess_done_s_ += seconds_for(shape) / campaign_.lab.facilities().cards;
    report();
  }

  void report() {
    constexpr double kGuessWeight = 0.5;  // Seconds for which the first guess is trusted.
    pace_ = (clock_.seconds() + kGuessWeight) / (guess_done_s_ + kGuessWeight);
    const double needed = pace_ * std::max(0.0, guess_s_ - guess_done_s_);
    const Budget& budget = campaign_.goals.budget;
    if (phase_.paced) campaign_.pressure = needed / std::max(0.01, budget.left(phase_.budget_share));
    progress_.seconds_left = std::max(0.0, std::min(needed + phase_.seconds_after, budget.left()));
    campaign_.lab.show(progress_);
  }

  Campaign& campaign_;
  const Phase& phase_;
  std::mutex mutex_;
  std::list<Shape*> waiting_;
  std::set<int> lost_;
  std::exception_ptr why_lost_;
  Progress progress_;
  Stopwatch clock_;
  double guess_s_, guess_done_s_ = 0;
  double pace_ = 1;  ///< Seconds taken for each second guessed.
};

}  // namespace

BatchResult Lane::run(const Batch& batch) const {
  turn.unlock();
  try {
    BatchResult result = campaign.lab.run(card, batch);
    turn.lock();
    return result;
  } catch (...) {
    turn.lock();
    throw;
  }
}

void for_each_shape(Campaign& campaign, const std::vector<Shape*>& shapes, const Phase& phase,
                    const std::function<void(const Lane&, Shape&)>& work) {
  if (!shapes.empty()) Dispatcher(campaign, shapes, phase).run(work);
}

double seconds_to_tune(const Campaign& campaign, const std::vector<Shape*>& shapes) {
  double seconds = 0;
  for (const Shape* shape : shapes) seconds += seconds_for(*shape);
  return seconds / campaign.lab.facilities().cards;
}

}  // namespace gemmsmith::tuner
