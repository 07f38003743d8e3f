#include "passes/writer.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/kernels.hpp"
#include "kernels/strings/strings.hpp"

namespace paulium::engine {

void Writer::start(const Route& route, const StringTests& tests) {
  route_ = &route;
  tests_ = &tests;
  rule = truncation_.rule(tests);
  tally = truncation_.new_tally();
  dropped_ = {};
  reshape(route.from);
  const RowShape to = route.to();
  if (to != route.from) reshaped_.reserve(staging_rows() * to.stride());
  hashes_.reserve(staging_rows());
  string_.reserve(std::max(to.words, route.from.words));
  bins_.start(to, route.bins, route.salt, run_.spill());
  if (guard_ != nullptr) guard_->watch(seat_);
}

Dropped Writer::finish(std::vector<Word>& support) {
  for (std::size_t w = 0; w < support.size(); ++w) support[w] |= bins_.support()[w];
  route_ = nullptr;
  dropped_.add(tally.total());
  return dropped_;
}

template <class Keep>
std::size_t Writer::retain(std::size_t rows, Keep keep) {
  const std::size_t stride = shape().stride();
  Word* const first = staging();
  std::size_t kept = 0;
  for (Word* row = first; row != first + rows * stride; row += stride) {
    if (keep(row)) std::memmove(first + kept++ * stride, row, stride * sizeof(Word));
  }
  return kept;
}

std::size_t Writer::apply_rule(std::size_t rows, std::size_t gates) {
  if (!truncation_.norm.is_one())
    return retain(rows, [&](Word* row) { return truncation_.apply(rule, row, shape(), dropped_); });
  return retain(rows, [&](Word* row) { return rule.apply(row, shape(), dropped_, gates); });
}

std::size_t Writer::damp(const DampingMap& map, std::size_t rows, std::size_t gates) {
  return retain(rows, [&](Word* row) {
    const double factor = map.factor(row, shape().words);
    if (factor == 1) return true;
    for (std::size_t v = shape().words; v < shape().words + shape().values(); ++v)
      row[v] = as_word(factor * as_double(row[v]));
    return rule.apply(row, shape(), dropped_, gates);
  });
}

std::size_t Writer::run_tail(const StageTask& task, std::size_t rows) {
  const Stage& stage = task.stage;
  for (const TailPart& part : stage.tail) {
    const std::size_t gates = task.earlier_gates + part.gates;
    if (const auto* noise = std::get_if<NoiseRun>(&part.map)) {
      rows = run_.kernels().apply_noise(*noise, rows, *this);
      if (!truncation_.shortcuts().noise_merges) rows = apply_rule(rows, gates);
    } else if (const auto* clifford = std::get_if<CliffordMap>(&part.map)) {
      run_.kernels().apply_clifford(*clifford, staging(), rows, shape(), string_.data());
      if (rule.sees_strings()) rows = apply_rule(rows, gates);
    } else {
      rows = damp(std::get<DampingMap>(part.map), rows, gates);
    }
  }
  if (stage.tail.size() > 1) poll();
  if (task.frozen.empty()) return rows;
  const Strings<0> strings(shape().words);
  return retain(rows, [&](Word* row) { return !strings.is_misaligned(row, task.frozen.data()); });
}

void Writer::sort_into(BinWriter& bins, const Partition* partition, RowSpan rows) {
  if (bins.bins() > 1) {
    run_.kernels().hash_labels(*partition, rows, bins.shape(), hashes_.data(), string_.data());
  }
  bins.write(rows, hashes_.data());
}

void Writer::flush(std::size_t rows) {
  const Route& route = *route_;
  if (rows == staging_rows()) speed_switches.staging_words.note();
  if (route.edit) route.edit(staging(), rows);
  if (route.task != nullptr) rows = run_tail(*route.task, rows);
  if (route.uncut != nullptr) rows = apply_rule(rows, route.draw);
  RowSpan out{staging(), rows};
  if (const RowShape to = bins_.shape(); to != route.from) {
    reshape_rows(out, route.from, reshaped_.data(), to);
    out.data = reshaped_.data();
  }
  if (guard_ == nullptr) return sort_into(bins_, route.partition, out);
  guard_->write(seat_, [&] { sort_into(bins_, route.partition, out); });
  rule = truncation_.rule(*tests_);
}

bool Writer::has_room(std::size_t bytes) {
  if (run_.spill() != nullptr) run_.spill()->make_room(bytes);
  return guard_ == nullptr || guard_->allows_growth(bytes, seat_);
}

void Writer::show_size(double size) { (sizes_ ? *sizes_ : sizes_.emplace()).add(size); }

void Writer::tighten_rule() {
  if (!sizes_) return;
  // The next step may double what is kept.
  guard_->raise_threshold(sizes_->threshold_for(0.5));
  sizes_.reset();
  rule = truncation_.rule(*tests_);
}

}  // namespace paulium::engine
