#include "problems/logs/formats/model_layers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "base/arithmetic.h"
#include "base/text.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

using Json = nlohmann::json;

class Config {
 public:
  Config(const Json& json, int64_t gpus) : json_(json), gpus_(gpus) {}

  /// Null if it is absent.
  [[nodiscard]] Json operator[](std::string_view key) const { return json_.value(std::string(key), Json()); }

  /// By the first of `keys` that is there.
  [[nodiscard]] int64_t size(std::string_view keys, std::optional<int64_t> otherwise = {}) const {
    constexpr int64_t kLargest = 1 << 24;
    for (const auto key : split(keys, ' ')) {
      if ((*this)[key].is_null()) continue;
      const std::string text = (*this)[key].dump();
      const int64_t size = whole_number(trim(text, "\"")).value_or(-1);
      if (size == otherwise || (size >= 1 && size <= kLargest)) return size;
      throw BadRecord(
          fmt::format("{} is {}, which is not a whole number from 1 to 2^24", key, in_quotes(text)));
    }
    if (otherwise) return *otherwise;
    throw BadRecord(fmt::format("the config has no {}", split(keys, ' ')[0]));
  }

  [[nodiscard]] bool flag(std::string_view key, bool otherwise = false) const {
    return (*this)[key].is_null() ? otherwise : (*this)[key] == true;
  }

  /// One GPU's part of `size`.
  [[nodiscard]] int64_t part(int64_t size, std::string_view what) const {
    if (size % gpus_ == 0) return size / gpus_;
    throw BadRecord(fmt::format("--tp {} does not divide the model's {} {}", gpus_, size, what));
  }

  /// Where there are fewer than GPUs, each GPU has a copy of one.
  [[nodiscard]] int64_t part_of_kv_heads(int64_t heads) const {
    return gpus_ % heads == 0 ? 1 : part(heads, "key-value heads");
  }

  /// Servers pad a vocabulary to a multiple of 64 so that it divides.
  [[nodiscard]] int64_t part_of_vocabulary() const {
    const int64_t words = size("vocab_size");
    return words % gpus_ == 0 ? words / gpus_ : ceil_div(round_up(words, 64), gpus_);
  }

  /// Whether the model predicts tokens. One that embeds or classifies has no such head.
  [[nodiscard]] bool has_output_head() const {
    const std::string classes = (*this)["architectures"].dump();
    return classes == "null" || contains_any(classes, {"LM\"", "HeadModel", "PreTraining", "Generation"});
  }

 private:
  const Json& json_;
  int64_t gpus_;
};

void add_gated_mlp(const Config& config, int64_t width, Linear form, Model& model) {
  const int64_t hidden = config.size("hidden_size"), inner = config.part(width, "inner features");
  for (const auto& [outputs, inputs] : {std::pair{2 * inner, hidden}, {hidden, inner}}) {
    form.outputs = outputs, form.inputs = inputs;
    if (form.count > 0) model.layers.push_back(form);
  }
}

/// Every `decoder_sparse_step`th layer has experts, unless `mlp_only_layers` lists it.
int64_t count_layers_with_experts(const Config& config, int64_t layers) {
  const int64_t step = config.size("decoder_sparse_step", 1);
  std::set<int64_t> dense;
  for (const Json& item : config["mlp_only_layers"]) {
    const int64_t layer = to_integer(item.dump()).value_or(-1);
    if (layer >= 0 && layer < layers && (layer + 1) % step == 0) dense.insert(layer);
  }
  return layers / step - std::ssize(dense);
}

/// Returns how many layers have experts in place of one MLP.
int64_t add_experts(const Config& config, int64_t layers, Model& model) {
  const int64_t experts = config.size("num_local_experts num_experts", 0),
                hidden = config.size("hidden_size");
  const int64_t count = experts == 0 ? 0 : count_layers_with_experts(config, layers);
  if (count == 0) return 0;
  const Linear router{.outputs = experts, .inputs = hidden, .count = count, .may_be_quantized = false};
  model.layers.push_back(router);
  add_gated_mlp(config, config.size("moe_intermediate_size intermediate_size"),
                {.count = count, .experts = experts, .experts_per_token = config.size("num_experts_per_tok")},
                model);
  if (const int64_t shared = config.size("shared_expert_intermediate_size", 0); shared != 0) {
    add_gated_mlp(config, shared, {.count = count}, model);
    model.layers.emplace_back(router).outputs = 1;  // The shared expert's gate.
  }
  return count;
}

/// As vLLM and SGLang run them: Q, K and V are one product, and so are gate and up.
Model llama_like(const Config& config) {
  const int64_t layers = config.size("num_hidden_layers"), hidden = config.size("hidden_size");
  const std::string type = lower(config["model_type"].dump());
  const int64_t heads = config.size("num_attention_heads");
  const int64_t usual_head = contains(type, "gemma") ? 256 : contains(type, "qwen3\"") ? 128 : hidden / heads;
  const int64_t head = config.size("head_dim", std::max<int64_t>(usual_head, 1));
  const int64_t queries = config.part(heads, "attention heads") * head;
  const int64_t keys = config.part_of_kv_heads(config.size("num_key_value_heads", heads)) * head;
  const bool is_qwen2 = contains(type, "qwen2"), bias = !is_qwen2 && config.flag("attention_bias");
  Model model{{{queries + 2 * keys, hidden, layers, bias || config.flag("qkv_bias", is_qwen2)},
               {hidden, queries, layers, bias}}};
  if (const int64_t dense = layers - add_experts(config, layers, model); dense > 0)
    add_gated_mlp(config, config.size("intermediate_size"), {.count = dense, .bias = config.flag("mlp_bias")},
                  model);
  if (config.has_output_head())
    model.layers.push_back({config.part_of_vocabulary(), hidden, 1, false, false});
  return model;
}

/// As Transformers runs it: its Conv1D layers hold their weights untransposed.
Model gpt2(const Config& config) {
  const int64_t layers = config.size("n_layer"), hidden = config.size("n_embd"),
                heads = config.size("n_head");
  const int64_t attention = config.part(heads, "attention heads") * (hidden / heads);
  const int64_t inner = config.part(config.size("n_inner", 4 * hidden), "inner features");
  Model model{{{3 * attention, hidden, layers, true},
               {hidden, attention, layers, true},
               {inner, hidden, layers, true},
               {hidden, inner, layers, true}}};
  for (Linear& layer : model.layers) layer.weights = Trans::none;
  if (config.has_output_head())
    model.layers.push_back({config.part_of_vocabulary(), hidden, 1, false, false});
  return model;
}

/// As Transformers runs them: Q, K and V are three products.
Model encoder(const Config& config) {
  const int64_t layers = config.size("num_hidden_layers n_layers"), hidden = config.size("hidden_size dim");
  const int64_t heads = config.size("num_attention_heads n_heads");
  const int64_t attention = config.part(heads, "attention heads") * (hidden / heads);
  const int64_t inner = config.part(config.size("intermediate_size hidden_dim"), "inner features");
  return {{{attention, hidden, 3 * layers, config.flag("qkv_bias", true)},
           {hidden, attention, layers, true},
           {inner, hidden, layers, true},
           {hidden, inner, layers, true}}};
}

Model bert(const Config& config) {
  Model model = encoder(config);
  if (config["architectures"].is_null() || !config.has_output_head()) return model;
  const int64_t hidden = config.size("hidden_size dim");
  model.layers.push_back({hidden, hidden, 1, true, false});
  model.layers.push_back({config.part_of_vocabulary(), hidden, 1, true, false});
  return model;
}

Model vit(const Config& config) {
  Model model = encoder(config);
  // An image is its patches and a class token.
  if (config["image_size"].is_array() || config["patch_size"].is_array()) return model;
  const int64_t across = config.size("image_size", 224) / config.size("patch_size", 16);
  model.usual_tokens = std::to_string(across * across + 1);
  return model;
}

constexpr std::array<std::pair<std::string_view, Model (*)(const Config&)>, 4> kFamilies = {{
    {"llama mistral ministral mixtral qwen2 qwen2_moe qwen3 qwen3_moe gemma gemma2 gemma3_text phi3 olmo "
     "olmo2 olmoe granite granitemoe smollm3",
     llama_like},
    {"gpt2", gpt2},
    {"bert roberta xlm-roberta distilbert", bert},
    {"vit", vit},
}};

}  // namespace

Model model_of(const Json& json, int64_t gpus) {
  const Config config(json, gpus);
  const Json type = config["model_type"];
  std::vector<std::string> known;
  for (const auto& [types, model] : kFamilies) {
    if (type.is_string() && is_among(lower(trim(type.get<std::string>())), types)) return model(config);
    for (const auto name : split(types, ' ')) known.emplace_back(name);
  }
  throw BadRecord(fmt::format(
      "the architecture {} (model_type {}) is unknown; record a log of the model instead. Known types: {}",
      in_quotes(trim(config["architectures"].dump(), "[]\"")), in_quotes(trim(type.dump(), "\"")),
      join(known, ", ")));
}

}  // namespace gemmsmith::logs
