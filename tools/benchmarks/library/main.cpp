#include <fmt/core.h>

#include <algorithm>

#include "base/processes/worker.h"
#include "tools/benchmarks/library/benchmarks.h"

using namespace gemmsmith;

double gemmsmith::quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(
      std::min(values.size() - 1, static_cast<size_t>(share * static_cast<double>(values.size()))));
}

int main(int count, char** arguments) try {
  gemmsmith::serve_if_worker(count, arguments);
  const std::vector<std::string> words(arguments + 1, arguments + count);
  const auto math = from_name<Math>(words.size() == 3 ? words[2] : "ieee");
  if (words.size() == 2 && words[0] == "overhead") {
    measure_overhead(words[1]);
  } else if (words.size() == 2 && words[0] == "forwarding") {
    measure_forwarding(words[1]);
  } else if ((words.size() == 2 || words.size() == 3) && words[0] == "holdout" && math) {
    measure_holdout(words[1], *math);
  } else {
    fmt::print(stderr, "usage: {0} holdout DATABASE [ieee|split]\n       {0} overhead|forwarding DATABASE\n",
               arguments[0]);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
