// yaml-cpp, with our limits and messages.
#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <string>
#include <string_view>

#include "problems/logs/formats.h"

namespace gemmsmith::logs {

/// Whether a line of `head` starts with `key` and a colon, in any letter case.
bool has_top_key(std::string_view head, std::string_view key);
/// The first line of `head` that is not blank, a comment or a document marker.
std::string_view first_content(std::string_view head);

/// Passes each document of `text` to `read`. yaml-cpp's faults become InputErrors that name the line.
/// Throws TooLarge.
void read_yaml(const std::string& text, Collector& collector,
               const std::function<void(const YAML::Node&)>& read);
/// Runs `read` on each item of `list`, and adds its records to the collector, or has that reject the item.
void read_items(const YAML::Node& list, Collector& collector,
                const std::function<void(const YAML::Node&, const RecordSink&)>& read);
/// Parses one line. Throws BadRecord.
YAML::Node parse_yaml_line(const std::string& text);

int64_t line_of(const YAML::Node& node);
/// The value of `key` in any letter case, or a null node.
YAML::Node child(const YAML::Node& mapping, std::string_view key);
/// A sequence's items; none for any other node.
std::vector<YAML::Node> items_of(const YAML::Node& node);

}  // namespace gemmsmith::logs
