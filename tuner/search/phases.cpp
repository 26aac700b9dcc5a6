#include "tuner/search/phases.h"

namespace gemmsmith::tuner {

void search(Campaign& campaign) {
  std::vector<Shape*> pending;
  for (Shape& shape : campaign.shapes) {
    if (!shape.choices.empty() && (campaign.goals.exhaustive || !shape.settled())) pending.push_back(&shape);
  }
  if (!pending.empty() && !campaign.goals.exhaustive) {
    survey(campaign, pending);
    favour_kernels(campaign);
  }
  find_winners(campaign, pending);
  shrink_kernel_set(campaign);
  predict_winners(campaign, false);
}

}  // namespace gemmsmith::tuner
