#include "kernels/products/product_tables.hpp"

#include <algorithm>
#include <numeric>

namespace paulium::engine {

LinearHash::LinearHash(std::size_t words_in_row, unsigned bit_count)
    : words(words_in_row), bits(bit_count), masks(words * bits) {
  for (std::size_t k = 0; k < masks.size(); ++k) masks[k] = mix(mix(0x452821E638D01377, k), 1);
  for (Word& mask : masks) mask ^= mask >> 29;
}

ClassedRows::ClassedRows(const std::vector<Word>& unsorted, const LinearHash& hash)
    : rows(unsorted.size()), starts(hash.classes() + 1) {
  const std::size_t stride = hash.words + 2;
  std::vector<std::uint32_t> class_of;
  for (std::size_t at = 0; at < unsorted.size(); at += stride) {
    ++starts[class_of.emplace_back(hash(&unsorted[at])) + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  classes.resize(class_of.size());
  order.resize(class_of.size());
  std::vector<std::uint32_t> next = starts;
  for (std::uint32_t k = 0; k < class_of.size(); ++k) {
    const std::size_t place = next[class_of[k]]++;
    classes[place] = class_of[k];
    order[place] = k;
    std::copy_n(&unsorted[k * stride], stride, &rows[place * stride]);
  }
}

}  // namespace paulium::engine
