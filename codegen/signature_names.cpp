#include "codegen/signature_names.h"

#include <fmt/core.h>

#include <utility>

#include "problems/support.h"

namespace gemmsmith {
namespace {

std::string first_words(const Signature& signature) {
  return fmt::format("{}{}_{}{}", name_of(signature.type),
                     signature.out_type == signature.type ? "" : name_of(signature.out_type),
                     signature.trans_a ? 't' : 'n', signature.trans_b ? 't' : 'n');
}

/// Calls `visit(field, value, word)` for every word that may follow, in their order in a name.
void each_word(Signature& signature, auto visit) {
  const auto each_value = [&]<class Enum>(Enum, auto& field, const char* prefix) {
    for (const Enum value : kAll<Enum>) visit(field, value, fmt::format("_{}{}", prefix, name_of(value)));
  };
  visit(signature.triangle, true, "_tri");
  each_value(Type{}, signature.type_b, "b");
  each_value(Compute{}, signature.compute, "");
  each_value(Scale{}, signature.scale_a, "a");
  each_value(Scale{}, signature.scale_b, "b");
  each_value(Activation{}, signature.activation, "");
  visit(signature.aux, true, "_aux");
  visit(signature.groups, true, "_groups");
}

bool starts_with_words(std::string_view text, std::string_view words) {
  return text.starts_with(words) && (text.size() == words.size() || text[words.size()] == '_');
}

bool has_problems(const Signature& signature) {
  const Problem problem = packed({.type = signature.type,
                                  .type_b = signature.type_b,
                                  .out_type = signature.out_type,
                                  .compute = signature.compute,
                                  .scale_a = signature.scale_a,
                                  .scale_b = signature.scale_b,
                                  .activation = signature.activation,
                                  .aux = signature.aux,
                                  .groups = signature.groups ? 1 : 0});
  const Signature of_problem = signature_of(problem);
  return !why_invalid(problem) && !why_unsupported(problem) && problem.compute == signature.compute &&
         problem.type_b == signature.type_b && (!signature.triangle || of_problem.is_plain());
}

std::optional<Signature> with_first_words(std::string_view text) {
  for (const Type type : kAll<Type>) {
    if (!text.starts_with(name_of(type))) continue;
    for (const Type out_type : kAll<Type>) {
      for (int layout = 0; layout < 4; ++layout) {
        const Signature signature{type, out_type, (layout & 2) != 0, (layout & 1) != 0};
        if (starts_with_words(text, first_words(signature))) return signature;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string spell(const Signature& signature) {
  std::string text = first_words(signature);
  Signature fields = signature;
  each_word(fields, [&text]<class Field>(const Field& field, auto value, std::string_view word) {
    if (field == value && field != Field{}) text += word;
  });
  return text;
}

std::optional<Signature> take_signature(std::string_view& text) {
  std::optional<Signature> signature = with_first_words(text);
  if (!signature) return std::nullopt;
  // The longest spelling that fits, as "_gelu_tanh" starts with "_gelu".
  size_t length = spell(*signature).size();
  each_word(*signature, [&](auto& field, auto value, std::string_view) {
    const auto before = std::exchange(field, value);
    const std::string spelling = spell(*signature);
    if (spelling.size() > length && starts_with_words(text, spelling)) {
      length = spelling.size();
    } else {
      field = before;
    }
  });
  text.remove_prefix(length);
  return has_problems(*signature) ? signature : std::nullopt;
}

}  // namespace gemmsmith
