#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "problems/logs/range.h"
#include "tests/problems/readings.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

using Lines = std::vector<std::string>;

/// The sample with `changes` merged in.
std::string config(const std::string& name, const char* changes = "{}") {
  auto json = nlohmann::json::parse(sample(name));
  json.merge_patch(nlohmann::json::parse(changes));
  return json.dump(2);
}

/// Sorted, and without "gemm ".
Lines layers(const std::string& config, const logs::Options& options = {.tokens = {7}}) {
  Lines lines;
  for (const WorkloadEntry& entry : logs::read_text("model.json", config, options).workload.entries)
    lines.push_back(fmt::format("{} x{}", describe(entry.problem).substr(5), entry.calls));
  std::ranges::sort(lines);
  return lines;
}

std::string all_layers(const std::string& config) { return join(layers(config), "; "); }

TEST_CASE("a decoder has fused QKV and gate-up products, and a head that sees every token") {
  CHECK(layers(config("llama.json")) == Lines{"bf16 TN 1001x7x256 x1", "bf16 TN 1792x7x256 x4",
                                              "bf16 TN 256x7x256 x4", "bf16 TN 256x7x896 x4",
                                              "bf16 TN 384x7x256 x4"});
  CHECK_THAT(all_layers(config("llama.json", R"({"model_type": "qwen2"})")),
             holds("384x7x256 +bias") && holds("256x7x256 x4"));
  CHECK_THAT(all_layers(config("llama.json", R"({"attention_bias": true, "head_dim": 64})")),
             holds("768x7x256 +bias") && holds("256x7x512 +bias"));
  CHECK_THAT(all_layers(config("llama.json", R"({"num_key_value_heads": null})")), holds("768x7x256 x4"));
  CHECK_THAT(all_layers(config("llama.json", R"({"architectures": ["LlamaModel"]})")), !holds("1001"));
  CHECK(layers(config("llama.json"), {.assume = {"type=f16"}, .tokens = {7}})[0] == "f16 TN 1001x7x256 x1");
}

TEST_CASE("tensor parallelism splits heads and inner features, and copies key-value heads that are too few") {
  CHECK(layers(config("llama.json"), {.tokens = {7}, .tensor_parallel = 4}) ==
        Lines{"bf16 TN 128x7x256 x4", "bf16 TN 256x7x224 x4", "bf16 TN 256x7x256 x1", "bf16 TN 256x7x64 x4",
              "bf16 TN 448x7x256 x4"});
  CHECK_THROWS_WITH(layers(config("llama.json"), {.tensor_parallel = 3}),
                    holds("--tp 3 does not divide the model's 8 attention heads"));
}

TEST_CASE("experts are grouped products, and routers and the head stay unquantized") {
  const auto fp8 = [](const std::string& shape, const std::string& rest) {
    return "f8e4m3>f16 TN " + shape + " scales block128,vector128 " + rest;
  };
  CHECK(layers(config("experts-fp8.json")) ==
        Lines{"f16 TN 1024x7x256 x1", "f16 TN 16x7x256 x3", "f16 TN 1x7x256 x3", fp8("1024x7x256", "x3"),
              fp8("1792x7x256", "x1"), fp8("256x28x128 groups 16", "x3"), fp8("256x28x256 groups 16", "x3"),
              fp8("256x7x512", "x7"), fp8("256x7x896", "x1"), fp8("768x7x256", "+bias x4")});
  CHECK_THAT(
      all_layers(config("llama.json",
                        R"({"model_type": "mixtral", "num_local_experts": 8, "num_experts_per_tok": 2})")),
      holds("1792x14x256 groups 8 x4") && holds("256x14x896 groups 8 x4") && !holds("1792x7"));
}

TEST_CASE("each form of quantization has its scales, or is refused by name") {
  const auto quantized = [](const std::string& settings) {
    return all_layers(config("llama.json", ("{\"quantization_config\": " + settings + "}").c_str()));
  };
  CHECK_THAT(quantized(R"({"quant_method": "fp8"})"), holds("f8e4m3>bf16 TN 384x7x256 scales tensor,tensor"));
  CHECK_THAT(quantized(R"({"quant_method": "fbgemm_fp8"})"), holds("384x7x256 scales vector,vector"));
  const std::string weights =
      R"({"quant_method": "compressed-tensors", "config_groups": {"all": {"weights": {"num_bits": 8, "type": "int", "strategy": "channel"})";
  CHECK_THAT(quantized(weights + R"(, "input_activations": {"num_bits": 8, "strategy": "tensor"}}}})"),
             holds("i8>bf16 TN 384x7x256 scales vector,tensor"));
  CHECK_THROWS_WITH(quantized(weights + "}}}"), holds("\"compressed-tensors\" quantization is unknown"));
  CHECK_THROWS_WITH(quantized(R"({"quant_method": "awq"})"), holds("\"awq\" quantization is unknown"));
}

TEST_CASE("a quantized model follows the GPU's FP8 and the server's type, and says what it leaves out") {
  const std::string fp8 = config("llama.json", R"({"compression_config": {"quant_method": "fp8"}})");
  CHECK_THAT(join(layers(fp8, {.assume = {"arch=gfx942,type=f16"}, .tokens = {7}}), "; "),
             holds("f8e4m3fnuz>f16 TN 384x7x256") && !holds("bf16"));
  const auto ignoring = [](const std::string& names) {
    return notes(
        config("llama.json",
               (R"({"quantization_config": {"quant_method": "fp8", "ignore": )" + names + "}}").c_str()));
  };
  CHECK_THAT(ignoring(R"(["lm_head", "re:.*mlp.gate$"])"), !holds("unquantized"));
  CHECK_THAT(ignoring(R"(["lm_head", "model.layers.3"])"), holds("unquantized"));
  CHECK_THROWS_WITH(
      layers(config(
          "llama.json",
          R"({"quantization_config": {"quant_method": "fp8", "sparsity_config": {"sparsity_structure": "2:4"}}})")),
      holds("sparse"));
}

TEST_CASE("a config may nest its language model, and leave out its family's size of a head") {
  const std::string nested = R"({"model_type": "llava", "text_config": )" + config("llama.json") + "}";
  CHECK(layers(nested) == layers(config("llama.json")));
  CHECK_THAT(notes(nested), holds("only the language model"));
  CHECK_THAT(all_layers(config("llama.json", R"({"model_type": "gemma2"})")), holds("256x7x2048 x4"));
  CHECK_THAT(all_layers(config("llama.json", R"({"model_type": "qwen3"})")), holds("256x7x1024 x4"));
}

TEST_CASE("GPT-2, BERT and ViT have the products that Transformers makes") {
  CHECK(
      layers(
          R"({"model_type": "gpt2", "n_embd": 64, "n_head": 4, "n_layer": 2, "n_inner": null, "vocab_size": 99})") ==
      Lines{"f32 NN 192x7x64 +bias x2", "f32 NN 256x7x64 +bias x2", "f32 NN 64x7x256 +bias x2",
            "f32 NN 64x7x64 +bias x2", "f32 TN 99x7x64 x1"});
  const std::string sizes =
      R"("hidden_size": 64, "num_attention_heads": 4, "num_hidden_layers": 2, "intermediate_size": 96)";
  CHECK(layers(R"({"model_type": "bert", "architectures": ["BertForMaskedLM"], "vocab_size": 99, )" + sizes +
               "}") == Lines{"f32 TN 64x7x64 +bias x9", "f32 TN 64x7x96 +bias x2", "f32 TN 96x7x64 +bias x2",
                             "f32 TN 99x7x64 +bias x1"});
  CHECK(layers(R"({"model_type": "vit", "image_size": 32, "patch_size": 8, )" + sizes + "}", {}) ==
        Lines{"f32 TN 64x17x64 +bias x8", "f32 TN 64x17x96 +bias x2", "f32 TN 96x17x64 +bias x2"});
}

TEST_CASE("a config that cannot be read says why") {
  CHECK_THROWS_WITH(
      layers(R"({"architectures": ["MambaForCausalLM"], "model_type": "mamba"})"),
      holds("model.json: the architecture \"MambaForCausalLM\" (model_type \"mamba\") is unknown"));
  CHECK_THROWS_WITH(layers(config("llama.json", R"({"hidden_size": null})")),
                    holds("the config has no hidden_size"));
  CHECK_THROWS_WITH(layers(config("llama.json", R"({"num_attention_heads": 0})")),
                    holds("num_attention_heads is \"0\""));
  CHECK_THROWS_WITH(layers(config("llama.json").substr(0, 180)), holds("not valid JSON"));
}

TEST_CASE("a range of tokens is a ladder, unless it has a step") {
  using Counts = std::vector<int64_t>;
  CHECK(logs::expand_tokens({"1..50"}) == Counts{1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32, 48, 50});
  CHECK(logs::expand_tokens({"100..512,7", "64..192..64"}) == Counts{7, 64, 100, 128, 192, 256, 384, 512});
  CHECK_THROWS_WITH(logs::expand_tokens({"8..1"}), holds("--tokens has \"8..1\""));
  CHECK_THROWS_WITH(logs::expand_tokens({"4k"}), holds("--tokens is \"4k\""));
  CHECK_THAT(notes(config("llama.json")), holds("--tokens 1..4096"));
}

}  // namespace
}  // namespace gemmsmith::test
