#include "sums/sum_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "paulium/transport/collectives.hpp"
#include "storage/block_pool.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// A rank may hold this much more than the mean before terms are moved.
constexpr double kTolerableImbalance = 1.1;

std::shared_ptr<const Terms> share(Terms terms) {
  std::erase_if(terms.blocks, [](const Block& block) { return block.rows() == 0; });
  if (terms.blocks.size() == 1)
    terms.blocks[0] = Block::copy_of(terms.blocks[0].span(), terms.shape);
  return {new Terms(std::move(terms)), [](const Terms* done) {
            delete done;
            if (!any_run_is_active()) trim_pool();
          }};
}

Terms shuffled(Crew& crew, Terms terms, std::function<void(Bucket, Worker&)> kernel) {
  const std::size_t rows = transport::reduced(crew.run().comm(), terms.size(), Reduction::sum);
  const Shuffle shuffle{.shape = terms.shape, .rows = rows, .kernel = std::move(kernel)};
  return shuffle(crew, [&] { crew.drain(terms.blocks); });
}

}  // namespace

PauliSum make_sum(Run& run, Width width, Layout layout, Terms terms) {
  const RowShape shape = terms.shape;
  using Counts = std::array<std::size_t, 3>;
  Counts counts{terms.size()};
  fold_rows(run, terms, Counts{}, [&](Counts& found, const Word* row) {
    const Complex value = coefficient(row, shape);
    found[1] += value.imag() != 0 ? 1 : 0;
    found[2] += std::isfinite(value.real()) && std::isfinite(value.imag()) ? 0 : 1;
  }).for_each([&](const Counts& found) {
    counts[1] += found[1];
    counts[2] += found[2];
  });
  transport::all_reduce(run.comm(), counts, Reduction::sum);
  const auto [size, complex, overflowed] = counts;
  if (overflowed > 0) throw std::overflow_error("a coefficient is past the range of a double");
  if (shape.values > 1 && complex == 0) {
    const RowShape real{shape.words, 1};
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
  return PauliSum(std::move(data));
}

Comm common_comm(const Comm& a, const Comm& b) {
  if (a.size() > 1 && b.size() > 1 && a != b) {
    throw std::invalid_argument("a sum is spread over another group of ranks: gather() it first");
  }
  return a.size() > 1 ? a : b;
}

std::vector<Word> support_bits(Run& run, const Terms& terms) {
  std::vector<Word> support(terms.shape.words);
  const auto add = [&](std::vector<Word>& bits, const Word* row) {
    for (std::size_t w = 0; w < support.size(); ++w) {
      if ((row[w] & ~bits[w]) != 0) bits[w] |= row[w];
    }
  };
  fold_rows(run, terms, support, add).for_each([&](const std::vector<Word>& part) {
    add(support, part.data());
  });
  return support;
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

void write_share(Crew& crew, const PauliSum& sum, const Layout& layout, double factor) {
  const SumData& data = sum.data();
  const RowShape from = data.terms->shape;
  const Relayout relayout(data.layout, layout);
  // By a hash, because equal sums may keep their terms in different orders on different ranks.
  const Word parts = data.comm.size() > 1 ? 1 : crew.run().comm().size();
  const auto rank = static_cast<Word>(crew.run().comm().rank());
  crew.run().for_each_block(data.terms->blocks, [&](std::size_t index, const Block& block) {
    Worker& worker = crew.worker(index);
    RowOutlet outlet(worker);
    for_each_row(block.span(), from, [&](const Word* row) {
      if (parts > 1 && (portable_hash(data.layout, row) >> 32) % parts != rank) return;
      relayout(row, outlet.next());
      set_coefficient(outlet.next(), worker.shape(), factor * coefficient(row, from));
      outlet.advance(1);
    });
    outlet.flush();
  });
}

Terms share_of(Run& run, const PauliSum& sum, const Layout& layout) {
  Crew crew(run);
  const Route route{.from = {layout.words(), sum.data().terms->shape.values}};
  return crew.pass(route, [&] { write_share(crew, sum, layout); }).bins.take_all();
}

PauliSum copy_into(Run& run, const PauliSum& sum, const Layout& layout) {
  return make_sum(run, sum.width(), layout, share_of(run, sum, layout));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it must be the only owner.
Terms reclaim(Run& run, PauliSum sum) {
  const auto& terms = sum.data().terms;
  if (sum.shares_data() || terms.use_count() > 1) return copy_rows(run, *terms);
  return std::move(const_cast<Terms&>(*terms));
}

Terms copy_rows(Run& run, const Terms& terms) {
  Terms copy{terms.shape, Blocks(terms.blocks.size())};
  run.for_each_block(terms.blocks, [&](std::size_t /*worker*/, const Block& block) {
    Block& mine = copy.blocks[&block - terms.blocks.data()] = Block(terms.shape);
    mine.set_rows(block.rows());
    std::copy_n(block.data(), block.rows() * terms.shape.stride(), mine.data());
  });
  return copy;
}

PauliSum relabelled(const PauliSum& sum, Width width, Layout layout) {
  auto data = std::make_shared<SumData>();
  data->width = width;
  data->layout = std::move(layout);
  data->terms = sum.data().terms;
  data->comm = sum.comm();
  data->size = sum.size();
  return PauliSum(std::move(data));
}

Terms Shuffle::operator()(Crew& crew, const std::function<void()>& write) const {
  const Partition singletons(shape.words);
  const Route route{
      .from = shape, .edit = edit, .partition = &singletons, .bins = crew.bins_for(rows, shape)};
  Bins bins = crew.pass(route, write).bins;
  return crew.consume(bins, take_census(crew.run(), bins), singletons, {.from = shape}, kernel)
      .bins.take_all();
}

Terms merge_rows(Crew& crew, Terms terms) {
  return shuffled(crew, std::move(terms), crew.run().kernels().merge);
}

Terms balance(Crew& crew, Terms terms) {
  const Comm& comm = crew.run().comm();
  if (comm.size() == 1) return terms;
  constexpr std::size_t kNegligible = 1024;
  const std::size_t most = transport::reduced(comm, terms.size(), Reduction::max);
  const std::size_t mean = transport::reduced(comm, terms.size(), Reduction::mean);
  if (most < kNegligible ||
      static_cast<double>(most) <= kTolerableImbalance * static_cast<double>(mean)) {
    return terms;
  }
  const double in_last_stage = crew.run().stats.imbalance;
  terms = shuffled(crew, std::move(terms), [](Bucket bucket, Worker& worker) {
    for (const RowSpan rows : bucket) worker.write(rows);
  });
  crew.run().stats.imbalance = in_last_stage;
  return terms;
}

}  // namespace paulium::engine
