#include "passes/shuffle.hpp"

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

using transport::Reduction;

/// A rank may hold this much more than the mean before terms are moved.
constexpr double kTolerableImbalance = 1.1;

Terms shuffled(Router& router, Terms terms, BucketKernel kernel) {
  const std::size_t rows = transport::reduced(router.run().comm(), terms.size(), Reduction::sum);
  const Shuffle shuffle{.shape = terms.shape, .rows = rows, .kernel = kernel};
  return shuffle(router, [&] { router.drain(terms.blocks); });
}

}  // namespace

Terms Shuffle::operator()(Router& router, const std::function<void()>& write) const {
  const Partition singletons(shape.words);
  const Route route{
      .from = shape, .edit = edit, .partition = &singletons, .bins = router.bins_for(rows, shape)};
  Bins bins = router.pass(route, write).bins;
  const auto task = [&](std::size_t worker, Bucket bucket) {
    kernel(bucket, router.workspace(worker), router.sink(worker));
  };
  return router.consume(bins, measure_bins(router.run(), bins), singletons, {.from = shape}, task)
      .bins.take_all();
}

std::function<void(Word*, std::size_t)> place_coefficients(std::size_t words, const bool& second) {
  return [words, &second](Word* rows, std::size_t count) {
    for (Word* value = rows + words; count > 0; --count, value += words + 4) {
      value[2] = second ? std::exchange(value[0], 0) : 0;
      value[3] = second ? std::exchange(value[1], 0) : 0;
    }
  };
}

Terms merge_rows(Router& router, Terms terms) {
  return shuffled(router, std::move(terms), router.run().kernels().merge);
}

Terms merge_in_no_order(Run& run, Terms terms) {
  Router router(run);
  return shuffled(router, std::move(terms), run.kernels().merge_unordered);
}

Terms balance(Router& router, Terms terms) {
  const Comm& comm = router.run().comm();
  if (comm.size() == 1) return terms;
  const std::size_t most = transport::reduced(comm, terms.size(), Reduction::max);
  const std::size_t mean = transport::reduced(comm, terms.size(), Reduction::mean);
  if (static_cast<double>(most) <= kTolerableImbalance * static_cast<double>(mean) ||
      !speed_switches.balanced_rows.reached_by(most)) {
    return terms;
  }
  const double in_last_stage = router.run().stats.imbalance;
  terms = shuffled(router, std::move(terms), [](Bucket bucket, Workspace& /*space*/, Sink& sink) {
    for (const RowSpan rows : bucket) sink.write(rows);
  });
  router.run().stats.imbalance = in_last_stage;
  return terms;
}

}  // namespace paulium::engine
