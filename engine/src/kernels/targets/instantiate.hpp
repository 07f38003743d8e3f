#pragma once

#include "kernels/centered/centered_kernel.hpp"
#include "kernels/centered/spin_kernel.hpp"
#include "kernels/gradients/block_pull_back.hpp"
#include "kernels/gradients/pair_pull_back.hpp"
#include "kernels/kernels.hpp"
#include "kernels/products/product_kernels.hpp"
#include "kernels/recording/record_kernel.hpp"
#include "kernels/recording/replay_kernel.hpp"
#include "kernels/rows/image_kernel.hpp"
#include "kernels/rows/row_maps.hpp"
#include "kernels/stages/block_kernel.hpp"
#include "kernels/stages/pair_kernel.hpp"

namespace paulium::engine {

/// Calls `body` with the word count as a constant if it is at most `Most`, and otherwise with 0 for
/// the general code. Each constant is another copy of a kernel to compile, so the rarer kernels
/// have few, and so does the fallback for CPUs without SIMD.
template <class Simd, unsigned Most = 4, class Body>
PAULIUM_INLINE void with_words(std::size_t words, Body body) {
  if constexpr (Most > 0 && Simd::kWidth > 1) {
    if (words == Most) return body.template operator()<Most>();
    with_words<Simd, Most - 1>(words, body);
  } else {
    body.template operator()<0>();
  }
}

template <template <class, unsigned, Numbers> class Kernel, class Simd, Numbers N, unsigned Most>
void run_kernel(const StageTask& task, Bucket bucket, Workspace& space, Sink& sink) {
  with_words<Simd, Most>(task.stage.words,
                         [&]<unsigned K>() { Kernel<Simd, K, N>(task, space, sink).run(bucket); });
}

template <class Simd>
void run_stage(const StageTask& task, Bucket bucket, Workspace& space, Sink& sink) {
  if (task.stage.kind == Plan::Kind::centered) {
    return with_words<Simd, 5>(task.stage.words, [&]<unsigned K>() {
      CenteredKernel<Simd, K>(task, space, sink).run(bucket);
    });
  }
  with_numbers(sink.shape().numbers, [&]<Numbers N>() {
    if (task.stage.kind == Plan::Kind::blocks) {
      run_kernel<BlockKernel, Simd, N, N == Numbers::real ? 2 : 0>(task, bucket, space, sink);
    } else {
      run_kernel<PairKernel, Simd, N, has_tangent(N) ? 3 : 4>(task, bucket, space, sink);
    }
  });
}

/// `Simd` must have internal linkage, so that every instantiation has too.
template <class Simd>
constexpr Kernels instantiate(const char* name) {
  return {
      .name = name,
      .lanes = Simd::kWidth,
      .run_stage = run_stage<Simd>,
      .pull_back_stage =
          [](const PullBack& pull, Bucket bucket, Workspace& space, Sink& sink) {
            if (pull.task.stage.kind == Plan::Kind::blocks)
              return BlockPullBack<Simd>(pull.task, space, sink).run(bucket);
            with_words<Simd, 3>(pull.task.stage.words, [&]<unsigned K>() {
              PairPullBack<Simd, K>(pull, space, sink).run(bucket);
            });
          },
      .record_stage =
          [](const StageTask& task, Bucket bucket, Workspace& space, Sink& sink, EdgeLog& log) {
            with_words<Simd, 1>(task.stage.words, [&]<unsigned K>() {
              RecordKernel<Simd, K>(task, space, sink, log).run(bucket);
            });
          },
      .merge =
          [](Bucket bucket, Workspace& space, Sink& sink) {
            with_words<Simd>(sink.shape().words,
                             [&]<unsigned K>() { merge<Simd, K>(bucket, space, sink); });
          },
      .merge_unordered =
          [](Bucket bucket, Workspace& space, Sink& sink) {
            with_words<Simd>(sink.shape().words,
                             [&]<unsigned K>() { merge_unordered<Simd, K>(bucket, space, sink); });
          },
      .multiply_class =
          [](const FactorPair& factors, Index target, Workspace& space, Sink& sink) {
            with_words<Simd>(sink.shape().words, [&]<unsigned K>() {
              ClassProduct<Simd, K>(factors, space, sink).run(target);
            });
          },
      .apply_actions =
          [](const ActionTable& table, RowSpan rows, Index target, Workspace& space, Sink& sink) {
            with_words<Simd>(sink.shape().words, [&]<unsigned K>() {
              ActionProduct<Simd, K>(table, rows.data, target, space, sink).run(rows.rows);
            });
          },
      .apply_noise =
          [](const NoiseRun& run, std::size_t count, Sink& sink) {
            with_numbers(sink.shape().numbers, [&]<Numbers N>() {
              with_words<Simd, N == Numbers::real ? 4 : 0>(sink.shape().words, [&]<unsigned K>() {
                count = apply_noise<Simd, K, N>(run, count, sink);
              });
            });
            return count;
          },
      .apply_clifford =
          [](const CliffordMap& map, Word* rows, std::size_t count, RowShape shape, Word* scratch) {
            with_words<Simd>(shape.words, [&]<unsigned K>() {
              apply_clifford<Simd, K>(map, rows, count, shape, scratch);
            });
          },
      .hash_labels =
          [](const Partition& partition, RowSpan rows, RowShape shape, Word* hashes,
             Word* scratch) {
            with_words<Simd>(shape.words, [&]<unsigned K>() {
              hash_labels<Simd, K>(partition, rows, shape, hashes, scratch);
            });
          },
      .choose_images =
          [](const ImageTable& table, const ImageBatch& batch, Word* scratch) {
            const bool alike = batch.words == table.words && table.words == table.group->words;
            with_words<Simd>(alike || table.words > 1 ? table.words : 0, [&]<unsigned K>() {
              ImageKernel<Simd, K>(table, batch, scratch).run();
            });
          },
      .active_steps =
          [](const Stage& stage, const Word* string, CosetSpace& space) {
            return Cosets<Simd, 0>(stage, space).find_active(&string, 1).list();
          },
      .replay = [](const Tape& tape,
                   const Replay& replay) { ReplayKernel<Simd>(tape, replay).run(); },
      .follow_spins = SpinKernel<Simd>::run,
  };
}

}  // namespace paulium::engine
