// A kernel family: one source file, its parameters, and the rules for combining them.
#pragma once

#include <set>
#include <string>
#include <string_view>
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

class Family {
 public:
  struct Header {
    std::string name;  ///< Letters only.
    Role role;
    std::string source_file;  ///< Such as "codegen/kernels/fma.hip".
  };

  virtual ~Family() = default;
  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }

  [[nodiscard]] virtual bool serves(const Architecture& arch, const Signature& signature) const = 0;
  /// Values of the leading parameters that go together, for a family that lists them. The others combine
  /// freely.
  [[nodiscard]] virtual std::set<std::vector<int>> tilings(const Architecture&, const Signature&) const {
    return {std::vector<int>{}};
  }
  /// Why these values make no kernel, or none worth timing; null if they do.
  [[nodiscard]] virtual const char* why_illegal(const Instance& instance) const = 0;
  /// The record of a legal instance. The generator adds name, parameters, role and signature.
  [[nodiscard]] virtual KernelInfo describe(const Instance& instance) const = 0;
  /// Lines of source for what the family derives from its parameters.
  [[nodiscard]] virtual std::string prologue(const Instance&) const { return {}; }

 protected:
  explicit Family(Header header) : header_(std::move(header)) {}

  Header header_;
  std::vector<Parameter> parameters_;
};

/// A family whose rules read the values as the fields of a struct. A parameter is one field and one row;
/// the field's initial value is its preset.
template <class Config>
class FamilyOf : public Family {
 public:
  [[nodiscard]] const char* why_illegal(const Instance& instance) const final {
    return reject(config_of(instance), *instance.arch, instance.signature);
  }
  [[nodiscard]] KernelInfo describe(const Instance& instance) const final {
    return record(config_of(instance), *instance.arch, instance.signature);
  }

 protected:
  struct Row {
    const char* key;
    const char* tag;
    int Config::*field;
    std::vector<int> choices;
  };

  FamilyOf(Header header, const std::vector<Row>& rows) : Family(std::move(header)) {
    for (const Row& row : rows) {
      parameters_.push_back({row.key, row.tag, row.choices, Config{}.*row.field});
      fields_.push_back(row.field);
    }
  }

  [[nodiscard]] virtual const char* reject(const Config&, const Architecture&, const Signature&) const {
    return nullptr;
  }
  [[nodiscard]] virtual KernelInfo record(const Config&, const Architecture&, const Signature&) const = 0;

  [[nodiscard]] Config config_of(const Instance& instance) const {
    Config config;
    for (size_t i = 0; i < fields_.size(); ++i) config.*fields_[i] = instance.values[i];
    return config;
  }

 private:
  std::vector<int Config::*> fields_;
};

const std::vector<const Family*>& families();

}  // namespace gemmsmith
