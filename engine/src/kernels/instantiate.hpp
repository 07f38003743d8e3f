#pragma once

#include "kernels/commuting_kernel.hpp"
#include "kernels/kernels.hpp"
#include "kernels/mixed_kernel.hpp"
#include "kernels/product_kernels.hpp"
#include "kernels/row_kernels.hpp"

namespace paulium::engine {

/// Calls `body` with the word count as a constant, or with 0 for the general code.
template <class Body>
PAULIUM_INLINE void with_words(std::size_t words, Body body) {
  switch (words) {
    case 1:
      return body.template operator()<1>();
    case 2:
      return body.template operator()<2>();
    case 3:
      return body.template operator()<3>();
    case 4:
      return body.template operator()<4>();
    default:
      return body.template operator()<0>();
  }
}

template <template <class, unsigned, unsigned> class Kernel, class Simd>
void run_stage(const Stage& stage, Bucket bucket, Worker& worker) {
  with_words(stage.words, [&]<unsigned K>() {
    if (worker.shape().values == 1) {
      Kernel<Simd, K, 1>(stage, worker).run(bucket);
    } else {
      Kernel<Simd, K, 2>(stage, worker).run(bucket);
    }
  });
}

/// `Simd` must have internal linkage, so that every instantiation has too.
template <class Simd>
constexpr Kernels instantiate(const char* name) {
  return {
      .name = name,
      .run_commuting = run_stage<CommutingKernel, Simd>,
      .run_mixed = run_stage<MixedKernel, Simd>,
      .merge =
          [](Bucket bucket, Worker& worker) {
            with_words(worker.shape().words, [&]<unsigned K>() { merge<Simd, K>(bucket, worker); });
          },
      .merge_unordered =
          [](Bucket bucket, Worker& worker) {
            with_words(worker.shape().words,
                       [&]<unsigned K>() { merge_unordered<Simd, K>(bucket, worker); });
          },
      .multiply_class =
          [](const FactorPair& factors, Index target, Worker& worker) {
            with_words(worker.shape().words,
                       [&]<unsigned K>() { ClassProduct<Simd, K>(factors, worker).run(target); });
          },
      .apply_actions =
          [](const ActionTable& table, RowSpan rows, Index target, Worker& worker) {
            with_words(worker.shape().words, [&]<unsigned K>() {
              ActionProduct<Simd, K>(table, rows.data, target, worker).run(rows.rows);
            });
          },
      .apply_clifford =
          [](const CliffordMap& map, Word* rows, std::size_t count, RowShape shape, Word* scratch) {
            with_words(shape.words, [&]<unsigned K>() {
              apply_clifford<Simd, K>(map, rows, count, shape, scratch);
            });
          },
      .hash_labels =
          [](const Partition& partition, RowSpan rows, RowShape shape, Word* hashes,
             Word* scratch) {
            with_words(shape.words, [&]<unsigned K>() {
              hash_labels<Simd, K>(partition, rows, shape, hashes, scratch);
            });
          },
  };
}

}  // namespace paulium::engine
