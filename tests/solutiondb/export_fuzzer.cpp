// Any bytes are either refused with an InputError, or give contents whose export reads back to the same text.
#include <cstdlib>
#include <string>

#include "base/error.h"
#include "solutiondb/text/text_form.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace gemmsmith;
  Contents contents;
  try {
    contents = text::parse_text({data, size}, "fuzz");
  } catch (const InputError&) {
    return 0;
  }
  const std::string exported = text::export_text(contents);
  if (text::export_text(text::parse_text(exported, "export")) != exported) std::abort();
  return 0;
}
