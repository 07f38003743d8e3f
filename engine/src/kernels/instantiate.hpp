#pragma once

#include "kernels/block_kernel.hpp"
#include "kernels/commuting_kernel.hpp"
#include "kernels/kernels.hpp"
#include "kernels/mixed_kernel.hpp"
#include "kernels/product_kernels.hpp"
#include "kernels/record_kernel.hpp"
#include "kernels/replay_kernel.hpp"
#include "kernels/row_kernels.hpp"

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
void run_kernel(const Stage& stage, Bucket bucket, Workspace& space, Sink& sink) {
  with_words<Simd, Most>(stage.words,
                         [&]<unsigned K>() { Kernel<Simd, K, N>(stage, space, sink).run(bucket); });
}

template <class Simd>
void run_stage(const Stage& stage, Bucket bucket, Workspace& space, Sink& sink) {
  with_numbers(sink.shape().numbers, [&]<Numbers N>() {
    constexpr bool kReal = N == Numbers::real;
    if (stage.plan.kind == Plan::Kind::commuting) {
      run_kernel<CommutingKernel, Simd, N,
                 kReal                   ? 4
                 : N == Numbers::complex ? 1
                                         : 3>(stage, bucket, space, sink);
    } else if (stage.plan.kind == Plan::Kind::blocks) {
      run_kernel<BlockKernel, Simd, N, kReal ? 2 : 0>(stage, bucket, space, sink);
    } else {
      run_kernel<MixedKernel, Simd, N, kReal ? 4 : 1>(stage, bucket, space, sink);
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
      .record_stage =
          [](const Stage& stage, Bucket bucket, Workspace& space, Sink& sink, EdgeLog& log) {
            with_words<Simd, 1>(stage.words, [&]<unsigned K>() {
              RecordKernel<Simd, K>(stage, space, sink, log).run(bucket);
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
      .replay = [](const Tape& tape,
                   const Replay& replay) { ReplayKernel<Simd>(tape, replay).run(); },
  };
}

}  // namespace paulium::engine
