// The phases of a search, in order. docs/tuning.md says what each is for.
#pragma once

#include <set>
#include <vector>

#include "tuner/search/campaign.h"
#include "tuner/search/cover.h"

namespace gemmsmith::tuner {

/// Decides which kernels to compile, and teaches the forecaster about them on a spread of the shapes.
void survey(Campaign& campaign, const std::vector<Shape*>& shapes);

/// Guesses the kernel set from forecasts.
void favour_kernels(Campaign& campaign);

/// Searches each shape, and stores a confirmed winner for it.
void find_winners(Campaign& campaign, const std::vector<Shape*>& shapes);

/// Moves the winners to a small set of kernels.
void shrink_kernel_set(Campaign& campaign);

/// Stores predictions for the shapes with no measured winner. With `compile` it picks few kernels from all
/// there are; without, it keeps to those that have won elsewhere, or else have passed a check.
void predict_winners(Campaign& campaign, bool compile);

/// What the winners lose against the per-shape bests.
Loss loss_of_winners(const Campaign& campaign);

/// All the phases.
void search(Campaign& campaign);

}  // namespace gemmsmith::tuner
