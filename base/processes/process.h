// Running another program.
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace gemmsmith {

/// Arguments or an environment as a new program takes them: the last pointer is null.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

/// An open file, closed with its owner.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// A running program whose output is kept. It is killed with its owner.
class Process {
 public:
  /// The descriptor by which the program knows its `channel`.
  static constexpr int kChannel = 3;

  /// Searches PATH, and throws Error if the program does not start. Given a channel it leads a process group:
  /// the terminal's Ctrl-C then passes it by, and `kill` reaches whatever it started.
  explicit Process(const std::vector<std::string>& command, const Descriptor& channel = Descriptor());
  ~Process() { kill(); }

  /// Whether it succeeded.
  bool wait();
  void kill();
  /// Once it has ended: such as "exited with status 1".
  [[nodiscard]] std::string ending() const;
  /// Once it has ended: whether by a signal that no fault of its own raises, such as the out-of-memory
  /// killer's.
  [[nodiscard]] bool was_killed() const;
  /// Standard output and error so far, or their last `most_bytes`.
  [[nodiscard]] std::string output(off_t most_bytes = 1 << 20) const;

 private:
  Descriptor output_;
  bool leads_group_;
  pid_t id_ = 0;  ///< 0 once it has ended.
  int status_ = 0;
};

}  // namespace gemmsmith
