// A tree of JSON values would cost more for each frame than the whole analysis does on a GPU, so records are
// written straight to text.
#include "belt/record/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "belt/record/fields.hpp"

namespace beltvision {
namespace {

template <class Number>
void append_shortest(std::string& out, Number value) {
  std::array<char, 32> digits{};
  const std::string_view text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  out += text;
  if (std::is_floating_point_v<Number> && text.find_first_of(".e") == std::string_view::npos) out += ".0";
}

void append_number(std::string& out, int64_t value) { append_shortest(out, value); }

// A record's numbers are whole thousandths. Written as such they have the same digits in a third of the time,
// up to where an exponent can be shorter.
void append_number(std::string& out, double value) {
  if (!(std::abs(value) < 1e5)) return append_shortest(out, value);
  const auto thousandths = static_cast<unsigned>(std::lrint(std::abs(value) * 1000));
  std::array<char, 16> digits{'-'};
  char* end = std::to_chars(digits.begin() + (value < 0 ? 1 : 0), digits.end(), thousandths / 1000).ptr;
  *end++ = '.';
  unsigned rest = thousandths % 1000;
  do {
    *end++ = static_cast<char>('0' + rest / 100);
    rest = rest % 100 * 10;
  } while (rest != 0);
  out.append(digits.data(), end - digits.data());
}

void append_quoted(std::string& out, std::string_view text) {
  if (std::all_of(text.begin(), text.end(),
                  [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    out.append(1, '"').append(text) += '"';
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void append_cell(std::string& out, std::string_view text) {
  const bool quoted = text.find_first_of(",\"\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (text.find_first_of("=+-@\t\r") == 0) out += '\'';  // or a spreadsheet would run it as a formula
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  if (quoted) out += '"';
}

class JsonWriter final : public FieldWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void open(std::string_view name, Group group, bool known) override {
    if (skipped_ > 0 || !known) {
      unknown(name);
      ++skipped_;
      return;
    }
    key(name);
    out_ += group == Group::object ? '{' : '[';
    closers_ += group == Group::object ? '}' : ']';
    first_ = true;
  }

  void close() override {
    if (skipped_ > 0) {
      --skipped_;
      return;
    }
    out_ += closers_.back();
    closers_.pop_back();
    first_ = false;
  }

  void unknown(std::string_view name) override {
    if (skipped_ == 0) key(name) += "null";
  }
  void flag(std::string_view name, bool value) override { key(name) += value ? "true" : "false"; }
  void whole(std::string_view name, int64_t value) override { append_number(key(name), value); }
  void number(std::string_view name, double value) override { append_number(key(name), value); }

  void text(std::string_view name, std::string_view value) override { append_quoted(key(name), value); }

 private:
  std::string& key(std::string_view name) {
    if (!first_) out_ += ',';
    first_ = false;
    if (name.empty()) return out_;
    append_quoted(out_, name);  // a class's name is a key too
    return out_ += ':';
  }

  std::string& out_;
  std::string closers_;
  bool first_ = true;
  int skipped_ = 0;  // how deep inside an unknown group
};

class CsvWriter final : public FlatWriter {
 public:
  CsvWriter(std::string& out, bool header) : out_(out), header_(header) {}

  void unknown(std::string_view name) override { cell(name); }
  void flag(std::string_view name, bool value) override {
    if (cell(name)) out_ += value ? "true" : "false";
  }
  void whole(std::string_view name, int64_t value) override {
    if (cell(name)) append_number(out_, value);
  }
  void number(std::string_view name, double value) override {
    if (cell(name)) append_number(out_, value);
  }

  void text(std::string_view name, std::string_view value) override {
    if (cell(name)) append_cell(out_, value);
  }

 private:
  // Starts a cell, and says whether its value is wanted.
  bool cell(std::string_view name) {
    const char* column = dotted(name);
    if (column == nullptr) return false;
    if (!first_) out_ += ',';
    first_ = false;
    if (header_) append_cell(out_, column);
    return !header_;
  }

  std::string& out_;
  bool header_;
  bool first_ = true;
};

}  // namespace

void append_json(std::string& out, const Record& record) {
  JsonWriter writer(out);
  write_fields(record, writer);
}

void append_csv_header(std::string& out, const Record& record) {
  CsvWriter writer(out, true);
  write_fields(record, writer);
}

void append_csv_row(std::string& out, const Record& record) {
  CsvWriter writer(out, false);
  write_fields(record, writer);
}

}  // namespace beltvision
