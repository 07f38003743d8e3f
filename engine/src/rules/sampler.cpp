#include "rules/sampler.hpp"

namespace paulium::engine {

Sampler::Sampler(Word seed, const Layout& layout) : seed_(seed), nibbles_(256 * layout.words()) {
  for (std::size_t bit = 0; bit < 64 * layout.words(); ++bit) {
    const Word qubit = layout.qubits()[bit / 64 * kQubitsPerWord + bit % kQubitsPerWord];
    const Word image = random_word(seed, 4 * qubit + 2 * (bit / kQubitsPerWord % 2));
    Word* const table = &nibbles_[bit / 4 * 16];
    const unsigned known = 1U << bit % 4;
    for (unsigned value = 0; value < known; ++value) table[known + value] = table[value] ^ image;
  }
}

}  // namespace paulium::engine
