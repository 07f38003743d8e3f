#include "kernels/stages/pull_back_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/sink.hpp"
#include "kernels/strings/cosets.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

/// Works on one coset at a time. The transposed maps could reach any number of strings, so it first
/// goes forward to find the strings that the operator passes through, and keeps to those.
///
/// The strings that differ only on a map's qubits form a block, which is looked up once and then
/// multiplied as a vector.
class PullBackKernel {
 public:
  PullBackKernel(const Stage& stage, const Rule& floor, Workspace& space, Sink& sink)
      : stage_(stage),
        floor_(floor),
        sink_(sink),
        strings_(stage.words),
        cosets_(stage, space.cosets),
        table_(strings_, table_space_, 4),
        blocks_(strings_, block_space_, 2),
        string_(stage.words) {}

  void run(Bucket bucket) {
    const RowShape shape = sink_.shape();
    RowCursor cursor(sink_);
    std::vector<Index> all(stage_.kind == Plan::Kind::mixed ? stage_.steps.size() : 0);
    std::iota(all.begin(), all.end(), 0);
    cosets_.for_each(stage_.partition, bucket, shape.stride(), [&](const Word** rows, Index count) {
      const auto is_before = [&](const Word* row) { return row[stage_.words + 2] == 0; };
      const auto before = static_cast<Index>(std::partition(rows, rows + count, is_before) - rows);
      const std::span steps = all.empty() ? cosets_.find_active(rows, before).list() : all;
      list_strings({rows, before}, steps);
      pull({rows + before, count - before}, steps);
      for (Index k = 0; k < before; ++k) {
        std::copy_n(rows[k], stage_.words + 2, cursor.next());
        cursor.next()[stage_.words + 2] = as_word(numbers_[k + 1]);
        cursor.advance(1);
      }
    });
    cursor.flush();
  }

 private:
  using Rows = std::span<const Word* const>;

  template <class Body>
  static void with_size(const TransferMap& map, Body body) {
    if (map.arity == 1) return body.template operator()<4>();
    if (map.arity == 2) return body.template operator()<16>();
    body.template operator()<64>();
  }

  /// Links the strings that the map moves, and that pass `test`, into a list for each block.
  template <class Test>
  void find_blocks(const TransferMap& map, Test test) {
    const Word* const all_bits = &map.strings[map.strings.size() - stage_.words];
    blocks_.reset(1);
    first_in_block_.assign(1, 0);
    next_in_block_.resize(table_.end());
    for (Index number = 1; number < table_.end(); ++number) {
      if ((map.moving >> map.code_of(table_[number]) & 1) == 0 || !test(number)) continue;
      for (std::size_t w = 0; w < stage_.words; ++w) string_[w] = table_[number][w] & ~all_bits[w];
      blocks_.reserve(1);
      const Index block = blocks_.intern(string_.data());
      first_in_block_.resize(blocks_.end());
      next_in_block_[number] = std::exchange(first_in_block_[block], number);
    }
  }

  const Word* member(const TransferMap& map, Index block, unsigned code) {
    strings_.combine(blocks_[block], &map.strings[code * stage_.words], string_.data());
    return string_.data();
  }

  /// Fills the table. Each string's number is the largest single contribution that it gets, which
  /// does not depend on the order of the rows.
  void list_strings(Rows rows, std::span<const Index> steps) {
    table_.reset(rows.size());
    numbers_.assign(1, 0);
    for (const Word* row : rows) {
      table_.add(row);
      numbers_.push_back(size_with_tangent(row, sink_.shape()));
    }
    for (const Index index : steps) {
      const Step& step = stage_.steps[index];
      if (step.kind != Operation::Kind::local) continue;
      const TransferMap& map = stage_.transfers[step.map];
      find_blocks(map, [&](Index number) { return numbers_[number] != 0; });
      with_size(map, [&]<unsigned Size>() {
        for (Index block = 1; block < blocks_.end(); ++block) reach_in<Size>(step, map, block);
      });
      if (speed_switches.large_term_list.reached_by(table_.end())) sink_.poll();
    }
  }

  template <unsigned Size>
  void reach_in(const Step& step, const TransferMap& map, Index block) {
    std::array<double, Size> most{};
    for (Index number = first_in_block_[block]; number != 0; number = next_in_block_[number]) {
      const double* const column = map.column(map.code_of(table_[number]));
      const double size = std::exchange(numbers_[number], 0);
      for (unsigned to = 0; to < Size; ++to) {
        const double part = std::abs(column[to]) * size;
        most[to] = part > most[to] ? part : most[to];
      }
    }
    table_.reserve(Size);
    for (unsigned to = 0; to < Size; ++to) {
      // Contributions under the threshold can add up to more than it.
      const double bound = most[to] * step.fan_out;
      if (floor_.drops(bound)) continue;
      const Word* const string = member(map, block, to);
      if (step.is_judged_by(sink_.rule) && sink_.rule.rejects(string, stage_.words, bound))
        continue;
      const Index found = table_.intern(string);
      if (found == numbers_.size()) numbers_.push_back(0);
      numbers_[found] = std::max(numbers_[found], most[to]);
    }
  }

  /// Afterwards each string's number is the derivative by its coefficient.
  void pull(Rows rows, std::span<const Index> steps) {
    std::fill(numbers_.begin(), numbers_.end(), 0);
    for (const Word* row : rows) numbers_[table_.find(row)] = as_double(row[stage_.words + 2]);
    numbers_[0] = 0;
    for (std::size_t k = steps.size(); k-- > 0;) {
      const Step& step = stage_.steps[steps[k]];
      if (step.kind != Operation::Kind::local) {
        for (Index number = 1; number < table_.end(); ++number)
          numbers_[number] *= strings_.factor(stage_, step, table_[number]);
        continue;
      }
      const TransferMap& map = stage_.transfers[step.map];
      find_blocks(map, [](Index /*number*/) { return true; });
      with_size(map, [&]<unsigned Size>() {
        for (Index block = 1; block < blocks_.end(); ++block) pull_in<Size>(map, block);
      });
      if (speed_switches.large_term_list.reached_by(table_.end())) sink_.poll();
    }
  }

  template <unsigned Size>
  void pull_in(const TransferMap& map, Index block) {
    Word images = 0;
    for (Index number = first_in_block_[block]; number != 0; number = next_in_block_[number]) {
      images |= map.images[map.code_of(table_[number])];
    }
    std::array<double, Size> sums{};
    for (; images != 0; images &= images - 1) {
      const unsigned to = lowest_bit(images);
      const double after = numbers_[table_.find(member(map, block, to))];
      if (after == 0) continue;
      const double* const row = &map.rows[std::size_t{to} * Size];
      for (unsigned from = 0; from < Size; ++from) sums[from] += row[from] * after;
    }
    for (Index number = first_in_block_[block]; number != 0; number = next_in_block_[number]) {
      numbers_[number] = sums[map.code_of(table_[number])];
    }
  }

  const Stage& stage_;
  const Rule& floor_;
  Sink& sink_;
  Strings<0> strings_;
  Cosets<ScalarLanes, 0> cosets_;
  TableSpace table_space_;
  StringTable<ScalarLanes, 0> table_;
  std::vector<double> numbers_;
  TableSpace block_space_;
  StringTable<ScalarLanes, 0> blocks_;
  std::vector<Index> first_in_block_;
  std::vector<Index> next_in_block_;
  std::vector<Word> string_;
};

}  // namespace

void pull_back_bucket(const Stage& stage, const Rule& floor, Bucket bucket, Workspace& space,
                      Sink& sink) {
  PullBackKernel(stage, floor, space, sink).run(bucket);
}

}  // namespace paulium::engine
