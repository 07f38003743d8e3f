#pragma once

#include "kernels/gradients/pull_back.hpp"
#include "kernels/stages/block_kernel.hpp"

namespace paulium::engine {

/// The way back through what `BlockKernel` runs. Matrices have no angle, so the log of a step has
/// only the strings before it.
template <class Simd>
class BlockPullBack : BlockKernel<Simd, 0, Numbers::forward> {
  using Base = BlockKernel<Simd, 0, Numbers::forward>;
  using Base::count_, Base::rests_, Base::space_, Base::stage_, Base::stride, Base::strings_;

 public:
  BlockPullBack(const StageTask& task, Workspace& space, Sink& sink)
      : Base(task, space, sink), own_(space.pulling), rows_(own_, task.stage.words) {}

  void run(Bucket bucket) {
    RowCursor cursor(this->sink_);
    this->cosets_.for_each(stage_.partition, bucket, stride(), [&](const Word** rows, Index count) {
      rows_.clear();
      rows_.add(rows, count);
      if (const std::span terms = rows_.terms(); !terms.empty())
        pull_back(this->cosets_.find_active(terms.data(), terms.size()).list(), cursor);
    });
    cursor.flush();
  }

 private:
  void pull_back(std::span<const Index> steps, RowCursor& cursor) {
    const std::size_t words = strings_.words();
    std::size_t* const starts = own_.ends.reserve(steps.size() + 1);
    starts[0] = 0;
    this->load(rows_.terms());
    for (std::size_t k = 0; k < steps.size(); ++k) {
      starts[k + 1] = starts[k] + count_ * words;
      Word* const log = own_.strings.reserve(starts[k + 1], starts[k]) + starts[k];
      for (std::size_t row = 0; row < count_; ++row)
        strings_.copy(space_.rows.data() + row * stride(), log + row * words);
      this->run_step(steps[k]);
    }
    this->load(rows_.worths());
    for (std::size_t k = steps.size(); k-- > 0;) {
      const Step& step = stage_.steps[steps[k]];
      if (step.kind == Operation::Kind::noise) {
        this->terms().retain([&](const Word* string, double* worth) {
          return (*worth *= stage_.noises[step.map].factor(string)) != 0;
        });
        continue;
      }
      const TransferMap& map = stage_.transfers[step.map];
      const std::span<const Word> before(own_.strings.data() + starts[k],
                                         starts[k + 1] - starts[k]);
      Base::with_size(map, [&]<unsigned Size>() { multiply_back<Size>(map, before); });
      if (speed_switches.large_term_list.reached_by(count_)) this->sink_.poll();
    }
    for (std::size_t row = 0; row < count_; ++row) {
      space_.rows.data()[row * stride() + words + 1] = 0;
      cursor.copy(space_.rows.data() + row * stride(), stride());
    }
  }

  /// Replaces the list by the worths of these strings.
  template <unsigned Size>
  void multiply_back(const TransferMap& map, std::span<const Word> before) {
    this->template gather<Size>(map);
    const std::size_t words = strings_.words();
    const Word* const all_bits = map.strings.data() + (Size - 1) * words;
    Word* row = space_.rows.reserve((before.size() / words + 1) * stride());
    count_ = 0;
    for (const Word* string = before.data(); string != before.data() + before.size();
         string += words) {
      for (std::size_t w = 0; w < words; ++w) row[w] = string[w] & ~all_bits[w];
      const std::size_t number = rests_.find(row);
      if (number == 0) continue;
      const unsigned code = map.code_of(string);
      const double* const after = space_.vectors.data() + number * Size * 2;
      double worth = 0;
      for (Word rest = space_.present.data()[number] & map.images[code]; rest != 0;
           rest &= rest - 1)
        worth += map.column(code)[lowest_bit(rest)] * after[2 * lowest_bit(rest)];
      if (worth == 0) continue;
      strings_.copy(string, row);
      row[words] = as_word(worth);
      row[words + 1] = 0;
      row += stride();
      ++count_;
    }
  }

  PullBackSpace& own_;
  RowsByKind rows_;
};

}  // namespace paulium::engine
