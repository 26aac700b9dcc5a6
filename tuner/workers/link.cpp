#include "tuner/workers/link.h"

#include <fmt/core.h>

namespace gemmsmith::tuner {
namespace {

const WorkerRole kRole("tune", serve_device);

class LocalLink final : public Link {
 public:
  Reply ask(const Request& request, double timeout) override {
    if (!worker_) worker_.emplace(kRole);
    worker_->send(to_message(request));
    Reply reply = await(timeout);
    if (reply.worker_lost) worker_.reset();
    return reply;
  }

 private:
  Reply await(double timeout) {
    try {
      if (const auto message = worker_->receive(std::chrono::duration<double>(timeout))) {
        return to_reply(*message);
      }
      return {.failure = Failure{Outcome::timed_out, fmt::format("no answer within {:.1f} s", timeout)},
              .worker_lost = true};
    } catch (const WorkerKilled& killed) {
      return {.failure = Failure{Outcome::out_of_memory, killed.what()}, .worker_lost = true};
    } catch (const WorkerLost& lost) {
      return {.failure = Failure{Outcome::faulted, lost.what()}, .worker_lost = true};
    }
  }

  std::optional<Worker> worker_;
};

}  // namespace

std::unique_ptr<Link> local_link() { return std::make_unique<LocalLink>(); }

}  // namespace gemmsmith::tuner
