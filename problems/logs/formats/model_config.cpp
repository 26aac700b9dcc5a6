// A Hugging Face config.json: one forward step of its linear layers for each count of tokens.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/formats/json.h"
#include "problems/logs/formats/model_layers.h"
#include "problems/logs/range.h"

namespace gemmsmith::logs {
namespace {

using Json = nlohmann::json;

constexpr Conventions kConventions{.name = kModelFormat, .plain_by_rule = true};

/// The weights are A, and the activations B.
struct Quantization {
  std::string_view type = "fp8";  ///< Of no fixed format: a server on a gfx942 converts to that GPU's own.
  Scale weights = Scale::tensor, activations = Scale::tensor;
};

/// By a path such as "/weights/type". Empty if there is nothing there.
std::string text_at(const Json& json, const char* path) {
  const Json::json_pointer pointer(path);
  return json.contains(pointer) ? text_of(json.at(pointer)) : "";
}

std::optional<Quantization> in_blocks(const std::string& size) {
  if (size != "[128,128]") return std::nullopt;
  return Quantization{.weights = Scale::block128, .activations = Scale::vector128};
}

std::optional<Quantization> compressed_tensors(const Json& settings) {
  const Json groups = settings.value("config_groups", Json());
  if (!groups.is_object() || groups.size() != 1) return std::nullopt;
  const Json& group = groups.front();
  if (text_at(group, "/weights/num_bits") != "8" || text_at(group, "/input_activations/num_bits") != "8")
    return std::nullopt;
  const std::string weights = text_at(group, "/weights/strategy"),
                    activations = text_at(group, "/input_activations/strategy");
  if (weights == "block") return in_blocks(text_at(group, "/weights/block_structure"));
  if (!is_among(weights, "tensor channel") || !is_among(activations, "tensor token")) return std::nullopt;
  return Quantization{text_at(group, "/weights/type") == "int" ? "i8" : "fp8",
                      weights == "tensor" ? Scale::tensor : Scale::vector,
                      activations == "tensor" ? Scale::tensor : Scale::vector};
}

Quantization quantization_of(const Json& settings) {
  const std::string method = text_at(settings, "/quant_method"),
                    blocks = text_at(settings, "/weight_block_size");
  if (contains(text_at(settings, "/sparsity_config/sparsity_structure"), ":"))
    throw BadRecord("the model's weights are sparse, and gemmsmith multiplies only dense ones");
  std::optional<Quantization> known;
  if (method == "fp8") known = blocks.empty() ? Quantization{} : in_blocks(blocks);
  if (method == "fbgemm_fp8") known = Quantization{.weights = Scale::vector, .activations = Scale::vector};
  if (method == "modelopt" && text_at(settings, "/quant_algo") == "FP8") known = Quantization{};
  if (method == "compressed-tensors") known = compressed_tensors(settings);
  if (known) return *known;
  throw BadRecord(
      fmt::format("this form of {} quantization is unknown; gemmsmith reads those with 8-bit weights and "
                  "activations, scaled by tensor, by row or in blocks of 128",
                  in_quotes(method)));
}

/// Whether the settings leave out any layers but the head and the routers.
bool spares_some_layers(const Json& settings) {
  const auto is_spared_anyway = [](const Json& module) {
    const std::string dumped = module.dump();
    const std::string_view name = trim(dumped, "\"$");
    return name.ends_with("gate") || contains_any(name, {"lm_head", "norm", "embed"});
  };
  for (const char* key : {"ignore", "ignored_layers", "modules_to_not_convert"}) {
    if (settings.contains(key) && !std::ranges::all_of(settings[key], is_spared_anyway)) return true;
  }
  const Json groups = settings.value("config_groups", Json::object());
  return std::ranges::any_of(groups, [](const Json& group) {
    const std::string targets = text_at(group, "/targets");
    return !targets.empty() && !contains(targets, "\"Linear\"");
  });
}

Record record_of(const Linear& layer, const Record& common, const std::optional<Quantization>& quantization,
                 const std::string& server_type) {
  Record record = common;
  record.set(Field::trans_a, name_of(layer.weights));
  record.set(Field::m, std::to_string(layer.outputs));
  record.set(Field::k, std::to_string(layer.inputs));
  record.set(Field::groups, std::to_string(layer.experts));
  record.set(Field::bias, layer.bias ? "true" : "false");
  record.set(Field::calls, std::to_string(layer.count));
  if (!quantization || !layer.may_be_quantized) return record;
  record.set(Field::a_type, quantization->type);
  record.guess(Field::d_type, server_type.empty() ? common.guesses[0].second : server_type);
  record.set(Field::scale_a, name_of(quantization->weights));
  record.set(Field::scale_b, name_of(quantization->activations));
  return record;
}

void read(Lines& lines, Collector& collector) {
  Json config = read_json(lines, collector).root;
  const Options& options = collector.options();
  Record common(kConventions);
  if (config.contains("text_config") && config["text_config"].contains("model_type")) {
    config.merge_patch(Json(config["text_config"]));
    common.remarks.assumed("only the language model counts, as text_config describes it");
  }
  const Model model = model_of(config, options.tensor_parallel);
  common.set(Field::function, "gemm");
  common.set(Field::trans_b, "N");
  common.remarks.assumed(
      "only the linear layers that see every token count; attention has kernels of its own");
  if (options.tokens.empty()) common.remarks.assumed("--tokens " + model.usual_tokens);
  // This is the type of the checkpoint, and a server may be told to use another.
  const std::string type = text_at(config, config.contains("dtype") ? "/dtype" : "/torch_dtype");
  common.guess(Field::type, type.empty() ? "f32" : type);
  std::optional<Quantization> quantization;
  const Json settings = config.value("quantization_config", config.value("compression_config", Json()));
  if (!settings.is_null()) {
    quantization = quantization_of(settings);
    if (spares_some_layers(settings))
      common.remarks.changed("layers that the config leaves unquantized taken as quantized");
  }
  const std::vector<int64_t> counts =
      options.tokens.empty() ? expand_tokens({model.usual_tokens}) : options.tokens;
  collector.expect_cases(static_cast<double>(counts.size() * model.layers.size()), 0);
  for (const Linear& layer : model.layers) {
    Record record = record_of(layer, common, quantization, collector.assumed().text(Field::type));
    for (const int64_t tokens : counts) {
      record.set(Field::n, std::to_string(tokens * layer.experts_per_token));
      collector.add(Record(record), 0);
    }
  }
}

bool recognises(std::string_view head) {
  const bool is_one_object = trim(head).starts_with('{') && !contains(head, "}\n{");
  return is_one_object && (contains(head, "\"model_type\"") || contains(head, "\"architectures\""));
}

}  // namespace

const DocumentFormat kModelConfig = {recognises, read};

}  // namespace gemmsmith::logs
