#include "solutiondb/sql/documents.h"

#include "solutiondb/json_form.h"

namespace gemmsmith::sql {

template <class T>
std::string Document<T>::write(const T& value) {
  return to_json_text(value);
}

template <class T>
T Document<T>::read(std::string_view text) {
  try {
    return from_json_text<T>(text);
  } catch (const nlohmann::json::exception&) {
    throw UnknownWord(text);
  }
}

template struct Document<DeviceInfo>;
template struct Document<KernelInfo>;
template struct Document<Resources>;
template struct Document<Settings>;
template struct Document<KernelRows>;
template struct Document<Versions>;
template struct Document<Evidence>;
template struct Document<std::string>;
template struct Document<std::vector<RecordedSpeed>>;

}  // namespace gemmsmith::sql
