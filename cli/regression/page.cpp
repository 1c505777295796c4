// The report: one file with no scripts, so that it opens from a mail or a CI server's artefacts.
#include "cli/regression/drawing.hpp"
#include "cli/regression/page_style.hpp"
#include "cli/regression/results.hpp"
#include "cli/regression/wording.hpp"
#include "kernels/build_config.hpp"

namespace beltvision::cli::regression {
namespace {

std::string badge(Status status) {
  if (status == Status::run) return "";
  const char* style = status <= Status::different ? "bad" : status == Status::skipped ? "blind" : "good";
  return fmt::format("<span class='badge {}'>{}</span>", style, name_of(status));
}

std::string row_html(const std::vector<std::string>& cells, const char* tag) {
  std::string html;
  for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
  return cells.empty() ? "" : "<tr>" + html + "</tr>\n";
}

std::string table_html(const Table& table) {
  if (table.rows.empty()) return "";
  std::string rows = row_html(table.columns, "th");
  for (const auto& row : table.rows) rows += row_html(row, "td");
  return fmt::format("{}<div class='wide'><table>{}</table></div>\n",
                     table.title.empty() ? "" : "<h3>" + escaped(table.title) + "</h3>", rows);
}

std::string field_name(const Difference& difference) {
  return difference.item.empty() ? difference.field
                                 : fmt::format("{} ({})", difference.field, difference.item);
}

Table fields_table(const Outcome& outcome) {
  Table table{
      "Fields that differ",
      {"Field", "Frames", "First frame", "Worst frame", "Baseline there", "This run there", "Change"}};
  for (const FieldTally& tally : outcome.fields) {
    const Difference& worst = tally.worst;
    table.rows.push_back({worst.field, std::to_string(tally.frames), std::to_string(tally.first.frame),
                          std::to_string(worst.frame), worst.expected, worst.actual, worst.detail});
  }
  return table;
}

std::string exhibits_html(const Outcome& outcome, const std::string& id) {
  if (outcome.exhibits.empty()) return "";
  const bool single = outcome.status == Status::run;
  const char* hint =
      !single
          ? "Both sides show this run's picture. The largest differences are listed, and their items are red."
      : outcome.exhibits.front().jpeg_base64.empty() ? "Give --recording to see the pictures too."
                                                     : "";
  std::string html;
  int number = 0;
  for (const Exhibit& exhibit : outcome.exhibits) {
    Table table{"", {"Field", "Baseline", "This run", "Change"}};
    for (const Difference& difference : exhibit.differences)
      table.rows.push_back(
          {field_name(difference), difference.expected, difference.actual, difference.detail});
    html += fmt::format("<div class='exhibit'><h4>{}</h4>{}{}</div>\n", escaped(exhibit.title),
                        panels_html(exhibit, fmt::format("{}-{}", id, ++number)), table_html(table));
  }
  return fmt::format("<h3>{}</h3><p class='quiet'>{}</p><div class='{}'>{}</div>\n",
                     single ? "The frames with the most drift" : "The worst frames", hint,
                     single ? "panels" : "exhibits", html);
}

bool has_section(const Outcome& outcome) {
  return !outcome.timeline.stretches.empty() || !outcome.notes.empty() || !outcome.fields.empty();
}

std::string section_html(const Outcome& outcome, const std::string& id, bool open) {
  std::string html =
      fmt::format("<details{}><summary id='{}'>{}<h2>{}</h2></summary><p>{}</p>\n", open ? " open" : "", id,
                  badge(outcome.status), escaped(outcome.name), escaped(outcome.message));
  for (const std::string& note : outcome.notes)
    html += fmt::format("<p class='note'>{}</p>\n", escaped(note));
  html += charts_html(outcome.timeline) + table_html(fields_table(outcome)) + exhibits_html(outcome, id);
  for (const Table& table : outcome.tables) html += table_html(table);
  return html + "</details>\n";
}

}  // namespace

std::string page_html(const Results& results) {
  const auto outcomes = results.in_order();
  std::string rows;
  std::string sections;
  int number = 0;
  for (const Outcome& outcome : outcomes) {
    const std::string id = fmt::format("r{}", ++number);
    std::string name = escaped(outcome.name);
    if (has_section(outcome)) {
      sections += section_html(outcome, id, outcome.status != Status::passed || sections.empty());
      name = fmt::format("<a href='#{}'>{}</a>", id, name);
    }
    rows += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", badge(outcome.status), name,
                        escaped(outcome.message));
  }
  const bool runs_only = results.count(Status::run) == std::ssize(outcomes);
  const std::string title = runs_only ? "Belt report" : "Regression report: " + results.totals();
  const std::string overview = outcomes.size() == 1 && !sections.empty()
                                   ? ""
                                   : "<div class='card'><table id='overview'>" + rows + "</table></div>";
  const std::string limit =
      outcomes.size() > Results::kMaxIllustrated
          ? fmt::format(" Only the first {} have charts and pictures.", Results::kMaxIllustrated)
          : "";
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; img-src data:; style-src "
      "'unsafe-inline'\">\n"
      "<title>{0}</title><style>{1}</style></head>\n<body><main><h1>{0}</h1><p "
      "class='quiet'>{2}{3}</p>\n{4}\n{5}"
      "<footer class='quiet'>beltvision {6}</footer></main></body></html>\n",
      title, kPageStyle, escaped(results.comparison()), limit, overview, sections, BELTVISION_VERSION);
}

}  // namespace beltvision::cli::regression
