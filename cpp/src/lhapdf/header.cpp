#include "pdfreweight/header.hpp"

#include <algorithm>

#include "io/numbers.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

using Kind = Header::Entry::Kind;

std::string quote_text(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '\n' || c == '\t') {
      out += c == '\n' ? "\\n" : "\\t";
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += is_control(c) ? ' ' : c;
  }
  return out + '"';
}

std::string format_flow_list(const std::vector<std::string>& items) {
  std::string out;
  for (const std::string& item : items)
    out += (out.empty() ? "" : ", ") + (is_plain_word(item) ? item : quote_text(item));
  return "[" + out + "]";
}

}  // namespace

std::string Header::Entry::text() const { return kind == Kind::list ? format_flow_list(items) : items[0]; }

double Header::Entry::number() const {
  const auto value = parse_number(text());
  if (!value)
    throw_input_error(place, ": ", key, " is '", text().substr(0, 40), "', but it must be a number");
  return *value;
}

Vector Header::Entry::numbers() const {
  const auto parts = kind == Kind::list ? std::vector<std::string_view>(items.begin(), items.end())
                                        : split_text(items[0], ',');
  Vector values(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto value = parse_number(trim_whitespace(parts[i]));
    if (!value)
      throw_input_error(place, ": ", key, " contains '", parts[i].substr(0, 40),
                        "', but it must be a list of numbers");
    values[Index(i)] = *value;
  }
  return values;
}

const Header::Entry* Header::find(std::string_view key) const {
  const auto found =
      std::find_if(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.key == key; });
  return found == entries_.end() ? nullptr : &*found;
}

void Header::set(Entry entry) {
  if (const Entry* existing = find(entry.key)) {
    entries_[existing - entries_.data()] = std::move(entry);
  } else {
    entries_.push_back(std::move(entry));
  }
}

void Header::set_text(std::string key, std::string text) {
  const Kind kind = is_plain_word(text) ? Kind::plain : Kind::quoted;
  set({std::move(key), kind, {std::move(text)}, {}});
}

void Header::set_number(std::string key, double number) { set_text(std::move(key), format_shortest(number)); }

void Header::set_numbers(std::string key, const VectorView& numbers) {
  Entry entry{std::move(key), Kind::list, {}, {}};
  for (const double number : numbers) entry.items.push_back(format_shortest(number));
  set(std::move(entry));
}

void Header::erase(std::string_view key) {
  if (const Entry* entry = find(key)) entries_.erase(entries_.begin() + (entry - entries_.data()));
}

std::string Header::to_yaml() const {
  std::string out;
  for (const Entry& entry : entries_) {
    out += entry.key + ": " + (entry.kind == Kind::quoted ? quote_text(entry.items[0]) : entry.text()) + "\n";
  }
  return out;
}

}  // namespace pdfreweight
