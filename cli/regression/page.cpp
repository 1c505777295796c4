// The report: one file with no scripts, so that it opens from a mail or a CI server's artefacts. Its markup
// is the Mustache templates in report/.
#include <gio/gio.h>

#include <kainjow/mustache.hpp>

#include "cli/regression/drawing.hpp"
#include "cli/regression/results.hpp"
#include "cli/regression/wording.hpp"
#include "elements/base/ref.hpp"
#include "kernels/build_config.hpp"

GResource* report_get_resource();  // generated from report.gresource.xml

namespace beltvision::cli::regression {
namespace {

namespace mustache = kainjow::mustache;

std::string report_file(const std::string& name) {
  const std::unique_ptr<GBytes, void (*)(GBytes*)> bytes(
      g_resource_lookup_data(report_get_resource(), ("/report/" + name).c_str(), G_RESOURCE_LOOKUP_FLAGS_NONE,
                             nullptr),
      g_bytes_unref);
  return static_cast<const char*>(g_bytes_get_data(bytes.get(), nullptr));
}

// Null and empty text count as false.
mustache::data template_data(const Json& value) {
  if (value.is_null() || value.is_boolean() || (value.is_string() && text_of(value).empty()))
    return value == true;
  if (value.is_primitive()) return value.is_string() ? text_of(value) : value.dump();
  mustache::data data(value.is_array() ? mustache::data::type::list : mustache::data::type::object);
  for (const auto& entry : value.items())
    value.is_array() ? data.push_back(template_data(entry.value()))
                     : data.set(entry.key(), template_data(entry.value()));
  return data;
}

Json table_data(const Table& table) {
  if (table.rows.empty()) return nullptr;
  Json data{{"title", table.title},
            {"head", table.columns.empty() ? Json() : Json{{"cells", table.columns}}}};
  for (const auto& row : table.rows) data["rows"].push_back({{"cells", row}});
  return data;
}

Json fields_table(const Outcome& outcome) {
  Table table{
      "Fields that differ",
      {"Field", "Frames", "First frame", "Worst frame", "Baseline there", "This run there", "Change"}};
  for (const FieldTally& tally : outcome.fields) {
    const Difference& worst = tally.worst;
    table.rows.push_back({worst.field, std::to_string(tally.frames), std::to_string(tally.first.frame),
                          std::to_string(worst.frame), worst.expected, worst.actual, worst.detail});
  }
  return table_data(table);
}

Json differences_table(const Exhibit& exhibit) {
  Table table{"", {"Field", "Baseline", "This run", "Change"}};
  for (const Difference& d : exhibit.differences)
    table.rows.push_back(
        {d.item.empty() ? d.field : fmt::format("{} ({})", d.field, d.item), d.expected, d.actual, d.detail});
  return table_data(table);
}

Json section_data(const Outcome& outcome, const std::string& id, bool open) {
  if (outcome.timeline.stretches.empty() && outcome.notes.empty() && outcome.fields.empty()) return nullptr;
  Json data{{"id", id},
            {"open", open},
            {"notes", outcome.notes},
            {"charts", charts_data(outcome.timeline)},
            {"fields", fields_table(outcome)},
            {"single", outcome.status == Status::run},
            {"has_exhibits", !outcome.exhibits.empty()}};
  for (const Exhibit& exhibit : outcome.exhibits) {
    data["has_pictures"] = !exhibit.jpeg_base64.empty();
    data["exhibits"].push_back({{"title", exhibit.title},
                                {"picture", fmt::format("{}-{}", id, data["exhibits"].size() + 1)},
                                {"panels", panels_data(exhibit)},
                                {"differences", differences_table(exhibit)}});
  }
  for (const Table& table : outcome.tables) {
    if (!table.rows.empty()) data["tables"].push_back(table_data(table));
  }
  return data;
}

Json badge_data(Status status) {
  if (status == Status::run) return nullptr;
  return {{"style", status <= Status::different ? "bad"
                    : status == Status::skipped ? "blind"
                                                : "good"},
          {"text", name_of(status)}};
}

}  // namespace

std::string page_html(const Results& results) {
  Json outcomes = Json::array();
  bool has_section = false;
  for (const Outcome& outcome : results.in_order()) {
    Json section = section_data(outcome, fmt::format("r{}", outcomes.size() + 1),
                                outcome.status != Status::passed || !has_section);
    has_section = has_section || !section.is_null();
    outcomes.push_back({{"name", outcome.name},
                        {"message", outcome.message},
                        {"badge", badge_data(outcome.status)},
                        {"section", std::move(section)}});
  }
  const bool runs_only = results.count(Status::run) == std::ssize(outcomes);
  mustache::data data = template_data(
      {{"title", runs_only ? "Belt report" : "Regression report: " + results.totals()},
       {"style", report_file("style.css")},
       {"comparison", results.comparison()},
       {"limit", outcomes.size() > Results::kMaxIllustrated ? Json(Results::kMaxIllustrated) : Json()},
       {"overview", outcomes.size() != 1 || !has_section},
       {"outcomes", outcomes},
       {"version", BELTVISION_VERSION}});
  data.set("table", mustache::partial([] { return report_file("table.html"); }));
  mustache::mustache page(report_file("page.html"));
  page.set_custom_escape(
      [](const std::string& text) { return take_text(g_markup_escape_text(printable(text).c_str(), -1)); });
  return page.render(data);
}

}  // namespace beltvision::cli::regression
