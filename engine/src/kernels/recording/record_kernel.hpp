#pragma once

#include "kernels/recording/recorded_rotation.hpp"
#include "kernels/recording/recorded_transfer.hpp"
#include "kernels/strings/cosets.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Runs a stage at several points at once, and logs its edges. An edge that would carry too little
/// is neither logged nor applied. Like `PairKernel`, it takes the whole bucket of a mixed
/// stage, and one coset of a layer at a time.
template <class Simd, unsigned K>
class RecordKernel {
 public:
  RecordKernel(const StageTask& task, Workspace& space, Sink& sink, EdgeLog& log)
      : task_(task),
        stage_(task.stage),
        sink_(sink),
        space_(space),
        terms_(Strings<K>(task.stage.words), space.recording, sink, log),
        rotation_(terms_, space.recording, sink),
        cursor_(sink) {}

  void run(Bucket bucket) {
    const std::size_t stride = sink_.shape().stride();
    if (stage_.kind == Plan::Kind::mixed) {
      terms_.reset(count_rows(bucket));
      for (const RowSpan& span : bucket) {
        for (std::size_t k = 0; k < span.rows; ++k) terms_.load(span.data + k * stride);
      }
      for (Index step = 0, count = 0; step < stage_.steps.size(); step += count)
        run_steps(step, count = same_flips_from(step));
      terms_.write(cursor_);
    } else {
      Cosets<Simd, K> cosets(stage_, space_.cosets);
      cosets.for_each(stage_.partition, bucket, stride, [&](const Word** rows, Index count) {
        terms_.reset(count);
        for (Index k = 0; k < count; ++k) terms_.load(rows[k]);
        for (const Index index : cosets.find_active(rows, count).list()) run_steps(index, 1);
        terms_.write(cursor_);
      });
    }
    cursor_.flush();
  }

 private:
  /// How many rotations in a row flip the same qubits, as far as the reach tells. At least 1.
  Index same_flips_from(Index first) const {
    const StepReach* const reaches = terms_.log.reaches;
    Index end = first + 1;
    while (reaches[first].generator != 0 && end < stage_.steps.size() &&
           reaches[end].generator == reaches[first].generator &&
           reaches[end].levels == reaches[first].levels)
      ++end;
    return end - first;
  }

  void run_steps(Index first, Index count) {
    RecordedStep now{0, 0, terms_.log.reaches[first], Cut<Numbers::real>(sink_.rule)};
    if (count > 1) rotation_.start_shortlist(stage_.steps.data() + first, count, now);
    for (Index index = first; index < first + count; ++index) {
      const Step& step = stage_.steps[index];
      now.layer = 2 * index + 1;
      now.gates = task_.earlier_gates + step.gates;
      if (step.kind == Operation::Kind::rotation) {
        rotation_.rotate(step, stage_.generator(index), now);
      } else if (step.kind == Operation::Kind::noise) {
        apply_noise(stage_.noises[step.map], now);
      } else {
        RecordedTransfer<Simd, K>(terms_, space_.recording, stage_.transfers[step.map], now).run();
      }
      if (speed_switches.large_term_list.reached_by(terms_.table.end())) sink_.poll();
    }
    if (count > 1) rotation_.end_shortlist();
    now.cut.add_to(sink_.tally);
    terms_.tidy();
  }

  void apply_noise(const NoiseMap& noise, RecordedStep& step) {
    for (Index number = 1; number < terms_.table.end(); ++number) {
      unsigned syndrome = 0;
      noise.syndromes_of<1>(terms_.table[number], 0, &syndrome);
      if (syndrome == 0 || terms_.sizes[number] == 0) continue;
      terms_.scale(number, noise.factors[syndrome]);
      terms_.apply_rule(number, step);
    }
  }

  const StageTask& task_;
  const Stage& stage_;
  Sink& sink_;
  Workspace& space_;
  RecordedTerms<Simd, K> terms_;
  RecordedRotation<Simd, K> rotation_;
  RowCursor cursor_;
};

}  // namespace paulium::engine
