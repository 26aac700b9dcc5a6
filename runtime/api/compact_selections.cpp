#include "runtime/api/compact_selections.h"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "base/fork.h"
#include "runtime/api/internals.h"
#include "solutiondb/contents.h"

namespace gemmsmith {
namespace {

using Bytes = std::array<char, sizeof(CRequest)>;
using PackedBytes = std::array<char, 2 * sizeof(CRequest)>;
static_assert(std::has_unique_object_representations_v<CRequest> && sizeof(CRequest) <= 256);

/// Most bytes of a request are zero, so each of the others is listed after its offset.
std::string_view pack(const CRequest& request, PackedBytes& buffer) {
  const auto bytes = std::bit_cast<Bytes>(request);
  size_t size = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == 0) continue;
    buffer[size++] = static_cast<char>(i);
    buffer[size++] = bytes[i];
  }
  return {buffer.data(), size};
}

CRequest unpack(std::string_view packed) {
  Bytes bytes{};
  for (size_t i = 0; i < packed.size(); i += 2) bytes[static_cast<unsigned char>(packed[i])] = packed[i + 1];
  return std::bit_cast<CRequest>(bytes);
}

}  // namespace

const CompactSelection* CompactSelections::find(const CRequest& request) const {
  PackedBytes buffer;
  const std::string_view packed = pack(request, buffer);
  const std::shared_lock lock(lookup_mutex());
  const auto found = by_request_.find(packed);
  return found == by_request_.end() ? nullptr : &found->second;
}

const CompactSelection& CompactSelections::add(const CRequest& request, const Selection& selection) {
  const Choice& choice = selection.choice;
  CompactSelection::Shared shared{this, {choice.solution}};
  if (selection.fallback) shared.solutions.push_back(*selection.fallback);
  std::string identity;
  for (const Solution& solution : shared.solutions) identity += identity_of(solution) + "\n";
  PackedBytes buffer;
  const std::string_view packed = pack(request, buffer);

  const std::unique_lock lock(lookup_mutex());
  auto* key = static_cast<char*>(memory_.allocate(packed.size(), 1));
  const auto [entry, added] = by_request_.try_emplace(
      {key, packed.copy(key, packed.size())},
      CompactSelection{{.is_compact = true},
                       choice.match,
                       &shared_.try_emplace(identity, std::move(shared)).first->second,
                       nullptr,
                       choice.workspace_bytes,
                       choice.time_us,
                       choice.speedup.value_or(0)});
  if (added) entry->second.packed_request = &entry->first;
  return entry->second;
}

std::shared_ptr<const CompactSelections::Ready> CompactSelections::ready(const CompactSelection& selection) {
  {
    const std::shared_lock lock(lookup_mutex());
    if (const auto found = ready_.find(&selection); found != ready_.end()) {
      found->second->last_use = ++uses_;
      return found->second;
    }
  }
  const auto made = std::make_shared<Ready>();
  made->problem = canonical(from_c(unpack(*selection.packed_request).problem));
  for (const Solution& solution : selection.shared->solutions)
    made->launchers.push_back(library.launcher_for(made->problem, solution));
  made->last_use = ++uses_;

  const std::unique_lock lock(lookup_mutex());
  ready_[&selection] = made;
  const auto last_use = [](const auto& entry) { return entry.second->last_use.load(); };
  if (ready_.size() > kMostReady) ready_.erase(std::ranges::min_element(ready_, {}, last_use));
  return made;
}

}  // namespace gemmsmith
