#include "rules/size_histogram.hpp"

namespace paulium::engine {

void SizeHistogram::add(RowSpan rows, RowShape shape) {
  for_each_row(rows, shape, [&](const Word* row) { add(size_with_tangent(row, shape)); });
}

void SizeHistogram::add(const SizeHistogram& other) {
  for (std::size_t k = 0; k < counts_.size(); ++k) counts_[k] += other.counts_[k];
  total_ += other.total_;
}

double SizeHistogram::threshold_for(double share) const {
  std::size_t kept = 0;
  std::size_t bucket = counts_.size();
  while (bucket > 0 &&
         static_cast<double>(kept += counts_[bucket - 1]) <= share * static_cast<double>(total_)) {
    --bucket;
  }
  return as_double(Word{bucket} << kShift);
}

}  // namespace paulium::engine
