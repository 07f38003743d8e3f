#include "methods/gradient/pull_back.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/gradients/pull_back.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Tells of most cosets without a worth that they have none. Few have one while the operator is
/// large, so the way back reads most terms only once.
class CosetFilter {
 public:
  /// Collective. The worths are in the stage's layout, and number `count` on all ranks.
  CosetFilter(Run& run, const Stage& stage, const Terms& worths, std::size_t count)
      : run_(run),
        stage_(stage),
        bits_(std::bit_ceil(std::min(count, kMostRows) * kBitsPerRow / 64 + 1)),
        hashes_(run) {
    run.for_each_block(worths.blocks, [&](std::size_t worker, const Block& block) {
      for (const Word hash : hashes_of(worker, block.span())) {
        std::atomic_ref word(bits_[place_of(hash)]);
        if ((word.load(std::memory_order_relaxed) & bit_of(hash)) == 0) word |= bit_of(hash);
      }
    });
    transport::all_reduce(run.comm(), bits_, transport::Reduction::bit_or);
  }

  /// Writes the rows that may be in such a coset.
  void write_likely(std::size_t worker, RowSpan rows, Sink& sink) {
    const std::size_t stride = sink.shape().stride();
    RowCursor cursor(sink);
    const Word* row = rows.data;
    for (const Word hash : hashes_of(worker, rows)) {
      if ((bits_[place_of(hash)] & bit_of(hash)) != 0) cursor.copy(row, stride);
      row += stride;
    }
    cursor.flush();
  }

 private:
  static constexpr std::size_t kBitsPerRow = 8;
  static constexpr std::size_t kMostRows = std::size_t{1} << 23;

  std::size_t place_of(Word hash) const { return hash >> 6 & (bits_.size() - 1); }
  static Word bit_of(Word hash) { return Word{1} << hash % 64; }

  std::span<const Word> hashes_of(std::size_t worker, RowSpan rows) {
    hashes_[worker].resize(rows.rows + stage_.words);
    Word* const hashes = hashes_[worker].data();
    run_.kernels().hash_labels(stage_.partition, rows, {stage_.words, Numbers::forward}, hashes,
                               hashes + rows.rows);
    return {hashes, rows.rows};
  }

  Run& run_;
  const Stage& stage_;
  std::vector<Word> bits_;
  PerWorker<std::vector<Word>> hashes_;
};

std::size_t on_all_ranks(const Run& run, std::size_t count) {
  return transport::reduced(run.comm(), count, transport::Reduction::sum);
}

}  // namespace

WayBack::WayBack(Run& run, const Program& program, CircuitTraits circuit, Settings settings)
    : run_(run),
      program_(program),
      settings_(settings),
      tails_(run, nothing_, {.qubits = circuit.qubits}, /*guards_memory=*/false),
      sums_(settings.angles) {}

double WayBack::start(RawSum last, const State& state) {
  const RowShape shape = last.terms.shape;
  const auto value_of = string_values(run_, last.layout, last.terms, state);
  worths_ = {last.layout,
             map_rows(run_, last.terms.blocks, shape, shape, [&](const Word* row, Word* to) {
               std::copy_n(row, shape.words, to);
               to[shape.words] = as_word(value_of(row));
               to[shape.words + 1] = row[shape.words];
               return to[shape.words] != 0;
             })};
  auto parts =
      fold_rows(run_, worths_.terms, ExactComplexSum{}, [&](ExactComplexSum& sum, const Word* row) {
        sum.re.add(as_double(row[shape.words]) * as_double(row[shape.words + 1]));
      });
  retain_rows(worths_.terms.blocks, shape,
              [&](Word* row) { return row[shape.words + 1] = 0, true; });
  return total(run_, parts).real();
}

/// Noise is its own transpose, and a Clifford's is its inverse.
void WayBack::pull_through_tail(const Plan& plan) {
  Operations transposed;
  for (const std::size_t k : plan.tail) {
    Operation& operation = transposed.emplace_back(program_[k]);
    std::swap(operation.tableau, operation.inverse_tableau);
  }
  std::ranges::reverse(transposed);
  tails_.terms().adopt(std::move(worths_));
  tails_.enter(std::make_shared<Program>(std::move(transposed)));
  while (!tails_.finished()) tails_.run_stage();
  worths_ = tails_.terms().take();
}

void WayBack::pull(Router& router, const FittedStage& fitted, Terms before) {
  const Stage& stage = *fitted.stage;
  if (!fitted.plan.tail.empty()) pull_through_tail(fitted.plan);
  if (stage.steps.empty()) return;

  const RowShape shape{stage.words, Numbers::forward};
  const Relayout relayout(worths_.layout, stage.layout);
  const std::size_t old_words = worths_.terms.shape.words;
  Terms worths = map_rows(run_, worths_.terms.blocks, worths_.terms.shape, shape,
                          [&](const Word* row, Word* to) {
                            relayout(row, to);
                            to[shape.words] = row[old_words];
                            to[shape.words + 1] = kHoldsWorth;
                            return true;
                          });
  if (const RowShape old = before.shape; old != shape) {
    before = map_rows(run_, before.blocks, old, shape, [&](const Word* row, Word* to) {
      return reshape_row(row, old, to, shape), true;
    });
  }
  const std::size_t count = on_all_ranks(run_, worths.size());
  CosetFilter filter(run_, stage, worths, count);
  const std::size_t expected = count + std::min(16 * count, on_all_ranks(run_, before.size()));
  const Route route{
      .from = shape, .partition = &stage.partition, .bins = router.bins_for(expected, shape)};
  Written both = router.pass(route, [&] {
    router.drain(worths.blocks);
    run_.for_each_block(before.blocks, [&](std::size_t worker, Block& block) {
      filter.write_likely(worker, block.span(), router.sink(worker));
      block = Block();
    });
  });

  PerWorker<std::vector<Word>> lanes(run_);
  Written written =
      router.consume(both.bins, measure_bins(run_, both.bins), stage.partition,
                     {.from = shape, .replayed = &stage}, [&](std::size_t worker, Bucket bucket) {
                       lanes[worker].resize(stage.steps.size() * kMostLanes);
                       run_.kernels().pull_back_stage(
                           {fitted.task, settings_.least, settings_.grid, lanes[worker].data()},
                           bucket, router.workspace(worker), router.sink(worker));
                     });
  lanes.for_each([&](const std::vector<Word>& parts) {
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Operation::Derivative& by = stage.steps[k / kMostLanes].derivative;
      if (by.sign != 0) sums_[by.angle] += by.sign > 0 ? parts[k] : 0 - parts[k];
    }
  });
  ++run_.stats.stages;
  worths_ = {stage.layout, written.bins.take_all()};
}

std::vector<Word> WayBack::sums() const {
  std::vector<Word> all = sums_;
  transport::all_reduce(run_.comm(), all, transport::Reduction::sum);
  return all;
}

std::vector<double> WayBack::derivatives() const {
  std::vector<double> all;
  for (const Word sum : sums()) {
    const auto units = static_cast<double>(std::bit_cast<std::int64_t>(sum));
    all.push_back(std::ldexp(units, std::ilogb(settings_.grid) - 52));
  }
  return all;
}

void WayBack::restore(RawSum saved, std::vector<Word> sums) {
  if (sums.size() != sums_.size()) WordStream::refuse();
  worths_ = std::move(saved);
  if (run_.comm().rank() == 0) sums_ = std::move(sums);
}

}  // namespace paulium::engine
