#include "runtime/census.hpp"

#include <bit>
#include <numeric>

#include "paulium/transport/collectives.hpp"

namespace paulium::engine {

Census take_census(Run& run, const Bins& bins, const std::vector<Word>& support,
                   bool short_of_memory) {
  if (run.comm().size() == 1) return {measure_bins(run, bins), support, short_of_memory};
  std::vector<Word> flags = support;
  const SaveReason save_reason = run.own_save_reason();
  flags.push_back(Word{short_of_memory} | Word{save_reason == SaveReason::save} << 1 |
                  Word{save_reason == SaveReason::stop} << 2);

  // Each bit gets a counter that all the ranks cannot overflow, so that a sum gives their OR.
  const std::size_t width = std::bit_width(static_cast<unsigned>(run.comm().size()));
  const std::size_t per_word = 64 / width;
  const std::size_t bits = 64 * flags.size();
  std::vector<Word> sums(bins.count() + (bits + per_word - 1) / per_word);
  for (std::size_t bin = 0; bin < bins.count(); ++bin) sums[bin] = bins.rows_in(bin);
  Word* const counters = sums.data() + bins.count();
  for (std::size_t bit = 0; bit < bits; ++bit) {
    counters[bit / per_word] |= (flags[bit / 64] >> bit % 64 & 1) << bit % per_word * width;
  }
  transport::all_reduce(run.comm(), sums, transport::Reduction::sum);
  for (std::size_t bit = 0; bit < bits; ++bit) {
    const Word count =
        counters[bit / per_word] >> bit % per_word * width & ((Word{1} << width) - 1);
    flags[bit / 64] |= Word{count > 0} << bit % 64;
  }

  const Word last = flags.back();
  flags.pop_back();
  run.save_reason = (last & 4) != 0   ? SaveReason::stop
                    : (last & 2) != 0 ? SaveReason::save
                                      : SaveReason::none;
  return {{{sums.data(), counters}, std::accumulate(sums.data(), counters, std::size_t{0})},
          std::move(flags),
          (last & 1) != 0};
}

}  // namespace paulium::engine
