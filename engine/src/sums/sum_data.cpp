#include "sums/sum_data.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// A smaller sum fits in the budget with an index of its rows.
constexpr std::size_t kBudgetOverSum = 4;
constexpr Word kExponentUnit = Word{1} << 52;
constexpr Word kExponent = 0x7FF * kExponentUnit;

std::shared_ptr<const Terms> share(Terms terms) {
  std::erase_if(terms.blocks, [](const Block& block) { return block.rows() == 0; });
  if (terms.blocks.size() == 1)
    terms.blocks[0] = Block::copy_of(terms.blocks[0].span(), terms.shape);
  return {new Terms(std::move(terms)), [](const Terms* done) {
            delete done;
            if (!any_run_is_active()) trim_pool();
          }};
}

bool is_shared(const PauliSum& sum) {
  return sum.shares_data() || sum.data().terms.use_count() > 1;
}

/// Blocks that are not const are freed.
template <class BlockList>
void write_blocks(Router& router, const SumData& data, BlockList& blocks, const Layout& layout,
                  double factor) {
  const RowShape from = data.terms->shape;
  const Relayout relayout(data.layout, layout);
  // By a hash, because equal sums may keep their terms in different orders on different ranks.
  const Word parts = data.comm.size() > 1 ? 1 : router.run().comm().size();
  const auto rank = static_cast<Word>(router.run().comm().rank());
  router.run().for_each_block(blocks, [&](std::size_t worker, auto& block) {
    Sink& sink = router.sink(worker);
    RowCursor cursor(sink);
    for_each_row(block.span(), from, [&](const Word* row) {
      if (parts > 1 && (portable_hash(data.layout, row) >> 32) % parts != rank) return;
      relayout(row, cursor.next());
      std::fill_n(cursor.next() + layout.words() + 1, sink.shape().carried(), 0);
      set_coefficient(cursor.next(), sink.shape(), factor * coefficient(row, from));
      cursor.advance(1);
    });
    cursor.flush();
    if constexpr (!std::is_const_v<BlockList>) block = Block();
  });
}

}  // namespace

PauliSum make_sum(Run& run, Width width, Layout layout, Terms terms) {
  const RowShape shape = terms.shape;
  using Counts = std::array<std::size_t, 4>;
  static std::atomic<Word> made{0};
  Counts counts{terms.size(), 0, 0, mix(++made, run.comm().rank())};
  PerWorker<Counts> parts(run);
  run.for_each_block(terms.blocks, [&](std::size_t worker, const Block& block) {
    Word imaginary = 0;
    Word exponents = 0;
    for_each_row(block.span(), shape, [&, shape](const Word* row) {
      const Word re = row[shape.words];
      const Word im = is_complex(shape.numbers) ? row[shape.words + 1] : 0;
      imaginary |= im << 1;
      // An exponent of all ones carries into the top bit.
      exponents |= ((re & kExponent) + kExponentUnit) | ((im & kExponent) + kExponentUnit);
    });
    parts[worker][1] += imaginary != 0 ? 1 : 0;
    parts[worker][2] += exponents >> 63;
  });
  parts.for_each([&](const Counts& found) {
    counts[1] += found[1];
    counts[2] += found[2];
  });
  transport::all_reduce(run.comm(), counts, Reduction::sum);
  const auto [size, complex, overflowed, stamp] = counts;
  if (overflowed > 0) throw std::overflow_error("a coefficient is past the range of a double");
  if (is_complex(shape.numbers) && complex == 0) {
    const RowShape real{shape.words};
    terms = map_rows(run, terms.blocks, shape, real, [&](const Word* row, Word* to) {
      reshape_row(row, shape, to, real);
      return true;
    });
  }
  auto data = std::make_shared<SumData>();
  data->width = width;
  data->layout = std::move(layout);
  data->terms = share(std::move(terms));
  if (run.comm().size() > 1) data->comm = run.comm();
  data->size = size;
  data->stamp = stamp;
  if (run.spill() != nullptr && size / run.comm().size() * shape.bytes() >
                                    run.options().max_memory.value() / kBudgetOverSum) {
    data->budget = run.options().max_memory;
    data->spill = std::filesystem::absolute(run.options().spill);
  }
  return PauliSum(std::move(data));
}

Comm common_comm(const Comm& a, const Comm& b) {
  if (a.size() > 1 && b.size() > 1 && a != b) {
    throw std::invalid_argument("a sum is spread over another group of ranks: gather() it first");
  }
  return a.size() > 1 ? a : b;
}

PauliString support_of(Run& run, const PauliSum& sum) {
  std::vector<Word> support = support_bits(run, *sum.data().terms);
  transport::all_reduce(sum.comm(), support, Reduction::bit_or);
  return sum.data().layout.unpack(support.data());
}

std::vector<Qubit> qubits_in_use(Run& run, const PauliSum& sum) {
  return support_of(run, sum).support();
}

Layout common_layout(Run& run, const PauliSum& a, const PauliSum& b) {
  std::vector<Qubit> qubits = qubits_in_use(run, a);
  for (const Qubit qubit : qubits_in_use(run, b)) qubits.push_back(qubit);
  return Layout::canonical_for(std::move(qubits));
}

Word portable_hash(const Layout& layout, const Word* row) {
  Word hash = 0;
  layout.for_each_letter(row, [&](Qubit qubit, Letter letter) {
    hash += mix(0x243F6A8885A308D3, 4 * Word{qubit} + static_cast<Word>(letter));
  });
  return mix(1, hash);
}

void write_share(Router& router, const PauliSum& sum, const Layout& layout, double factor) {
  write_blocks(router, sum.data(), sum.data().terms->blocks, layout, factor);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it must be the only owner.
void hand_over(Router& router, PauliSum sum, const Layout& layout) {
  if (is_shared(sum)) return write_share(router, sum, layout);
  write_blocks(router, sum.data(), const_cast<Blocks&>(sum.data().terms->blocks), layout, 1);
}

Terms share_of(Run& run, const PauliSum& sum, const Layout& layout) {
  Router router(run);
  const Route route{.from = {layout.words(), sum.data().terms->shape.numbers}};
  return router.pass(route, [&] { write_share(router, sum, layout); }).bins.take_all();
}

PauliSum copy_into(Run& run, const PauliSum& sum, const Layout& layout) {
  return make_sum(run, sum.width(), layout, share_of(run, sum, layout));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it must be the only owner.
Terms reclaim(Run& run, PauliSum sum) {
  const auto& terms = sum.data().terms;
  if (is_shared(sum)) return copy_rows(run, *terms);
  return std::move(const_cast<Terms&>(*terms));
}

PauliSum relabelled(const PauliSum& sum, Width width, Layout layout) {
  auto data = std::make_shared<SumData>();
  data->width = width;
  data->layout = std::move(layout);
  data->terms = sum.data().terms;
  data->comm = sum.comm();
  data->size = sum.size();
  data->stamp = sum.data().stamp;
  data->budget = sum.data().budget;
  data->spill = sum.data().spill;
  return PauliSum(std::move(data));
}

}  // namespace paulium::engine
