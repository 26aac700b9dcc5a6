#include "runtime/api/compact_selections.h"

#include <array>
#include <bit>
#include <type_traits>

#include "base/fork.h"
#include "runtime/api/internals.h"
#include "solutiondb/contents.h"

namespace gemmsmith {
namespace {

using Bytes = std::array<char, sizeof(CRequest)>;
static_assert(std::has_unique_object_representations_v<CRequest> && sizeof(CRequest) <= 256);

/// Most bytes of a request are zero, so each of the others is listed after its offset.
std::string pack(const CRequest& request) {
  const auto bytes = std::bit_cast<Bytes>(request);
  std::string packed;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != 0) packed += {static_cast<char>(i), bytes[i]};
  }
  return packed;
}

}  // namespace

Problem CompactSelection::problem() const {
  const std::string_view packed = *packed_request;
  Bytes bytes{};
  for (size_t i = 0; i < packed.size(); i += 2) bytes[static_cast<unsigned char>(packed[i])] = packed[i + 1];
  return canonical(from_c(std::bit_cast<CRequest>(bytes).problem));
}

const CompactSelection* CompactSelections::find(const CRequest& request) const {
  const std::string packed = pack(request);
  const std::shared_lock lock(lookup_mutex());
  const auto found = by_request_.find(packed);
  return found == by_request_.end() ? nullptr : &found->second;
}

const CompactSelection& CompactSelections::add(const CRequest& request, const Selection& selection,
                                               Library& library) {
  const Choice& choice = selection.choice;
  CompactSelection::Shared shared{&library, {choice.solution}};
  if (selection.fallback) shared.solutions.push_back(*selection.fallback);
  std::string identity;
  for (const Solution& solution : shared.solutions) identity += identity_of(solution) + "\n";
  const std::string packed = pack(request);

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

}  // namespace gemmsmith
