#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "tests/solutiondb/samples.h"

namespace gemmsmith::test {
namespace {

/// How many shapes a child process has committed, visible to its parent.
class Progress {
 public:
  Progress()
      : memory_(mmap(nullptr, sizeof(Count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { munmap(memory_, sizeof(Count)); }

  using Count = std::atomic<int64_t>;
  [[nodiscard]] Count& count() const { return *static_cast<Count*>(memory_); }

 private:
  void* memory_;
};

/// What a tuner commits for one shape. A kernel of its own makes the commit span many pages.
void commit_shape(Store& store, int64_t m, size_t code_bytes = 9000) {
  const Solution solution{"direct.1",
                          {{Role::gemm, sample_kernel("k" + std::to_string(m), Role::gemm, code_bytes)}}};
  store.transaction([&] {
    store.put_measurements(sample_device(), {{sample_problem(m), solution, Outcome::timed, 1}});
    store.put_winner(sample_device(), sample_winner(m, solution));
  });
}

/// Checks that the file holds whole shapes 1 to some count, and returns the count.
int64_t intact_shapes(const std::string& path) {
  const Store store = Store::open_for_reading(path);
  store.check();
  const std::vector<Winner> winners = store.catalog(sample_device()).winners;
  CHECK(store.measurements(sample_device()).size() == winners.size());
  CHECK((winners.empty() || winners.back().problem.m == std::ssize(winners)));
  return std::ssize(winners);
}

[[noreturn]] void commit_for_ever(const std::string& path, Progress::Count& committed,
                                  bool then_huge = false) {
  Store store = Store::open_for_writing(path);
  for (;;) {
    commit_shape(store, committed + 1, then_huge && committed > 0 ? 6'000'000 : 9000);
    ++committed;
  }
}

/// While it lives, SQLite's writes and flushes are spelled into `events`: "j" and "J" for a journal's, "d"
/// and "D" for a database's, with repeats left out.
class DiskWatcher {
 public:
  DiskWatcher() : watching_(*real_) {
    watching_.zName = "watching";
    watching_.xOpen = open;
    sqlite3_vfs_register(&watching_, 1);
  }
  DiskWatcher(const DiskWatcher&) = delete;
  DiskWatcher& operator=(const DiskWatcher&) = delete;
  ~DiskWatcher() {
    sqlite3_vfs_unregister(&watching_);
    sqlite3_vfs_register(real_, 1);
  }

  static inline std::string events;

 private:
  template <char kWrite, char kFlush>
  static void watch(sqlite3_file* file) {
    static const sqlite3_io_methods* const real = file->pMethods;
    static sqlite3_io_methods methods = *real;
    methods.xWrite = [](sqlite3_file* self, const void* bytes, int count, sqlite3_int64 offset) {
      if (!events.ends_with(kWrite)) events += kWrite;
      return real->xWrite(self, bytes, count, offset);
    };
    methods.xSync = [](sqlite3_file* self, int flags) {
      events += kFlush;
      return real->xSync(self, flags);
    };
    file->pMethods = &methods;
  }

  static int open(sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* granted) {
    const int status = real_->xOpen(real_, name, file, flags, granted);
    if (status == SQLITE_OK && (flags & SQLITE_OPEN_MAIN_DB) != 0) watch<'d', 'D'>(file);
    if (status == SQLITE_OK && (flags & SQLITE_OPEN_MAIN_JOURNAL) != 0) watch<'j', 'J'>(file);
    return status;
  }

  static inline sqlite3_vfs* const real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs watching_;
};

}  // namespace

TEST_CASE("against a power cut, a commit flushes its journal before it writes the file, and then the file") {
  const ScratchFolder folder;
  const DiskWatcher watcher;
  Store store = Store::open_for_writing(folder / "a.db");
  DiskWatcher::events.clear();
  commit_shape(store, 1);
  CHECK(DiskWatcher::events.starts_with('j'));
  CHECK(DiskWatcher::events.substr(DiskWatcher::events.find('d') - 1) == "JdD");
}

TEST_CASE("a writer says so when its file is deleted") {
  const ScratchFolder folder;
  Store store = Store::open_for_writing(sample_database(folder / "a.db"));
  std::filesystem::remove(store.path());
  CHECK_THROWS_WITH(commit_shape(store, 5), holds("was deleted or replaced"));
}

TEST_CASE("50 kills at random moments lose no committed winner") {
  const ScratchFolder folder;
  const std::string path = folder / "a.db";
  const Progress progress;
  Store::open_for_writing(path);
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < 50; ++round) {
    const int64_t before = progress.count();
    const pid_t child = in_child([&]() -> bool { commit_for_ever(path, progress.count()); });
    for (int waits = 0; progress.count() == before && waits < 100'000; ++waits)
      std::this_thread::sleep_for(std::chrono::microseconds(300));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 1000));
    kill(child, SIGKILL);
    REQUIRE_FALSE(succeeded(child));
    REQUIRE(progress.count() > before);
    REQUIRE(intact_shapes(path) >= progress.count());
  }
  {
    Store store = Store::open_for_writing(path);
    commit_shape(store, intact_shapes(path) + 1);
  }
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

TEST_CASE("a reader undoes a commit that a kill cut short") {
  const ScratchFolder folder;
  const std::string path = sample_database(folder / "a.db");
  const std::string before = bytes_of(path);
  const pid_t child = in_child([&] {
    Store store = Store::open_for_writing(path);
    store.transaction([&] {
      // More than SQLite's cache holds, so pages reach the file before the commit.
      store.put_kernel(*sample_kernel("huge", Role::gemm, 6'000'000));
      kill(getpid(), SIGKILL);
    });
    return true;
  });
  REQUIRE_FALSE(succeeded(child));
  REQUIRE(bytes_of(path).size() > before.size());
  CHECK(Store::open_for_reading(path).catalogs().at(0).winners.size() == 2);
  CHECK((bytes_of(path) == before));
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

TEST_CASE("several writers create and fill one file at once, beside a reader") {
  constexpr int64_t kWriters = 4;
  constexpr int64_t kShapes = 120;
  const ScratchFolder folder;
  const std::string path = folder / "a.db";
  std::vector<pid_t> children;
  for (int64_t writer = 1; writer <= kWriters; ++writer) {
    children.push_back(in_child([&] {
      Store store = Store::open_for_writing(path);
      for (int64_t m = writer; m <= kShapes; m += kWriters) {
        commit_shape(store, m);
        if (Store::open_for_reading(path).catalogs().empty()) return false;
      }
      return true;
    }));
  }
  for (const pid_t child : children) CHECK(succeeded(child));
  CHECK(intact_shapes(path) == kShapes);
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
}

TEST_CASE("running out of space keeps every committed winner") {
  const rlim_t limit = GENERATE(150'000, 333'333);
  const bool outgrows_cache = GENERATE(false, true);  // Then a write fails before the commit has begun.
  const ScratchFolder folder;
  const std::string path = folder / "a.db";
  const Progress progress;
  const pid_t child = in_child([&] {
    // Writes beyond this limit fail as they do on a full disk, and it needs no privileges.
    const rlimit size{limit, limit};
    if (std::signal(SIGXFSZ, SIG_IGN) == SIG_ERR || setrlimit(RLIMIT_FSIZE, &size) != 0) return false;
    try {
      commit_for_ever(path, progress.count(), outgrows_cache);
    } catch (const Error& error) {
      return std::string(error.what()).find("what was saved before is intact") != std::string::npos;
    }
  });
  CHECK(succeeded(child));
  CHECK(progress.count() > 0);
  CHECK(files_in(folder.path()) == std::set<std::string>{"a.db"});
  CHECK(intact_shapes(path) == progress.count());
}

}  // namespace gemmsmith::test
