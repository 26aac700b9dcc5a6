// A kernel family: one source file, its parameters, and the rules for combining them.
#pragma once

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "codegen/architecture.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

struct Parameter {
  std::string key;  ///< As in `--param`; in capitals, the kernel's macro.
  std::string tag;  ///< Lower-case letters that stand for it in kernel names.
  std::vector<int> choices;
  int preset = 0;  ///< What a name means that leaves it out, as those older than the parameter do.
};

/// One kernel that a family might generate.
struct Instance {
  const Architecture* arch;
  Signature signature;
  std::vector<int> values;  ///< One for each parameter.
};

/// A family's rules read the values as the fields of a struct. A parameter is one field and one row; the
/// field's initial value is its preset.
template <class Config>
struct ParameterRow {
  const char* key;
  const char* tag;
  int Config::*field;
  std::vector<int> choices;
};
template <class Config>
using ParameterTable = std::vector<ParameterRow<Config>>;

using Tilings = std::set<std::vector<int>>;

/// Only `serves` and `record` are required.
template <class Config>
struct Rules {
  bool (*serves)(const Architecture&, const Signature&);
  /// Values of the leading parameters that go together. The others combine freely.
  Tilings (*tilings)(const Architecture&, const Signature&);
  /// Why these values make no kernel, or none worth timing; null if they do.
  const char* (*reject)(const Config&, const Architecture&, const Signature&);
  /// Of a legal kernel. The generator adds name, parameters, role and signature.
  KernelInfo (*record)(const Config&, const Architecture&, const Signature&);
  /// Lines of source for what the family derives from its parameters.
  std::string (*prologue)(const Config&, const Architecture&, const Signature&);
};

struct Family {
  template <class Config>
  Family(std::string name, Role role, const ParameterTable<Config>& table, const Rules<Config>& rules)
      : name(std::move(name)),
        role(role),
        serves(rules.serves),
        tilings(rules.tilings != nullptr ? rules.tilings : one_empty_tiling),
        reject(for_instances(rules.reject, table)),
        record(for_instances(rules.record, table)),
        prologue(for_instances(rules.prologue, table)) {
    for (const auto& row : table) parameters.push_back({row.key, row.tag, row.choices, Config{}.*row.field});
  }

  std::string name;  ///< Letters only.
  Role role;
  std::string source_file = "codegen/kernels/" + name + ".hip";
  std::vector<Parameter> parameters;
  // Its Rules, none of which is null here.
  bool (*serves)(const Architecture&, const Signature&);
  Tilings (*tilings)(const Architecture&, const Signature&);
  std::function<const char*(const Instance&)> reject;
  std::function<KernelInfo(const Instance&)> record;
  std::function<std::string(const Instance&)> prologue;

 private:
  static Tilings one_empty_tiling(const Architecture&, const Signature&) { return {std::vector<int>{}}; }

  template <class Result, class Config>
  static std::function<Result(const Instance&)> for_instances(Result (*rule)(const Config&,
                                                                             const Architecture&,
                                                                             const Signature&),
                                                              const ParameterTable<Config>& table) {
    return [rule, table](const Instance& instance) {
      Config config;
      for (size_t i = 0; i < table.size(); ++i) config.*table[i].field = instance.values[i];
      return rule == nullptr ? Result{} : rule(config, *instance.arch, instance.signature);
    };
  }
};

const std::vector<Family>& families();

/// The macro that stands for a key in a kernel's source.
inline std::string macro_of(std::string key) {
  std::ranges::transform(key, key.begin(), [](unsigned char c) { return std::toupper(c); });
  return key;
}

/// A unit's peak multiply-adds of `type` per cycle, without its matrix unit.
inline double fma_rate(const Architecture& arch, Type type) {
  return (real_of(type) == Type::f64 ? arch.rates.fma_f64 : arch.rates.fma_f32) / (is_complex(type) ? 4 : 1);
}

}  // namespace gemmsmith
