#pragma once

#include "kernels/grouping.hpp"
#include "kernels/tiles.hpp"

namespace paulium::engine {

/// Runs a layer of transfer matrices, one coset at a time. For each step, the rows that differ only
/// on its qubits are gathered into a vector, which is multiplied by the matrix on SIMD lanes.
template <class Simd, unsigned K, Numbers N>
class BlockKernel {
  using Batch = typename Simd::Batch;
  using Term = TermArithmetic<N>;
  static constexpr unsigned C = doubles_in(N);

 public:
  BlockKernel(const Stage& stage, Worker& worker)
      : stage_(stage),
        worker_(worker),
        space_(worker.space),
        strings_(stage.words),
        rests_(strings_, space_.strings, 2) {}

  void run(Bucket bucket) {
    Index* const active = space_.active.reserve(stage_.steps.size());
    RowOutlet outlet(worker_);
    for_each_coset<Simd, K>(stage_, bucket, worker_, stride(), [&](const Word** rows, Index count) {
      const Index steps = list_active<Simd, K>(stage_, rows, count, space_, active);
      Word* const list = space_.rows.reserve(count * stride());
      for (count_ = 0; count_ < count; ++count_) copy_row(rows[count_], list + count_ * stride());
      for (Index k = 0; k < steps && count_ > 0; ++k) run_step(active[k]);
      for (std::size_t k = 0; k < count_; ++k) {
        copy_row(space_.rows.data() + k * stride(), outlet.next());
        outlet.advance(1);
      }
    });
    outlet.flush();
    worker_.dropped.add(losses_.total());
  }

 private:
  static constexpr std::size_t kPollFrom = 4096;

  std::size_t stride() const { return strings_.words() + C; }
  PAULIUM_INLINE void copy_row(const Word* from, Word* to) const {
    for (std::size_t w = 0; w < stride(); ++w) to[w] = from[w];
  }

  /// Keeps the rows for which `keep(row)` is true. It may change them.
  template <class Keep>
  PAULIUM_INLINE void retain(Keep keep) {
    Word* const list = space_.rows.data();
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count_; ++k) {
      Word* const row = list + k * stride();
      const bool stays = keep(row);
      copy_row(row, list + kept * stride());
      kept += static_cast<std::size_t>(stays);
    }
    count_ = kept;
  }

  void run_step(Index index) {
    const Step& step = stage_.steps[index];
    const RowShape shape{strings_.words(), C};
    if (step.kind == Operation::Kind::noise) return damp(stage_.noises[step.map]);
    const TransferMap& map = stage_.transfers[step.map];
    if (map.arity == 1) {
      multiply<4>(index, map);
    } else if (map.arity == 2) {
      multiply<16>(index, map);
    } else {
      multiply<64>(index, map);
    }
    if (worker_.max_weight < SIZE_MAX) {
      retain([&](const Word* row) {
        if (weight_of(row, strings_.words()) <= worker_.max_weight) return true;
        return worker_.dropped.add(magnitude(row, shape)), false;
      });
    }
    if (count_ < kPollFrom) return;
    worker_.poll();
    worker_.make_room(
        count_ * stride() * sizeof(Word) * static_cast<std::size_t>(step.fan),
        [&](auto test) { retain([&](const Word* row) { return !test(magnitude(row, shape)); }); });
  }

  void damp(const NoiseMap& noise) {
    Tally dropped = worker_.new_tally();
    retain([&](Word* row) {
      double value[C];  // NOLINT(modernize-avoid-c-arrays)
      Term::read(row + strings_.words(), value);
      Term::damp(value, noise.factors[strings_.syndrome(noise, row)]);
      const bool lives = Term::keep(value, worker_.threshold, dropped);
      Term::write(value, row + strings_.words());
      return lives;
    });
    worker_.dropped.add(dropped);
  }

  /// Moves the rows into vectors of this size, one for each string that is left when the step's
  /// qubits are cleared. Each vector has a word that tells which of its entries are present.
  template <unsigned Size>
  void gather(const TransferMap& map) {
    rests_.reset(count_);
    auto rests = rests_;
    Word* const present = space_.present.reserve(count_ + 2);
    double* const vectors = space_.values.reserve((count_ + 1) * Size * C);
    const Word* const all_bits = map.strings.data() + (Size - 1) * strings_.words();
    Temporary<K> rest(space_.scratch.data());
    const Word* row = space_.rows.data();
    for (std::size_t k = 0; k < count_; ++k, row += stride()) {
      const unsigned code = map.code_of(row);
      for (std::size_t w = 0; w < strings_.words(); ++w) rest[w] = row[w] & ~all_bits[w];
      present[rests.end()] = 0;
      const std::size_t number = rests.intern(rest);
      present[number] |= Word{1} << code;
      Term::read(row + strings_.words(), vectors + (number * Size + code) * C);
    }
    rests_ = rests;
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays)
  template <unsigned Size>
  void multiply(Index index, const TransferMap& map) {
    constexpr unsigned kRegisters = (Size + Simd::kWidth - 1) / Simd::kWidth;
    gather<Size>(map);
    TileMath<Simd, N> math(stage_.steps[index], index, 0, 0, worker_);
    const auto rests = rests_;
    const Word* const letters = map.strings.data();
    std::size_t count = 0;
    for (Index number = 1; number < rests.end(); ++number) {
      const double* const vector = space_.values.data() + std::size_t{number} * Size * C;
      Batch sums[kRegisters][C];
      for (auto& sum : sums) {
        for (Batch& part : sum) part = Batch(0.0);
      }
      // In the order of the codes, which is the same however the rows arrived.
      for (Word rest = space_.present.data()[number]; rest != 0; rest &= rest - 1) {
        const double* const column = map.column(lowest_bit(rest));
        for (unsigned r = 0; r < kRegisters; ++r) {
          for (unsigned v = 0; v < C; ++v) {
            sums[r][v] +=
                Simd::load(column + r * Simd::kWidth) * Batch(vector[lowest_bit(rest) * C + v]);
          }
        }
      }
      alignas(64) double result[C][kRegisters * Simd::kWidth];
      Word kept = 0;
      for (unsigned r = 0; r < kRegisters; ++r) {
        kept |= Word{math.cut(sums[r])} << r * Simd::kWidth;
        for (unsigned v = 0; v < C; ++v) Simd::store(result[v] + r * Simd::kWidth, sums[r][v]);
      }
      Word* row =
          space_.rows.reserve((count + Size) * stride(), count * stride()) + count * stride();
      count += count_bits(kept);
      for (; kept != 0; kept &= kept - 1) {
        strings_.combine(rests[number], letters + lowest_bit(kept) * strings_.words(), row);
        row += strings_.words();
        for (unsigned v = 0; v < C; ++v) *row++ = as_word(result[v][lowest_bit(kept)]);
      }
    }
    count_ = count;
    math.add_losses(losses_.sums);
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  const Stage& stage_;
  Worker& worker_;
  Workspace& space_;
  Strings<K> strings_;
  StringTable<Simd, K> rests_;
  /// The rows of the coset, in the work space.
  std::size_t count_ = 0;
  LaneLosses losses_;
};

}  // namespace paulium::engine
