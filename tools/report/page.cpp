#include <map>

#include "tools/report/report.h"

namespace gemmsmith {
const std::map<std::string_view, std::string_view>& report_files();
}

namespace gemmsmith::report {
namespace {

std::string file(const std::string& name) {
  return std::string(report_files().at("tools/report/page/" + name));
}

/// Without a '<', no text from a log can end the element that holds the data.
std::string inert(std::string_view json) {
  std::string text;
  for (const char character : json) text += character == '<' ? "\\u003c" : std::string_view(&character, 1);
  return text;
}

}  // namespace

std::string page_around(std::string_view data) {
  std::string script;
  for (const char* name :
       {"elements.js", "figures.js", "chart.js", "plots.js", "summary.js", "tables.js", "main.js"}) {
    script += file(name);
  }
  std::string page = file("page.html");
  const auto fill = [&page](std::string_view slot, const std::string& text) {
    page.replace(page.find(slot), slot.size(), text);
  };
  fill("{{style}}", file("style.css"));
  fill("{{script}}", script);
  fill("{{data}}", inert(data));  // Last, as it might spell a slot.
  return page;
}

}  // namespace gemmsmith::report
