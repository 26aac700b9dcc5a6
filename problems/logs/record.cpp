#include "problems/logs/record.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {

void Remarks::add(Note::Kind kind, std::string_view text, std::string_view example) {
  constexpr size_t kLongestExample = 400;
  if (skipped()) return;
  if (kind == Note::Kind::skipped) all_.clear();
  const auto same = std::ranges::find(all_, text, &Remark::text);
  if (same == all_.end()) {
    all_.push_back({kind, std::string(text), std::string(example)});
  } else if (same->example != example && same->example.size() < kLongestExample) {
    same->example.append(", ").append(example);
  }
}

void Record::set(Field field, std::string_view text, std::string_view name) {
  texts_[static_cast<size_t>(field)] = text;
  names_[static_cast<size_t>(field)] = name;
}

void Record::set_named(std::string_view name, std::string_view text, const std::optional<Meaning>& meaning) {
  if (text.empty()) return;
  if (!meaning) return remarks.unknown(name);
  if (meaning->feature != nullptr && truth_of(text) != false)
    remarks.add(meaning->feature->kind, meaning->feature->text, name);
  if (!meaning->field) return;
  if (const Field field = *meaning->field; has(field) && this->text(field) != text)
    remarks.add(Note::Kind::ignored, "fields that a later one overrides", this->name(field));
  set(*meaning->field, text, name);
}

void Record::swap(Field one, Field other) {
  const std::string its_text = text(one), its_name = name(one);
  set(one, text(other), name(other));
  set(other, its_text, its_name);
}

void Record::add_speed(std::string_view label, std::string_view gflops) {
  const double speed = to_real(gflops).value_or(0);
  if (std::isfinite(speed) && speed > 0 && !trim(label).empty()) {
    recorded.push_back({printable(trim(label)), speed});
  } else {
    remarks.changed("unreadable speeds left out");
  }
}

std::string Record::name(Field field) const {
  const auto index = static_cast<size_t>(field);
  return printable(names_[index].empty() ? own_name(field) : names_[index]);
}

void Record::refuse(Field field, std::string_view is_not) const {
  throw BadRecord(fmt::format("{} is {}, which is not {}", name(field), in_quotes(text(field)), is_not));
}

}  // namespace gemmsmith::logs
