#pragma once

#include "kernels/sink.hpp"
#include "kernels/stages/arithmetic.hpp"
#include "kernels/strings/cosets.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Runs a layer of transfer matrices, one coset at a time. For each step, the rows that differ only
/// on its qubits are gathered into a vector, which is multiplied by the matrix on SIMD lanes.
template <class Simd, unsigned K, Numbers N>
class BlockKernel {
  using Batch = typename Simd::Batch;
  using Term = TermArithmetic<N>;
  static constexpr unsigned C = doubles_in(N);

 public:
  BlockKernel(const StageTask& task, Workspace& space, Sink& sink)
      : task_(task),
        stage_(task.stage),
        sink_(sink),
        space_(space.blocks),
        strings_(task.stage.words),
        cosets_(task.stage, space.cosets),
        rests_(strings_, space_.table, 2) {}

  void run(Bucket bucket) {
    RowCursor cursor(sink_);
    cosets_.for_each(stage_.partition, bucket, stride(), [&](const Word** rows, Index count) {
      const std::span active = cosets_.find_active(rows, count).list();
      load({rows, count});
      for (std::size_t k = 0; k < active.size() && count_ > 0; ++k) run_step(active[k]);
      for (std::size_t k = 0; k < count_; ++k)
        cursor.copy(space_.rows.data() + k * stride(), stride());
    });
    cursor.flush();
  }

 protected:
  std::size_t stride() const { return strings_.words() + C; }
  RowArray<Simd, K, N> terms() { return {strings_, space_.rows.data(), count_}; }

  void load(std::span<const Word* const> rows) {
    Word* const list = space_.rows.reserve(rows.size() * stride());
    for (count_ = 0; count_ < rows.size(); ++count_)
      std::memcpy(list + count_ * stride(), rows[count_], stride() * sizeof(Word));
  }

  /// Calls `body` with the size of the map's matrix as a constant.
  template <class Body>
  PAULIUM_INLINE static void with_size(const TransferMap& map, Body body) {
    if (map.arity == 1) return body.template operator()<4>();
    if (map.arity == 2) return body.template operator()<16>();
    body.template operator()<64>();
  }

  void run_step(Index index) {
    const Step& step = stage_.steps[index];
    if (step.kind == Operation::Kind::noise) {
      apply_noise(stage_.noises[step.map]);
    } else {
      const TransferMap& map = stage_.transfers[step.map];
      with_size(map, [&]<unsigned Size>() { multiply<Size>(map); });
    }
    if (step.is_judged_by(sink_.rule))
      judge_terms<N>(terms(), sink_, strings_.words(), task_.earlier_gates + step.gates);
    if (step.kind == Operation::Kind::noise || !speed_switches.large_term_list.reached_by(count_))
      return;
    pause_between_steps<N>(
        terms(), sink_, count_ * stride() * sizeof(Word) * static_cast<std::size_t>(step.fan_out));
  }

  void apply_noise(const NoiseMap& noise) {
    Cut<N> cut(sink_.rule);
    terms().retain([&](const Word* string, double* value) {
      Term::apply_noise(value, noise.factor(string));
      return cut(value) != 0;
    });
    cut.add_to(sink_.tally);
  }

  /// Moves the rows into vectors of this size, one for each string that is left when the step's
  /// qubits are cleared. Each vector has a word that tells which of its entries are present.
  template <unsigned Size>
  void gather(const TransferMap& map) {
    rests_.reset(count_);
    auto rests = rests_;
    Word* const present = space_.present.reserve(count_ + 2);
    double* const vectors = space_.vectors.reserve((count_ + 1) * Size * C);
    const Word* const all_bits = map.strings.data() + (Size - 1) * strings_.words();
    Temporary<K> rest = Scratch<K>(space_.scratch, strings_, 1)[0];
    const Word* row = space_.rows.data();
    for (std::size_t k = 0; k < count_; ++k, row += stride()) {
      const unsigned code = map.code_of(row);
      for (std::size_t w = 0; w < strings_.words(); ++w) rest[w] = row[w] & ~all_bits[w];
      present[rests.end()] = 0;
      const std::size_t number = rests.intern(rest);
      present[number] |= Word{1} << code;
      read_numbers<N>(row + strings_.words(), vectors + (number * Size + code) * C);
    }
    rests_ = rests;
  }

  // NOLINTBEGIN(modernize-avoid-c-arrays)
  template <unsigned Size>
  void multiply(const TransferMap& map) {
    constexpr unsigned kRegisters = (Size + Simd::kWidth - 1) / Simd::kWidth;
    gather<Size>(map);
    Cut<N, Simd> cut(sink_.rule);
    const auto rests = rests_;
    const Word* const letters = map.strings.data();
    std::size_t count = 0;
    for (Index number = 1; number < rests.end(); ++number) {
      const double* const vector = space_.vectors.data() + std::size_t{number} * Size * C;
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
        kept |= Word{cut(sums[r])} << r * Simd::kWidth;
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
    cut.add_to(sink_.tally);
  }
  // NOLINTEND(modernize-avoid-c-arrays)

  const StageTask& task_;
  const Stage& stage_;
  Sink& sink_;
  BlockSpace& space_;
  Strings<K> strings_;
  Cosets<Simd, K> cosets_;
  StringTable<Simd, K> rests_;
  /// The rows of the coset, in the workspace.
  std::size_t count_ = 0;
};

}  // namespace paulium::engine
