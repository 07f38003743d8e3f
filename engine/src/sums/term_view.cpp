// Reading terms where they lie.
#include "sums/term_view.hpp"

#include "passes/largest.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

TermView::TermView(const Layout& layout, const Word* rows, std::size_t size, bool is_real,
                   std::size_t thread)
    : layout_(layout),
      rows_(rows),
      size_(size),
      words_(layout.words()),
      stride_(words_ + (is_real ? 1 : 2)),
      thread_(thread) {}

std::size_t TermView::weight(std::size_t term) const { return weight_of(row(term), words_); }

Letter TermView::letter(std::size_t term, Qubit qubit) const {
  const std::optional<Slot> slot = layout_.slot(qubit);
  return slot ? letter_in(row(term)[*slot / kQubitsPerWord], *slot) : Letter::I;
}

PauliString TermView::string(std::size_t term) const { return layout_.unpack(row(term)); }

void engine::show_blocks(const Layout& layout, const Terms& terms, const BlockVisitor& visit,
                         int threads) {
  Run run({.threads = threads}, {});
  run.for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
    visit({layout, block.data(), block.rows(), !is_complex(terms.shape.numbers), worker});
  });
}

void PauliSum::for_each_block(const BlockVisitor& visit, int threads) const {
  show_blocks(data_->layout, *data_->terms, visit, threads);
}

PauliSum PauliSum::largest(std::size_t count) const {
  return comm().together([&] {
    agree_on("largest", *this, count);
    if (count >= size()) return gather();
    if (count == 0) return PauliSum().with_width(width());
    Run run(comm());
    Terms rows = copy_largest(run, data_->layout, *data_->terms, count);
    return make_sum(run, width(), data_->layout, std::move(rows)).gather();
  });
}

}  // namespace paulium
