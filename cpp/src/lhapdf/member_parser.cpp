#include "lhapdf/member_parser.hpp"

#include <algorithm>
#include <cmath>

#include "io/files.hpp"
#include "io/numbers.hpp"
#include "lhapdf/axis.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {

void check_grid_format(const Header& header) {
  const Header::Entry* format = header.find("Format");
  if (format && format->text() != "lhagrid1") {
    throw_input_error(format->place, ": the Format is '", format->text(), "', but only lhagrid1 can be read");
  }
}

template <class... Parts>
void MemberParser::throw_parse_error(const Parts&... parts) const {
  throw_input_error(file_, ":", 1 + std::count(start_, position_, '\n'), ": ", parts...);
}

Member MemberParser::read(const std::filesystem::path& file) {
  file_ = file.string();
  const std::string_view text = read_file(file, max_bytes, buffer_);
  start_ = position_ = text.data();
  end_ = start_ + text.size();
  max_mantissa_ = 0;

  Member member;
  member.header = read_header();
  check_grid_format(member.header);
  Knots knots;
  do read_subgrid(knots);
  while (find_content());
  member.knots = std::make_shared<const Knots>(std::move(knots));
  for (; max_mantissa_ > 0; max_mantissa_ /= 10) ++member.digits;
  return member;
}

Header MemberParser::read_header() {
  if (find_content() && is_at_separator()) position_ += 3;  // YAML document start marker
  for (; find_content(); position_ = std::find(position_, end_, '\n')) {
    if (!is_at_separator()) continue;
    position_ += 3;
    return Header::parse({start_, std::size_t(position_ - 3 - start_)}, file_);
  }
  throw_input_error(file_,
                    ": no line '---' ends the header; the file is empty, truncated or not an LHAPDF member");
}

/// Moves to the first character that is not blank or in a comment. Returns false at the end of the file.
bool MemberParser::find_content() {
  for (;; position_ = std::find(position_, end_, '\n')) {
    while (is_blank(*position_) || *position_ == '\n') ++position_;
    if (*position_ != '#') return position_ < end_;
  }
}

bool MemberParser::is_at_separator() const {
  return position_[0] == '-' && position_[1] == '-' &&
         trim_whitespace({position_, std::size_t(std::find(position_, end_, '\n') - position_)}) == "---";
}

/// Parses the rest of the line and returns its number count. Stores at most `capacity` of them in `numbers`.
Index MemberParser::read_line(double* numbers, Index capacity) {
  const char* p = position_;
  std::uint64_t max_mantissa = max_mantissa_;
  Index count = 0;
  while (*p != '\n' && p < end_) {
    double value;
    const char* number_end = scan_number(p, value, max_mantissa);
    if (!number_end || !(is_blank(*number_end) || *number_end == '\n' || number_end == end_)) {
      const char* token_end =
          std::find_if(p, std::min(end_, p + 30), [](char c) { return c == ' ' || is_control(c); });
      throw_parse_error("'", std::string(p, token_end), "' is not a finite number",
                        token_end == end_ ? "; the file is truncated" : "");
    }
    if (count < capacity) numbers[count] = value;
    ++count;
    for (p = number_end; is_blank(*p);) ++p;
  }
  position_ = p;
  max_mantissa_ = max_mantissa;
  return count;
}

std::vector<double> MemberParser::read_list(std::string_view list_name) {
  if (!find_content() || is_at_separator())
    throw_parse_error("the line of ", list_name, " is missing; the file is truncated or damaged");
  std::vector<double> list((std::find(position_, end_, '\n') - position_) / 2 + 1);
  const std::uint64_t saved_max_mantissa = max_mantissa_;
  list.resize(read_line(list.data(), Index(list.size())));
  max_mantissa_ = saved_max_mantissa;
  return list;
}

void MemberParser::read_subgrid(Knots& knots) {
  const Index offset = knots.n_values();
  const bool first = knots.q.empty();

  const std::vector<double> x = read_list("x knots");
  if (x.size() < 2 || x[0] <= 0 || std::adjacent_find(x.begin(), x.end(), std::greater_equal()) != x.end()) {
    throw_parse_error("the x knots must be at least two, positive and increasing");
  }
  if (!first && x != knots.x) throw_parse_error("the x knots differ from those of the first subgrid");
  knots.x = x;

  const std::vector<double> q = read_list("Q knots");
  const std::size_t n_q = q.size();
  if (n_q < 2 || q[0] <= 0 || !std::is_sorted(q.begin(), q.end()) || q[0] == q[1] ||
      q[n_q - 2] == q[n_q - 1]) {
    throw_parse_error("the Q knots must be at least two, positive and increasing");
  }
  if (!has_representable_squares(q[0], q.back()))
    throw_parse_error("the Q knots must lie between 1e-150 and 1e150 GeV");
  if (!first && q[0] < knots.q.back().back())
    throw_parse_error("the Q knots start below the end of the previous subgrid");
  knots.q.push_back(q);

  std::vector<int> flavours;
  for (const double id : read_list("flavours")) {
    if (id != std::trunc(id) || std::abs(id) > 2e9)
      throw_parse_error("the flavour ", id, " is not a PDG id; a line is missing");
    flavours.push_back(int(id));
  }
  // 0 is an alias of the gluon. If both have a column, LHAPDF uses that of 21.
  const Index columns = Index(flavours.size()),
              alias_column = std::find(flavours.begin(), flavours.end(), 0) - flavours.begin();
  const bool drops_alias = alias_column < columns && std::count(flavours.begin(), flavours.end(), 21) > 0;
  if (drops_alias) flavours.erase(flavours.begin() + alias_column);
  std::replace(flavours.begin(), flavours.end(), 0, 21);
  std::vector<int> sorted = flavours;
  std::sort(sorted.begin(), sorted.end());
  if (std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end())
    throw_parse_error("a flavour is listed twice");
  if (!first && flavours != knots.flavours)
    throw_parse_error("the flavours differ from those of the first subgrid");
  knots.flavours = flavours;

  // The dimensions are unverified input, so the allocation is limited by the remaining file size.
  const Index stored_columns = Index(flavours.size()), rows = Index(x.size() * n_q);
  const Index row_capacity = std::min(rows, (end_ - position_) / (2 * columns) + 1);
  values_.resize(offset + row_capacity * columns);
  for (Index row = 0; row < rows; ++row) {
    if (!find_content() || is_at_separator() || row == row_capacity) {
      throw_parse_error("the subgrid ends after ", row, " of its ", rows,
                        " rows; the file is truncated or damaged");
    }
    double* row_values = values_.data() + offset + row * stored_columns;
    const Index count = read_line(row_values, columns);
    if (count != columns) {
      throw_parse_error("the row has ", count, " values for ", columns,
                        " flavours; the file is truncated or damaged");
    }
    if (drops_alias)
      std::copy(row_values + alias_column + 1, row_values + columns, row_values + alias_column);
  }
  values_.resize(offset + rows * stored_columns);
  // Without the closing line, the last number could be truncated.
  if (!find_content()) throw_parse_error("the closing '---' is missing; the file is truncated");
  if (!is_at_separator()) throw_parse_error("expected '---' after the ", rows, " rows that the knots imply");
  position_ += 3;
}

Member read_member(const std::filesystem::path& file) {
  MemberParser parser;
  Member member = parser.read(file);
  const auto values = std::make_shared<const std::vector<double>>(parser.values());
  member.values = {values, values->data()};
  return member;
}

Index Knots::n_values() const {
  std::size_t n_q = 0;
  for (const auto& subgrid : q) n_q += subgrid.size();
  return Index(x.size() * n_q * flavours.size());
}

}  // namespace pdfreweight
