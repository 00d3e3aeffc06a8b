// The metadata of an LHAPDF set or member.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// The subset of YAML that LHAPDF supports: keys with a scalar or a list of scalars. Entries keep their order
/// and the text of their numbers. For a repeated key the last value is used, as in LHAPDF.
class PDFREWEIGHT_API Header {
 public:
  struct Entry {
    enum class Kind { plain, quoted, list, mapping };

    std::string key;
    Kind kind;
    std::vector<std::string> items;  ///< one, unless a list; a mapping is stored as unparsed text
    std::string place;               ///< "file:line", for messages

    std::string text() const;
    double number() const;
    Vector numbers() const;
  };

  static constexpr std::size_t max_bytes = 4 << 20;

  static Header parse(std::string_view text, const std::string& file);

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry* find(std::string_view key) const;

  void set(Entry entry);
  void set_text(std::string key, std::string text);
  void set_number(std::string key, double number);
  void set_numbers(std::string key, const VectorView& numbers);
  void erase(std::string_view key);

  /// Writes one line for each entry and lists in flow style, as LHAPDF requires.
  std::string to_yaml() const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace pdfreweight
