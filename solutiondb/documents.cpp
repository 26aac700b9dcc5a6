#include "solutiondb/documents.h"

#include "solutiondb/json_form.h"

namespace gemmsmith {
namespace {

using Json = nlohmann::json;

template <class T>
constexpr bool kDecidesWhatRuns = json_form::Record<T> && !std::is_same_v<T, DeviceInfo> &&
                                  !std::is_same_v<T, Resources> && !std::is_same_v<T, Versions>;

template <class T>
Json encode_without_defaults(const T& record) {
  static const T defaults{};
  static const std::vector<const void*> default_fields = [] {
    std::vector<const void*> fields;
    each_field(defaults, [&fields](std::string_view, const auto& field) { fields.push_back(&field); });
    return fields;
  }();
  Json json = Json::object();
  auto next = default_fields.begin();
  each_field(record, [&]<class Field>(std::string_view name, const Field& field) {
    [[maybe_unused]] const auto& usual = *static_cast<const Field*>(*next++);
    if constexpr (json_form::Record<Field>) {
      if (Json part = encode_without_defaults(field); !part.empty()) json[name] = std::move(part);
    } else if (field != usual) {
      json[name] = encode(field);
    }
  });
  return json;
}

template <class T>
void refuse_unknown_fields(const Json& json) {
  static const T any{};
  size_t known = 0;
  each_field(any, [&]<class Field>(std::string_view name, const Field&) {
    const auto found = json.find(name);
    if (found == json.end()) return;
    ++known;
    if constexpr (json_form::Record<Field>) refuse_unknown_fields<Field>(*found);
  });
  if (!json.is_object() || known != json.size()) throw UnknownWord(json.dump());
}

std::string unless_empty(const auto& record) {
  const std::string text = document_of(record);
  return text == "{}" ? "" : text;
}

template <class... Fields>
void reset(Fields&... fields) {
  ((fields = Fields{}), ...);
}

}  // namespace

template <class T>
std::string Document<T>::write(const T& value) {
  if constexpr (kDecidesWhatRuns<T>) {
    return encode_without_defaults(value).dump(-1, ' ', false, Json::error_handler_t::replace);
  } else {
    return to_json_text(value);
  }
}

template <class T>
T Document<T>::read(std::string_view text) try {
  const Json json = Json::parse(text);
  if constexpr (kDecidesWhatRuns<T>) refuse_unknown_fields<T>(json);
  return decode<T>(json);
} catch (const Json::exception&) {
  throw UnknownWord(text);
}

template struct Document<Problem>;
template struct Document<DeviceInfo>;
template struct Document<KernelInfo>;
template struct Document<Resources>;
template struct Document<Settings>;
template struct Document<KernelRows>;
template struct Document<Versions>;
template struct Document<Evidence>;
template struct Document<Winner>;
template struct Document<Measurement>;
template struct Document<std::string>;
template struct Document<std::vector<RecordedSpeed>>;

std::string extra_of(Problem problem) {
  const Problem defaults;
  problem_columns(problem) = problem_columns(defaults);
  return unless_empty(problem);
}

std::string extra_of(Winner winner) {
  Evidence& e = winner.evidence;
  if (winner.measured) winner.checked = false;  // It goes without saying.
  reset(winner.problem, winner.math, winner.solution, winner.measured);
  reset(e.time_us, e.spread, e.samples, e.vendor_us, e.error, e.date, e.versions, e.search);
  return unless_empty(winner);
}

std::string extra_of(Measurement measurement) {
  Measurement& m = measurement;
  reset(m.problem, m.solution, m.outcome, m.time_us, m.samples, m.checked, m.detail, m.versions);
  return unless_empty(measurement);
}

}  // namespace gemmsmith
