#include "codegen/generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <mutex>
#include <tuple>

#include "base/error.h"
#include "codegen/family.h"
#include "codegen/signature_names.h"

namespace gemmsmith {
namespace {

KernelPtr make_kernel(const Family& family, const Instance& instance) {
  auto kernel = std::make_shared<Kernel>();
  kernel->arch = instance.arch->name;
  KernelInfo& info = kernel->info = family.record(instance);
  info.role = family.role;
  info.signature = instance.signature;
  info.abi = kKernelAbi;
  info.folds &= !instance.signature.triangle;
  info.name = family.name + "_" + spell(instance.signature);
  for (size_t i = 0; i < instance.values.size(); ++i) {
    info.name += fmt::format("_{}{}", family.parameters[i].tag, instance.values[i]);
    info.parameters.emplace_back(family.parameters[i].key, instance.values[i]);
  }
  return kernel;
}

void for_each_combination(const Family& family, Instance& instance, size_t parameter, const auto& visit) {
  if (parameter == instance.values.size()) return visit();
  for (const int choice : family.parameters[parameter].choices) {
    instance.values[parameter] = choice;
    for_each_combination(family, instance, parameter + 1, visit);
  }
}

void add_family(const Family& family, const Architecture& arch, const Signature& signature,
                KernelSpace& space) {
  Instance instance{&arch, signature, std::vector<int>(family.parameters.size())};
  std::map<const char*, int> rejected;
  for (const std::vector<int>& tiling : family.tilings(arch, signature)) {
    std::ranges::copy(tiling, instance.values.begin());
    for_each_combination(family, instance, tiling.size(), [&] {
      if (const char* why = family.reject(instance)) {
        ++rejected[why];
      } else {
        space.kernels.push_back(make_kernel(family, instance));
      }
    });
  }
  for (const auto& [why, count] : rejected) space.rejected[family.name + ": " + why] += count;
}

bool consume(std::string_view& text, const std::string& prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

InputError no_kernel(std::string_view name, const Architecture& arch, const std::string& why) {
  return InputError(fmt::format("there is no kernel {} for {}: {}", name, arch.name, why));
}

/// The values need not be legal.
std::pair<const Family*, Instance> parse_name(std::string_view name, const Architecture& arch) {
  const auto refuse = [&](const std::string& why) { return no_kernel(name, arch, why); };
  std::string_view rest = name;
  const auto family =
      std::ranges::find_if(families(), [&](const Family& f) { return consume(rest, f.name + "_"); });
  if (family == families().end()) throw refuse("its name starts with no known family");

  const std::optional<Signature> signature = take_signature(rest);
  if (!signature) throw refuse("types and transposes, such as f16_tn, must follow the family");
  if (!family->serves(arch, *signature)) throw refuse("the family does not serve these types there");

  Instance instance{&arch, *signature, {}};
  for (const Parameter& parameter : family->parameters) {
    int& value = instance.values.emplace_back(parameter.preset);
    if (std::string_view digits = rest; consume(digits, "_" + parameter.tag)) {
      const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
      if (error == std::errc()) rest.remove_prefix(end - rest.data());
    }
  }
  if (!rest.empty()) throw refuse(fmt::format("\"{}\" is left over", rest));
  return {&*family, instance};
}

std::pair<const Family*, Instance> parse_legal_name(std::string_view name, const Architecture& arch) {
  const auto [family, instance] = parse_name(name, arch);
  for (size_t i = 0; i < instance.values.size(); ++i) {
    const Parameter& parameter = family->parameters[i];
    if (std::ranges::count(parameter.choices, instance.values[i]) == 0) {
      throw no_kernel(name, arch,
                      fmt::format("_{} must give one of the values of {}", parameter.tag, parameter.key));
    }
  }
  const auto begins_name = [&values = instance.values](const std::vector<int>& tiling) {
    return std::equal(tiling.begin(), tiling.end(), values.begin());
  };
  if (std::ranges::none_of(family->tilings(arch, instance.signature), begins_name)) {
    throw no_kernel(name, arch, "not among the tilings worth timing");
  }
  if (const char* why = family->reject(instance)) throw no_kernel(name, arch, why);
  return {family, instance};
}

}  // namespace

const KernelSpace& kernel_space(const Architecture& arch, Role role, const Signature& signature) {
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Role, Signature>, KernelSpace> spaces;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = spaces.try_emplace({arch.name, role, signature});
  if (!is_new) return entry->second;
  for (const Family& family : families()) {
    if (family.role == role && family.serves(arch, signature)) {
      add_family(family, arch, signature, entry->second);
    }
  }
  return entry->second;
}

KernelPtr kernel_named(std::string_view name, const Architecture& arch) {
  const auto [family, instance] = parse_legal_name(name, arch);
  return make_kernel(*family, instance);
}

KernelPtr successor_of(std::string_view name, const Architecture& arch) {
  const auto [family, old] = parse_name(name, arch);
  KernelPtr nearest;
  double least = HUGE_VAL;
  for (const KernelPtr& kernel : kernel_space(arch, family->role, old.signature).kernels) {
    if (!kernel->info.name.starts_with(family->name + "_")) continue;
    double distance = 0;
    for (size_t i = 0; i < old.values.size(); ++i) {
      distance += std::abs(std::log((kernel->info.parameters[i].second + 1.0) / (old.values[i] + 1.0)));
    }
    if (distance < least) std::tie(nearest, least) = std::pair{kernel, distance};
  }
  return nearest ? nearest : kernel_named(name, arch);
}

std::string generate_source(std::string_view name, const Architecture& arch) {
  const auto [family, instance] = parse_legal_name(name, arch);
  const KernelPtr kernel = make_kernel(*family, instance);
  const KernelInfo& info = kernel->info;
  const Signature& signature = info.signature;

  std::string macros;
  const auto define = [&macros](const std::string& key, const auto& value) {
    macros += fmt::format("#define {} {}\n", macro_of(key), value);
  };
  define("kernel_name", info.name);
  define("type", name_of(signature.type));
  define("type_b", name_of(signature.type_b.value_or(signature.type)));
  define("out_type", name_of(signature.out_type));
  define("trans_a", int{signature.trans_a});
  define("trans_b", int{signature.trans_b});
  define("scale_a", name_of(signature.scale_a));
  define("scale_b", name_of(signature.scale_b));
  define("activation", name_of(signature.activation));
  define("aux", int{signature.aux});
  define("relaxed", int{signature.compute != Compute::standard});
  define("threads", info.threads);
  define("shared_bytes", info.shared_bytes);
  define("blocks_per_unit", info.cost.blocks_per_unit);
  if (signature.triangle) {
    define("with_triangle", 1);
    define("k_step", info.tile_k);
  }
  if (signature.groups) define("with_groups", 1);
  // Only 8-bit types have scales, or sums of another kind than their outputs.
  if (size_of(signature.type) == 1 || signature.activation != Activation::none || signature.aux)
    define("with_fusion", 1);
  for (const auto& [key, value] : info.parameters) define(key, value);
  return assemble_source(macros + family->prologue(instance), family->source_file, arch);
}

}  // namespace gemmsmith
