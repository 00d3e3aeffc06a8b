#include "lhapdf/member_writer.hpp"

#include <algorithm>
#include <cmath>

#include "io/numbers.hpp"
#include "lhapdf/file_names.hpp"
#include "lhapdf/member_mixer.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

template <class Number>
std::string format_line(const std::vector<Number>& numbers) {
  std::string line;
  for (const Number number : numbers) line += format_shortest(number) + ' ';
  line.back() = '\n';
  return line;
}

/// Mixes and writes a group of new members in cache-sized chunks. One pass over the old members serves the
/// entire group, and the new set is never held in memory.
class GroupWriter {
 public:
  void write(const MemberBasis::Terms& terms, const Knots& knots, std::vector<OutputFile>& files) {
    const MemberMixer mixer(terms.members, terms.coefficients);
    const Index columns = Index(knots.flavours.size()),
                chunk_size = columns * std::max<Index>(1, 8192 / columns);
    mixed_.resize(terms.coefficients.rows(), chunk_size);
    text_.resize(chunk_size * max_number_length);
    Index offset = 0;
    for (const std::vector<double>& q : knots.q) {
      const std::string knot_lines = format_line(knots.x) + format_line(q) + format_line(knots.flavours);
      for (OutputFile& file : files) file.write(knot_lines);
      for (const Index end = offset + Index(knots.x.size() * q.size()) * columns; offset < end;) {
        const Index count = std::min(chunk_size, end - offset);
        mixer.mix(offset, mixed_.leftCols(count));
        for (Index i = 0; i < mixed_.rows(); ++i) {
          const double* values = &mixed_(i, 0);
          if (!std::isfinite(get_kernels().dot(values, values, count)))
            throw_input_error("the new members' values overflow");
          const char* text_end = write_numbers(values, count, columns, mixer.digits(), text_.data());
          files[i].write({text_.data(), std::size_t(text_end - text_.data())});
        }
        offset += count;
      }
      for (OutputFile& file : files) file.write("---\n");
    }
  }

 private:
  Matrix mixed_;
  std::string text_;
};

}  // namespace

void write_members(const MemberBasis& basis, const std::vector<Header>& headers, const fs::path& directory,
                   const fs::path& target, const Execution& execution) {
  const std::string name = target.filename().string();
  const std::vector<const Knots*>& knots = basis.get_knots();
  const Index n_members = Index(knots.size());
  const int threads = choose_thread_count(20 * double(n_members) * double(knots[0]->n_values()), execution);
  // More old members need larger groups to amortise a pass, but each member of a group holds an open file.
  const Index max_group_size = std::clamp<Index>(basis.count_terms() / 16, 12, std::max(12, 128 / threads));
  // Groups of equal size, with an equal number for each thread.
  const Index size =
      divide_rounding_up(n_members, threads * divide_rounding_up(n_members, threads * max_group_size));
  std::vector<Index> group_starts{0};
  for (Index i = 1; i <= n_members; ++i) {
    if (i == n_members || i - group_starts.back() == size || knots[i] != knots[i - 1])
      group_starts.push_back(i);
  }
  std::vector<GroupWriter> writers(threads);
  parallel_for(Index(group_starts.size()) - 1, threads, execution, "writing " + name,
               [&](Index group, int worker) {
                 const Index first = group_starts[group], count = group_starts[group + 1] - first;
                 std::vector<OutputFile> files;
                 for (Index member = first; member < first + count; ++member) {
                   files.emplace_back(directory / format_member_file_name(name, member), target);
                   files.back().write(headers[member].to_yaml() + "---\n");
                 }
                 writers[worker].write(basis.select_terms(first, count), *knots[first], files);
                 for (OutputFile& file : files) file.close();
               });
}

}  // namespace pdfreweight
