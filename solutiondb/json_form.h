// Records as JSON and back: for the database, and between processes. It takes whatever has GEMMSMITH_FIELDS,
// enums with spellings, and vectors, pairs, optionals, maps and shared pointers of those.
// Include it from .cpp files only, as it is slow to compile.
#pragma once

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solutiondb/fields.h"
#include "solutiondb/unknown_word.h"

namespace gemmsmith {

namespace json_form {

template <class T, template <class...> class Template>
constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
constexpr bool kIs<Template<Arguments...>, Template> = true;

template <class T>
concept Record = requires(T& record) {
  each_field(record, [](std::string_view, auto&) {});
};

/// Code and source are large and need not be UTF-8, so they travel apart from a kernel's record.
template <class T>
constexpr bool travels_apart(std::string_view field) {
  return std::is_same_v<T, Kernel> && (field == "code" || field == "source");
}

}  // namespace json_form

template <class T>
nlohmann::json encode(const T& value) {
  using json_form::kIs;
  nlohmann::json json;
  if constexpr (std::is_enum_v<T>) {
    json = name_of(value);
  } else if constexpr (kIs<T, std::optional> || kIs<T, std::shared_ptr>) {
    if (value) json = encode(*value);
  } else if constexpr (kIs<T, std::pair>) {
    json = nlohmann::json::array({encode(value.first), encode(value.second)});
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::map>) {
    json = nlohmann::json::array();
    for (const auto& element : value) json.push_back(encode(element));
  } else if constexpr (json_form::Record<T>) {
    each_field(value, [&json](std::string_view name, const auto& field) {
      if (!json_form::travels_apart<T>(name)) json[name] = encode(field);
    });
  } else {
    json = value;
  }
  return json;
}

/// Absent fields keep their defaults, and unknown ones are ignored. Throws UnknownWord, or nlohmann's
/// exceptions for a value of the wrong kind.
template <class T>
T decode(const nlohmann::json& json) {
  using json_form::kIs;
  T value{};
  if constexpr (std::is_enum_v<T>) {
    value = known_word<T>(json.get_ref<const std::string&>());
  } else if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) value = decode<typename T::value_type>(json);
  } else if constexpr (kIs<T, std::shared_ptr>) {
    using Element = std::remove_const_t<typename T::element_type>;
    if (!json.is_null()) value = std::make_shared<Element>(decode<Element>(json));
  } else if constexpr (kIs<T, std::pair>) {
    value = {decode<typename T::first_type>(json.at(0)), decode<typename T::second_type>(json.at(1))};
  } else if constexpr (kIs<T, std::vector>) {
    for (const auto& element : json) value.push_back(decode<typename T::value_type>(element));
  } else if constexpr (kIs<T, std::map>) {
    using Entry = std::pair<typename T::key_type, typename T::mapped_type>;
    for (const auto& element : json) value.insert(decode<Entry>(element));
  } else if constexpr (json_form::Record<T>) {
    each_field(value, [&json]<class Field>(std::string_view name, Field& field) {
      // JSON has no NaN or infinity: they were written as null.
      const auto found = json.find(name);
      if (found != json.end() && !found->is_null()) field = decode<Field>(*found);
    });
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    // The library would cast any number, even one that does not fit.
    if (json.is_number_integer()) json.get_to(value);
    if (nlohmann::json(value) != json) throw UnknownWord(json.dump());
  } else {
    json.get_to(value);
  }
  return value;
}

/// On one line. Bytes that are not UTF-8, as a compiler's log may hold, are replaced.
std::string to_json_text(const auto& value) {
  return encode(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class T>
T from_json_text(std::string_view text) {
  return decode<T>(nlohmann::json::parse(text));
}

}  // namespace gemmsmith
