#include "tuner/workers/link.h"

#include <fmt/core.h>

#include "tuner/workers/server.h"

namespace gemmsmith::tuner {
namespace {

const WorkerRole kRole("tune", serve_device);

class LocalLink final : public Link {
 public:
  Reply ask(const Request& request, double patience) override {
    if (!worker_) worker_.emplace(kRole);
    worker_->send(to_message(request));
    Reply reply = await(patience);
    if (reply.spent) worker_.reset();
    return reply;
  }

 private:
  Reply await(double patience) {
    try {
      if (const auto message = worker_->receive(std::chrono::duration<double>(patience))) {
        return to_reply(*message);
      }
      return {.failure = Failure{Outcome::timed_out, fmt::format("no answer within {:.1f} s", patience)},
              .spent = true};
    } catch (const WorkerLost& lost) {
      return {.failure = Failure{Outcome::faulted, lost.what()}, .spent = true};
    }
  }

  std::optional<Worker> worker_;
};

}  // namespace

std::unique_ptr<Link> local_link() { return std::make_unique<LocalLink>(); }

}  // namespace gemmsmith::tuner
