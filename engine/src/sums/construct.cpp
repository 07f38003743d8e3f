// Sums from labels and arrays.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// One thread bins the rows, so that equal strings are added in the order given.
PauliSum from_rows(Width width, Layout layout, Terms terms) {
  Run serial({.threads = 1}, {});
  Router router(serial);
  return make_sum(serial, width, std::move(layout), merge_rows(router, std::move(terms)));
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
  Layout layout = layout_for(support);
  Terms rows{{layout.words(), numbers}};
  for (const Term& term : terms) {
    Word* row = rows.add_row();
    layout.pack(term.string, row);
    set_coefficient(row, rows.shape, term.coefficient);
  }
  return from_rows(width, std::move(layout), std::move(rows));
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
  std::vector<Word> string(std::max<std::size_t>(2 * words, 1));
  const auto read = [&](std::size_t term) {
    for (std::size_t w = 0; w < words; ++w) {
      const Word x_word = x[term * words + w];
      const Word z_word = z[term * words + w];
      string[2 * w] = (x_word & kLowHalf) | z_word << 32;
      string[2 * w + 1] = x_word >> 32 | (z_word & ~kLowHalf);
    }
  };
  std::vector<Word> support(string.size());
  Numbers numbers = Numbers::real;
  for (std::size_t term = 0; term < coefficients.size(); ++term) {
    check_finite(coefficients[term],
                 [&] { return "the coefficient of term " + std::to_string(term); });
    if (coefficients[term].imag() != 0) numbers = Numbers::complex;
    read(term);
    for (std::size_t w = 0; w < string.size(); ++w) support[w] |= string[w];
  }
  const Layout whole = Layout::identity(64 * words);
  if (const std::size_t used = whole.unpack(support.data()).num_qubits(); used > num_qubits) {
    throw std::invalid_argument("x or z acts on qubit " + std::to_string(used - 1) +
                                ", out of range for num_qubits = " + std::to_string(num_qubits));
  }
  Layout layout = layout_for(support);
  const Relayout relayout(whole, layout);
  Terms rows{{layout.words(), numbers}};
  for (std::size_t term = 0; term < coefficients.size(); ++term) {
    read(term);
    Word* row = rows.add_row();
    relayout(string.data(), row);
    set_coefficient(row, rows.shape, coefficients[term]);
  }
  return from_rows(width, std::move(layout), std::move(rows));
}

}  // namespace paulium
