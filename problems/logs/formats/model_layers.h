// The linear layers that a Hugging Face config describes.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "problems/operations.h"

namespace gemmsmith::logs {

/// One GPU's part of a linear layer: its weights are `outputs` x `inputs`.
struct Linear {
  int64_t outputs, inputs;
  int64_t count;  ///< How many of them the model has.
  bool bias = false;
  bool may_be_quantized = true;  ///< Output heads and routers never are.
  int64_t experts = 0, experts_per_token = 1;
  Trans weights = Trans::transpose;
};

struct Model {
  std::vector<Linear> layers;
  std::string usual_tokens = "1..4096";
};

/// Throws BadRecord for an unknown architecture, a bad size, or sizes that `gpus` cannot share.
Model model_of(const nlohmann::json& config, int64_t gpus);

}  // namespace gemmsmith::logs
