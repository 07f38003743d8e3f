#include "kernels/worker.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>

#include "kernels/strings.hpp"
#include "runtime/crew.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kStagingWords = 1024;
/// A bucket of this many rows, with its tables, fits in the second-level cache.
constexpr std::size_t kBucketRows = 8192;
constexpr std::size_t kMaxBuckets = 1024;
constexpr Word kBucketSalt = 0xC2B2AE3D27D4EB4F;

}  // namespace

Worker::Worker(Crew& crew) : crew_(crew), run_(crew.run()) {}
Worker::~Worker() = default;

void Worker::start(const Route& route) {
  max_weight = run_.options().max_weight.value_or(SIZE_MAX);
  threshold = crew_.threshold();
  dropped = {crew_.scale()};
  filtered_ = {};
  route_ = route;
  to_ = {route.partition != nullptr ? route.partition->pivots.size() : route.from.words,
         route.from.values};
  staging_rows_ = std::max<std::size_t>(8, kStagingWords / route.from.stride());
  staging_.reserve(staging_rows_ * route.from.stride());
  if (to_ != route.from) reshaped_.reserve(staging_rows_ * to_.stride());
  hashes_.reserve(staging_rows_);
  string_.reserve(std::max(to_.words, route.from.words));
  space.scratch.reserve(kScratchStrings * route.from.words);
  scatter_.emplace(to_, route.bins, route.salt);
  if (route.slopes == nullptr) return;
  slope_grid_ = route.slopes->grid;
  const std::size_t sums = route.stage->steps.size() * kLanes;
  std::fill_n(space.slopes.reserve(sums), sums, 0);
}

Dropped Worker::finish(Bins& bins, std::vector<Word>& support) {
  scatter_->move_to(bins.blocks);
  for (std::size_t w = 0; w < support.size(); ++w) support[w] |= scatter_->support()[w];
  scatter_.reset();
  for (std::size_t k = 0; route_.slopes != nullptr && k < route_.stage->steps.size(); ++k) {
    const Step& step = route_.stage->steps[k];
    if (step.kind != Operation::Kind::rotation) continue;
    Word& sum = route_.slopes->sums[step.tracking.angle];
    sum = std::accumulate(slopes(k), slopes(k) + kLanes, sum);
  }
  filtered_.add(dropped.total());
  return filtered_;
}

std::size_t Worker::filter(std::size_t rows, bool cut, const Word* settled) {
  if (!cut && settled == nullptr) return rows;
  const RowShape shape = route_.from;
  const Strings<0> strings(shape.words);
  std::size_t kept = 0;
  for_each_row({staging(), rows}, shape, [&](const Word* row) {
    if (settled != nullptr && strings.is_misaligned(row, settled)) return;
    const double size = magnitude(row, shape);
    if (size < threshold || (max_weight < SIZE_MAX && weight_of(row, shape.words) > max_weight)) {
      return filtered_.add(size);
    }
    std::memmove(staging() + kept++ * shape.stride(), row, shape.bytes());
  });
  return kept;
}

void Worker::scatter(const Partition& partition, RowSpan rows, RowShape shape, Scatter& into) {
  if (into.bins() > 1) {
    run_.kernels().hash_labels(partition, rows, shape, hashes_.data(), string_.data());
  }
  into.write(rows, hashes_.data());
}

void Worker::flush(std::size_t rows) {
  if (route_.edit) route_.edit(staging(), rows);
  if (route_.stage != nullptr) {
    for (const auto& part : route_.stage->tail) {
      if (const auto* noise = std::get_if<NoiseRun>(&part)) {
        rows = run_.kernels().apply_noise(*route_.stage, *noise, staging(), rows, *this);
        continue;
      }
      run_.kernels().apply_clifford(std::get<CliffordMap>(part), staging(), rows, route_.from,
                                    string_.data());
      rows = filter(rows, max_weight < SIZE_MAX, nullptr);
    }
    if (route_.stage->tail.size() > 1) poll();
  }
  const bool skips = route_.stage != nullptr && !route_.stage->settled.empty();
  RowSpan out{staging(), filter(rows, route_.cut, skips ? route_.stage->settled.data() : nullptr)};
  if (to_ != route_.from) {
    for (std::size_t k = 0; k < out.rows; ++k) {
      reshape_row(out.data + k * route_.from.stride(), route_.from,
                  reshaped_.data() + k * to_.stride(), to_);
    }
    out.data = reshaped_.data();
  }
  Budget* budget = crew_.budget();
  if (budget == nullptr) return store(out);
  {
    const std::shared_lock writing(budget->writing);
    store(out);
  }
  if (budget->is_tight()) crew_.cut_written();
  threshold = crew_.threshold();
}

void Worker::store(RowSpan rows) {
  if (route_.partition == nullptr) return scatter_->write(rows, hashes_.data());
  scatter(*route_.partition, rows, to_, *scatter_);
}

bool Worker::has_room(std::size_t bytes) const {
  return crew_.budget() == nullptr || crew_.budget()->allows_growth(bytes, run_.threads());
}

void Worker::note_size(double size) {
  if (!sizes_) sizes_ = std::make_unique<SizeHistogram>();
  sizes_->add(size);
}

void Worker::raise_threshold() {
  if (!sizes_) return;
  // The next step may double what is kept.
  crew_.raise_for_memory(std::exchange(sizes_, {})->threshold_for(0.5));
  threshold = crew_.threshold();
}

void Worker::write(RowSpan rows) {
  for (std::size_t first = 0; first < rows.rows; first += staging_rows_) {
    const std::size_t count = std::min(staging_rows_, rows.rows - first);
    std::memcpy(staging(), rows.data + first * shape().stride(), count * shape().bytes());
    flush(count);
  }
}

void Worker::split(const Partition& partition, std::span<const RowSpan> spans, Blocks owner,
                   const std::function<void(Bucket)>& task) {
  const std::size_t rows = count_rows(spans);
  if (rows <= 4 * kBucketRows) return task(spans);

  std::vector<Blocks> buckets(std::min(rows / kBucketRows, kMaxBuckets));
  Scatter into(shape(), buckets.size(), kBucketSalt);
  for (std::size_t k = 0; k < spans.size(); ++k) {
    for (std::size_t first = 0; first < spans[k].rows; first += staging_rows_) {
      const std::size_t count = std::min(staging_rows_, spans[k].rows - first);
      scatter(partition, {spans[k].data + first * shape().stride(), count}, shape(), into);
    }
    if (k < owner.size()) owner[k] = Block();
  }
  into.move_to(buckets);
  std::vector<RowSpan> parts;
  for (Blocks& bucket : buckets) {
    poll();
    parts.clear();
    for (const Block& block : bucket) parts.push_back(block.span());
    task(parts);
    bucket.clear();
  }
}

void Worker::poll() { run_.poll(); }

}  // namespace paulium::engine
