// A request is {platform, temporary folder, source, options...}, and its reply is {code, log}.
#include "codegen/compilers/compile_workers.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/files.h"

namespace gemmsmith {
namespace {

void serve(const Channel& parent) {
  std::unique_ptr<Toolchain> toolchain;
  while (const auto request = parent.receive()) {
    setenv("TMPDIR", request->at(1).c_str(), 1);
    if (!toolchain) toolchain = open_toolchain(from_name<Platform>(request->at(0)).value());
    const Compiled compiled = toolchain->compile(request->at(2), {request->begin() + 3, request->end()});
    parent.send({compiled.code, compiled.log});
  }
}

const WorkerRole kCompile("compile", serve);

}  // namespace

Compiled CompileWorkers::compile(const std::string& source, const std::vector<std::string>& options) {
  const TemporaryFolder folder;  // Ours, since a compiler that crashes does not clean up.
  Message request{std::string(name_of(platform_)), folder.path(), source};
  request.insert(request.end(), options.begin(), options.end());

  try {
    return ask(request);
  } catch (const WorkerKilled&) {
    return ask(request);
  }
}

Compiled CompileWorkers::ask(const Message& request) {
  const auto worker = borrow();
  try {
    worker->send(request);
    const auto reply = worker->receive(deadline_);
    if (!reply) throw Error(fmt::format("the compiler was stopped after {:g} s", deadline_.count()));
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), busy_, worker);
    return {.code = reply->at(0), .log = reply->at(1)};
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);
    busy_.erase(worker);
    idle_.clear();  // Whatever ended this one may have ended them too.
    throw;
  }
}

void CompileWorkers::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  for (const auto& worker : busy_) worker.abandon();
}

CompileWorkers::Workers::iterator CompileWorkers::borrow() {
  const std::lock_guard lock(mutex_);
  if (stopped_) throw Error("compiling was stopped");
  if (idle_.empty()) idle_.emplace_front(kCompile);
  busy_.splice(busy_.begin(), idle_, idle_.begin());
  return busy_.begin();
}

}  // namespace gemmsmith
