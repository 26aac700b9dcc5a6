#include "tests/cdna/snippet.h"

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace gemmsmith::cdna {

std::vector<uint32_t> Snippet::run(Profile* profile) const {
  Listing listing{.arch = arch,
                  .metadata = {.arguments = {{0, sizeof(void*)}}},
                  .descriptor = {{"user_sgpr_kernarg_segment_ptr", 1}, {"private_segment_fixed_size", 16}}};
  const std::string text =
      "s_load_dwordx2 s[0:1], s[0:1], 0x0; v_lshlrev_b32_e32 v1, 2, v0; s_waitcnt lgkmcnt(0);" + code +
      "; s_endpgm";
  for (const std::string_view line : split(text, ';')) {
    if (!line.empty()) listing.lines.push_back({4 * listing.lines.size(), std::string(line)});
  }
  emulator::Memory device;
  const std::shared_ptr<uint32_t> words(static_cast<uint32_t*>(device.allocate(4 * memory.size())),
                                        [&](uint32_t* first) { device.release(first); });
  std::ranges::copy(memory, words.get());
  const uint32_t* const address = words.get();
  const void* const arguments[] = {static_cast<const void*>(&address)};
  Program(listing).run({.threads = waves * kLanes, .shared_bytes = kLdsBytes}, arguments, device, profile);
  return {words.get(), words.get() + memory.size()};
}

}  // namespace gemmsmith::cdna
