// Sums from labels and arrays.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <stdexcept>

#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// Each thread takes one stretch of the terms, so that equal strings are added in the order given.
template <class Visit>
void for_each_stretch(Run& run, std::size_t terms, Visit visit) {
  const std::size_t parts = std::min(run.threads(), speed_switches.listed_terms.pieces(terms));
  run.parallel(parts, [&](std::size_t /*worker*/, std::size_t part) {
    visit(part, terms * part / parts, terms * (part + 1) / parts);
  });
}

/// `write(term, row)` writes a string, and returns its coefficient. Each thread has a copy of it.
template <class Write>
PauliSum from_rows(Run& run, Width width, const Layout& layout, Numbers numbers, std::size_t terms,
                   const Write& write) {
  Router router(run);
  const Shuffle merge{{layout.words(), numbers}, terms, {}, run.kernels().merge};
  const auto write_stretch = [&](std::size_t part, std::size_t first, std::size_t end) {
    Write mine = write;
    RowCursor cursor(router.sink(part));
    for (std::size_t term = first; term < end; ++term) {
      if (term % speed_switches.listed_terms.size == 0 && term > 0) run.poll();
      set_coefficient(cursor.next(), merge.shape, mine(term, cursor.next()));
      cursor.advance(1);
    }
    cursor.flush();
  };
  return make_sum(run, width, layout,
                  merge(router, [&] { for_each_stretch(run, terms, write_stretch); }));
}

Layout layout_for(std::span<const Word> support) {
  std::vector<Qubit> qubits;
  for (std::size_t w = 0; w < support.size(); ++w) {
    for (Word rest = occupied_bits(support[w]); rest != 0; rest &= rest - 1) {
      qubits.push_back(static_cast<Qubit>(w * kQubitsPerWord + lowest_bit(rest)));
    }
  }
  return Layout::canonical(qubits);
}

PauliSum from_terms(std::span<const Term> terms, std::optional<std::size_t> num_qubits) {
  Width width = num_qubits ? Width::exactly(*num_qubits) : Width{};
  std::vector<Word> support;
  Numbers numbers = Numbers::real;
  for (const Term& term : terms) {
    check_finite(term.coefficient,
                 [&] { return "the coefficient of " + term.string.sparse_label(); });
    width = common_width(width, term.string.width());
    support.resize(words_for(width.qubits));
    for (const auto& [index, bits] : term.string.pieces()) support[index] |= bits;
    if (term.coefficient.imag() != 0) numbers = Numbers::complex;
  }
  const Layout layout = layout_for(support);
  Run run(options_for_terms(terms.size()), {});
  return from_rows(run, width, layout, numbers, terms.size(), [&](std::size_t term, Word* row) {
    return layout.pack(terms[term].string, row), terms[term].coefficient;
  });
}

std::vector<Term> parse_all(std::span<const std::pair<std::string_view, Complex>> labelled) {
  std::vector<Term> terms;
  for (const auto& [label, value] : labelled) terms.push_back({parse_label(label), value});
  return terms;
}

const PauliSum& empty_sum() {
  static const PauliSum sum = [] {
    auto data = std::make_shared<SumData>();
    data->terms = std::make_shared<Terms>();
    return PauliSum(std::move(data));
  }();
  return sum;
}

}  // namespace

PauliSum::PauliSum() : PauliSum(empty_sum()) {}

PauliSum::PauliSum(std::string_view text, std::optional<std::size_t> num_qubits)
    : PauliSum(parse_terms(text), num_qubits) {}

PauliSum::PauliSum(std::span<const Term> terms, std::optional<std::size_t> num_qubits)
    : PauliSum(from_terms(terms, num_qubits)) {}

PauliSum::PauliSum(std::initializer_list<std::pair<std::string_view, Complex>> terms,
                   std::optional<std::size_t> num_qubits)
    : PauliSum(parse_all(terms), num_qubits) {}

PauliSum PauliSum::from_arrays(std::span<const Word> x, std::span<const Word> z,
                               std::span<const Complex> coefficients, std::size_t num_qubits) {
  const Width width = Width::exactly(num_qubits);
  const std::size_t words = (num_qubits + 63) / 64;
  if (x.size() != coefficients.size() * words || z.size() != x.size()) {
    throw std::invalid_argument("x and z must each have " + std::to_string(words) +
                                " words for each of the " + std::to_string(coefficients.size()) +
                                " coefficients");
  }
  const auto read = [&](std::size_t term, Word* string) {
    for (std::size_t w = 0; w < words; ++w) {
      const Word x_word = x[term * words + w];
      const Word z_word = z[term * words + w];
      string[2 * w] = (x_word & kLowHalf) | z_word << 32;
      string[2 * w + 1] = x_word >> 32 | (z_word & ~kLowHalf);
    }
  };
  std::vector<Word> support(std::max<std::size_t>(2 * words, 1));
  Numbers numbers = Numbers::real;
  std::mutex mutex;
  Run run(options_for_terms(coefficients.size()), {});
  for_each_stretch(
      run, coefficients.size(), [&](std::size_t /*part*/, std::size_t first, std::size_t end) {
        std::vector<Word> string(support.size());
        std::vector<Word> seen(support.size());
        bool is_real = true;
        for (std::size_t term = first; term < end; ++term) {
          check_finite(coefficients[term],
                       [&] { return "the coefficient of term " + std::to_string(term); });
          is_real &= coefficients[term].imag() == 0;
          read(term, string.data());
          for (std::size_t w = 0; w < seen.size(); ++w) seen[w] |= string[w];
        }
        const std::lock_guard lock(mutex);
        if (!is_real) numbers = Numbers::complex;
        for (std::size_t w = 0; w < seen.size(); ++w) support[w] |= seen[w];
      });
  const Layout whole = Layout::identity(64 * words);
  if (const std::size_t used = whole.unpack(support.data()).num_qubits(); used > num_qubits) {
    throw std::invalid_argument("x or z acts on qubit " + std::to_string(used - 1) +
                                ", out of range for num_qubits = " + std::to_string(num_qubits));
  }
  const Layout layout = layout_for(support);
  const Relayout relayout(whole, layout);
  return from_rows(run, width, layout, numbers, coefficients.size(),
                   [&, string = support](std::size_t term, Word* row) mutable {
                     read(term, string.data());
                     relayout(string.data(), row);
                     return coefficients[term];
                   });
}

}  // namespace paulium
