// The phases of a search, in order. docs/tuning.md says what each is for.
#pragma once

#include <set>
#include <vector>

#include "tuner/search/cover.h"
#include "tuner/search/search.h"

namespace gemmsmith::tuner {

/// Decides which kernels to compile, and times them on a sample of the shapes, for the forecaster to learn
/// from.
void survey(Search& search, const std::vector<Shape*>& shapes);

/// Guesses the kernel set from forecasts.
void guess_kernel_set(Search& search);

/// Times the vendor's own algorithms: on every shape of a short list, and on a long one where they promise
/// most.
void pick_algorithms(Search& search);

/// Moves the winners to a small set of kernels.
void shrink_kernel_set(Search& search);

/// For each winner that needs workspace, checks, times and stores the likeliest candidate that needs none.
void keep_runners_up(Search& search);

/// Stores predictions for the shapes with no measured winner. With `compile` it picks few kernels from all
/// there are; without, it keeps to those that have won elsewhere, or else have passed a check.
void predict_winners(Search& search, bool compile);

/// The main kernels of the winners that are up to date.
std::set<int> winning_kernels(const Search& search);

/// What the winners lose against the per-shape bests.
Loss loss_of_winners(Search& search);

/// All the phases: the survey, then the search of each shape, the vendor's algorithms, the kernel set,
/// runners-up, and predictions for what is left.
void run_search(Search& search);

}  // namespace gemmsmith::tuner
