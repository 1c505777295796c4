// A tree of JSON values would cost more for each frame than the whole analysis does on a GPU, so records are
// written straight to text.
#include "belt/record_text.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "belt/record_fields.hpp"

namespace beltvision {
namespace {

template <class Number>
void append_number(std::string& out, Number value) {
  std::array<char, 32> digits{};
  const std::string_view text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  out += text;
  if (std::is_floating_point_v<Number> && text.find_first_of(".e") == std::string_view::npos) out += ".0";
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

  void text(std::string_view name, std::string_view value) override {
    if (std::all_of(value.begin(), value.end(),
                    [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      key(name).append(1, '"').append(value) += '"';
    } else {
      key(name) += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }

 private:
  std::string& key(std::string_view name) {
    if (!first_) out_ += ',';
    first_ = false;
    if (!name.empty()) out_.append(1, '"').append(name) += "\":";
    return out_;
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
    if (!cell(name)) return;
    const bool quoted = value.find_first_of(",\"\r\n") != std::string_view::npos;
    if (quoted) out_ += '"';
    if (value.find_first_of("=+-@\t\r") == 0) out_ += '\'';  // or a spreadsheet would run it as a formula
    for (const char c : value) out_.append(c == '"' ? 2 : 1, c);
    if (quoted) out_ += '"';
  }

 private:
  // Starts a cell, and says whether its value is wanted.
  bool cell(std::string_view name) {
    const char* column = dotted(name);
    if (column == nullptr) return false;
    if (!first_) out_ += ',';
    first_ = false;
    if (header_) out_ += column;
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

void append_csv_header(std::string& out) {
  CsvWriter writer(out, true);
  write_fields({}, writer);
}

void append_csv_row(std::string& out, const Record& record) {
  CsvWriter writer(out, false);
  write_fields(record, writer);
}

}  // namespace beltvision
