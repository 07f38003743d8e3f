#include "schedule/stage.hpp"

#include <algorithm>

namespace paulium::engine {
namespace {

/// Calls `visit(word, bit)` for each set bit, with `bit` as a mask.
template <class Visit>
void for_each_bit(std::span<const Word> words, Visit visit) {
  for (std::size_t w = 0; w < words.size(); ++w) {
    for (Word rest = words[w]; rest != 0; rest &= rest - 1) visit(w, rest & -rest);
  }
}

unsigned count_ys(std::span<const Word> string) {
  unsigned count = 0;
  for (const Word word : string) count += count_bits(y_bits(word));
  return count;
}

void include_reach(Layout& layout, const Program& program, const Plan& plan, Support support) {
  layout.keep_only([&](Qubit qubit) { return support[qubit] != Letter::I; });
  for (const std::size_t k : plan.steps) {
    program[k].for_each_qubit([&](Qubit qubit) { layout.include(qubit); });
    support.pass_through(program[k]);
  }
  for (const std::size_t k : plan.tail) {
    for_each_image(*program[k].tableau, support,
                   [&](Qubit /*qubit*/, Letter /*letter*/, const PauliProduct& image) {
                     layout.include(image.string);
                   });
    support.pass_through(program[k]);
  }
}

CliffordMap map_of(const Tableau& tableau, const Support& support, const Layout& layout) {
  const std::size_t words = layout.words();
  const auto bit_of = [&](Qubit qubit, Letter letter) {
    const Slot slot = layout.slot(qubit).value();
    return std::pair(slot / kQubitsPerWord, letter_bits(letter, slot));
  };
  std::vector<Word> mask(words);
  for_each_image(tableau, support, [&](Qubit qubit, Letter letter, const PauliProduct& /*image*/) {
    const auto [word, bit] = bit_of(qubit, letter);
    mask[word] |= bit;
  });
  BitTable images(std::move(mask), words + 1);
  for_each_image(tableau, support, [&](Qubit qubit, Letter letter, const PauliProduct& image) {
    const auto [word, bit] = bit_of(qubit, letter);
    Word* row = &images.rows[images.offset(word, bit)];
    layout.pack(image.string, row);
    row[words] = image.phase + count_ys({row, words});
  });
  return {std::move(images)};
}

/// Fills in what only the kernel for commuting stages needs.
void index_steps(Stage& stage) {
  stage.syndromes = syndrome_table(stage.generators, stage.words);
  for (std::size_t k = 0; k < stage.steps.size(); ++k) {
    std::size_t found = 0;
    auto& pivots = stage.steps[k].pivots;
    for_each_bit({stage.generator(k), stage.words}, [&](std::size_t word, Word bit) {
      if ((stage.partition.pivots[word] & bit) == 0) return;
      pivots[1] = static_cast<std::uint32_t>(64 * word + lowest_bit(bit));
      if (found++ == 0) pivots[0] = pivots[1];
    });
  }
}

}  // namespace

BitTable::BitTable(std::vector<Word> bits, std::size_t words_in_row)
    : mask(std::move(bits)), row_words(words_in_row) {
  std::size_t count = 0;
  for (const Word word : mask) {
    first.push_back(count);
    count += count_bits(word);
  }
  rows.resize(count * row_words);
}

BitTable syndrome_table(std::span<const Word> strings, std::size_t words) {
  std::vector<Word> sensitive(words);
  for (std::size_t k = 0; k < strings.size(); ++k) sensitive[k % words] |= swap_halves(strings[k]);
  const std::size_t count = strings.size() / words;
  BitTable table(std::move(sensitive), (count + 63) / 64);
  for (std::size_t k = 0; k < count; ++k) {
    for_each_bit(strings.subspan(k * words, words), [&](std::size_t word, Word bit) {
      table.rows[table.offset(word, swap_halves(bit)) + k / 64] |= Word{1} << k % 64;
    });
  }
  return table;
}

Partition::Partition(std::size_t words) : pivots(words), rest(pivots, words) {}

Partition::Partition(const EchelonBasis& span)
    : pivots(span.pivots().begin(), span.pivots().end()), dimension(span.dimension()) {
  const auto row_of = [&](std::size_t word, Word bit) {
    return span.row(64 * word + lowest_bit(bit));
  };
  std::vector<Word> long_rows(pivots.size());
  for_each_bit(pivots, [&](std::size_t word, Word bit) {
    unsigned bits = 0;
    for (const Word part : row_of(word, bit)) bits += count_bits(part);
    if (bits > 1) long_rows[word] |= bit;
  });
  rest = BitTable(long_rows, pivots.size());
  for_each_bit(long_rows, [&](std::size_t word, Word bit) {
    Word* row = &rest.rows[rest.offset(word, bit)];
    std::copy_n(row_of(word, bit).begin(), pivots.size(), row);
    row[word] ^= bit;
  });
}

Stage::Stage(Layout slots) : layout(std::move(slots)), words(layout.words()), partition(words) {}

Stage::Stage(const Program& program, Plan chosen, const Support& support, Layout slots)
    : plan(std::move(chosen)), layout(std::move(slots)) {
  include_reach(layout, program, plan, support);
  words = layout.words();

  Support reach = support;
  EchelonBasis span(words);
  generators.resize(plan.steps.size() * words);
  for (const std::size_t k : plan.steps) {
    const std::span packed(&generators[steps.size() * words], words);
    layout.pack(program[k].generator, packed.data());
    span.insert(packed);
    steps.push_back({program[k].cos, program[k].sin, count_ys(packed)});
    reach.pass_through(program[k]);
  }
  partition = Partition(span);
  if (plan.commuting) index_steps(*this);

  for (const std::size_t k : plan.tail) {
    tail.push_back(map_of(*program[k].tableau, reach, layout));
    reach.pass_through(program[k]);
  }
}

}  // namespace paulium::engine
