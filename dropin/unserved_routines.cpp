#include "dropin/unserved_routines.h"

#include "dropin/entry_point.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

template <class... Parameters>
[[gnu::noinline]] int count_and_forward(const Dialect& vendor, const char* name, void* own,
                                        Parameters... arguments) {
  if (own == nullptr) return report_missing(vendor, name);
  return serve_or_forward(
      vendor, name, [&](Intercepted& out) { out.refuse("gemmsmith has no kernels for {}", name); },
      [&] { return reinterpret_cast<int (*)(Parameters...)>(own)(arguments...); });
}

}  // namespace

#define GEMMSMITH_DEFINE(vendor, name, form)                                 \
  GEMMSMITH_ENTRY_POINT(name, form) {                                        \
    return count_and_forward(vendor, #name, own, GEMMSMITH_ARGUMENTS(form)); \
  }
GEMMSMITH_DEFINE_BOTH_WIDTHS(GEMMSMITH_UNSERVED_ROUTINES)
GEMMSMITH_UNSERVED_WITHOUT_64(GEMMSMITH_DEFINE)

void* bind_unserved_routine(std::string_view wanted, void* own) {
  GEMMSMITH_UNSERVED_ROUTINES(GEMMSMITH_BIND_BOTH_WIDTHS)
  GEMMSMITH_UNSERVED_WITHOUT_64(GEMMSMITH_BIND_ROUTINE)
  return nullptr;
}

}  // namespace gemmsmith::preload
