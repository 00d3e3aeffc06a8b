// Header::parse. C++ programs must be able to read a set with no dependency but Eigen, so the flat subset of
// YAML that LHAPDF uses is read here. The tests compare it with a full YAML parser.
#include <algorithm>

#include "pdfreweight/header.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

using Entry = Header::Entry;
using Kind = Entry::Kind;
constexpr std::size_t npos = std::string_view::npos;

/// Returns npos for a blank line, so that it does not end an indented value.
std::size_t measure_indent(std::string_view line) { return line.find_first_not_of(" \t\r"); }

std::string_view strip_comment(std::string_view text) {
  for (std::size_t index = 0; (index = text.find('#', index)) != npos; ++index) {
    if (index == 0 || is_blank(text[index - 1])) return trim_whitespace(text.substr(0, index));
  }
  return trim_whitespace(text);
}

/// Returns the index of the colon that ends a key: the first one followed by whitespace or the end of `text`.
std::size_t find_colon(std::string_view text) {
  std::size_t index = 0;
  while ((index = text.find(':', index)) != npos && index + 1 < text.size() && !is_blank(text[index + 1]))
    ++index;
  return index;
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file) : lines_(split_text(text, '\n')), file_(file) {}

  std::optional<Entry> read_entry() {
    skip_empty_lines();
    if (next_line_ == lines_.size()) return std::nullopt;
    indent_ = measure_indent(lines_[next_line_]);
    unparsed_ = trim_whitespace(lines_[next_line_++]);
    const std::size_t colon = find_colon(strip_comment(unparsed_));
    if (colon == npos || colon == 0)
      throw_parse_error("expected 'Key: value', but found '", unparsed_.substr(0, 40), "'");
    Entry entry{std::string(trim_whitespace(unparsed_.substr(0, colon))),
                Kind::plain,
                {},
                file_ + ":" + std::to_string(next_line_)};
    unparsed_ = trim_whitespace(unparsed_.substr(colon + 1));
    read_value(entry);
    return entry;
  }

 private:
  template <class... Parts>
  [[noreturn]] void throw_parse_error(const Parts&... parts) const {
    throw_input_error(file_, ":", next_line_, ": ", parts...);
  }

  void skip_empty_lines() {
    const auto is_empty = [](std::string_view line) {
      return strip_comment(line).empty() || trim_whitespace(line) == "---";
    };
    while (next_line_ < lines_.size() && is_empty(lines_[next_line_])) ++next_line_;
  }
  bool is_next_line_indented() const {
    return next_line_ < lines_.size() && measure_indent(lines_[next_line_]) > indent_;
  }
  bool is_next_line_item() const {
    return next_line_ < lines_.size() && starts_with(trim_whitespace(lines_[next_line_]), "- ");
  }
  bool is_at_quote() const { return starts_with(unparsed_, "'") || starts_with(unparsed_, "\""); }

  void advance_line(std::string_view delimiter_name, std::size_t opening_line) {
    if (next_line_ == lines_.size())
      throw_input_error(file_, ":", opening_line, ": the ", delimiter_name,
                        " that opens here is never closed");
    unparsed_ = trim_whitespace(lines_[next_line_++]);
  }

  void read_value(Entry& entry) {
    if (strip_comment(unparsed_).empty()) {
      skip_empty_lines();
      if (is_next_line_item()) return read_block_list(entry);
      if (is_next_line_indented()) {
        unparsed_ = trim_whitespace(lines_[next_line_++]);
        if (!is_at_quote() && unparsed_[0] != '[' && find_colon(unparsed_) != npos)
          return read_mapping(entry, "\n", --next_line_);
      }
    }
    if (starts_with(unparsed_, "{")) return read_mapping(entry, std::string(unparsed_) + "\n", next_line_);
    if (starts_with(unparsed_, "|") || starts_with(unparsed_, ">")) return read_block_text(entry);
    if (starts_with(unparsed_, "[")) {
      read_flow_list(entry);
    } else if (is_at_quote()) {
      entry.kind = Kind::quoted;
      entry.items = {read_quoted_scalar()};
    } else {
      return read_plain_scalar(entry);
    }
    if (!strip_comment(unparsed_).empty())
      throw_parse_error("unexpected '", unparsed_.substr(0, 40), "' after the value of ", entry.key);
  }

  void read_plain_scalar(Entry& entry) {
    std::string text;
    for (;; unparsed_ = lines_[next_line_++]) {
      const std::string_view part = strip_comment(unparsed_);
      if (find_colon(part) != npos) {
        throw_parse_error(
            "the value of ", entry.key,
            " contains another 'key: value'; put each entry on its own line, or quote the value");
      }
      text += (text.empty() || part.empty() ? "" : " ") + std::string(part);
      if (!is_next_line_indented()) break;
    }
    entry.items = {text};
  }

  std::string read_quoted_scalar() {
    const char quote = unparsed_[0];
    const std::size_t opening_line = next_line_;
    std::string text;
    for (std::size_t i = 1;;) {
      if (i >= unparsed_.size()) {
        advance_line("quote", opening_line);
        if (unparsed_.empty() && !text.empty() && text.back() == ' ') text.pop_back();
        if (unparsed_.empty() || text.empty() || text.back() != '\n') text += unparsed_.empty() ? '\n' : ' ';
        i = 0;
        continue;
      }
      const char c = unparsed_[i++], next_char = i < unparsed_.size() ? unparsed_[i] : '\n';
      if (c == '\'' && quote == '\'' && next_char == '\'') {
        text += unparsed_[i++];
      } else if (c == quote) {
        unparsed_ = trim_whitespace(unparsed_.substr(i));
        return text;
      } else if (c != '\\' || quote != '"') {
        text += c;
      } else if (next_char == '\n') {
        advance_line("quote", opening_line);
        i = 0;
      } else if (const std::size_t escape_index = std::string_view("nt\"\\/ ").find(next_char);
                 escape_index != npos) {
        text += "\n\t\"\\/ "[escape_index];
        ++i;
      } else {
        text += c;
      }
    }
  }

  void read_flow_list(Entry& entry) {
    entry.kind = Kind::list;
    const std::size_t opening_line = next_line_;
    for (unparsed_.remove_prefix(1);;) {
      unparsed_ = trim_whitespace(unparsed_);
      if (unparsed_.empty() || unparsed_[0] == '#') {
        advance_line("bracket", opening_line);
      } else if (is_at_quote()) {
        entry.items.push_back(read_quoted_scalar());
      } else if (unparsed_[0] == ',' || unparsed_[0] == ']') {
        const bool closed = unparsed_[0] == ']';
        unparsed_.remove_prefix(1);
        if (closed) return;
      } else {
        const std::string_view item = strip_comment(unparsed_.substr(0, unparsed_.find_first_of(",]")));
        if (find_colon(item) != npos || item[0] == '[') {
          throw_input_error(file_, ":", opening_line, ": the list of ", entry.key,
                            " is not closed, or is not a list of plain values");
        }
        entry.items.emplace_back(item);
        unparsed_.remove_prefix(item.size());
      }
    }
  }

  void read_block_list(Entry& entry) {
    entry.kind = Kind::list;
    for (; is_next_line_item(); skip_empty_lines()) {
      unparsed_ = trim_whitespace(trim_whitespace(lines_[next_line_++]).substr(2));
      entry.items.push_back(is_at_quote() ? read_quoted_scalar() : std::string(strip_comment(unparsed_)));
    }
  }

  void read_block_text(Entry& entry) {
    const char separator = unparsed_[0] == '|' ? '\n' : ' ';
    std::string text;
    for (std::size_t margin = npos; is_next_line_indented();) {
      const std::string_view line = lines_[next_line_++];
      margin = std::min(margin, measure_indent(line));
      if (!trim_whitespace(line).empty())
        text += line.substr(margin, line.find_last_not_of('\r') + 1 - margin);
      text += separator;
    }
    entry.kind = Kind::quoted;
    entry.items = {std::string(trim_whitespace(text)) + (unparsed_.substr(1, 1) == "-" ? "" : "\n")};
  }

  void read_mapping(Entry& entry, std::string text, std::size_t first_line) {
    for (next_line_ = first_line; is_next_line_indented();) text += std::string(lines_[next_line_++]) + "\n";
    text.pop_back();
    entry.kind = Kind::mapping;
    entry.items = {text};
  }

  std::vector<std::string_view> lines_;
  const std::string& file_;
  std::size_t next_line_ = 0;  ///< the next line's index, which is also the current line's number
  std::size_t indent_ = 0;
  std::string_view unparsed_;
};

}  // namespace

Header Header::parse(std::string_view text, const std::string& file) {
  constexpr std::size_t max_entries = 1000;
  if (text.size() > max_bytes)
    throw_input_error(file, ": the header is longer than the limit of ", max_bytes >> 20, " MB");
  if (text.find('\0') != npos) throw_input_error(file, ": this is not plain text; save it as ASCII or UTF-8");
  if (starts_with(text, "\xEF\xBB\xBF")) text.remove_prefix(3);
  Header header;
  Parser parser(text, file);
  while (std::optional<Entry> entry = parser.read_entry()) {
    header.set(std::move(*entry));
    if (header.entries().size() > max_entries)
      throw_input_error(file, ": the header has more than ", max_entries, " keys");
  }
  return header;
}

}  // namespace pdfreweight
