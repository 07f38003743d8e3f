// Reading the terms of a sum.
#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

#include "kernels/strings/strings.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/string_arrays.hpp"
#include "sums/agreement.hpp"
#include "sums/canonical_order.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

using namespace engine;

void require_whole(const SumData& data) {
  if (data.comm.size() > 1) {
    throw std::invalid_argument("the sum is spread over " + std::to_string(data.comm.size()) +
                                " ranks: call gather() on all of them before listing its terms");
  }
}

std::vector<const Word*> listed_rows(const SumData& data, std::size_t limit) {
  require_whole(data);
  Run run(options_for_terms(data.size), {});
  return sorted_rows(run, data.layout, *data.terms, limit);
}

/// The place in the index that has the string, or the empty one where it would go.
const Word*& index_entry(const SumData& data, const Word* string) {
  const Strings<0> strings(data.layout.words());
  for (std::size_t slot = strings.hash(string);; ++slot) {
    const Word*& entry = data.index[slot & (data.index.size() - 1)];
    if (entry == nullptr || strings.difference(entry, string) == 0) return entry;
  }
}

}  // namespace

const Word* engine::find_row(const SumData& data, const Word* string) {
  std::call_once(data.index_built, [&] {
    const std::size_t slots = std::bit_ceil(3 * data.terms->size() / 2 + 2);
    require_memory(slots * sizeof(const Word*));
    data.index.assign(slots, nullptr);
    for_each_row(*data.terms, [&](const Word* row) { index_entry(data, row) = row; });
  });
  return index_entry(data, string);
}

std::size_t PauliSum::size() const { return data_->size; }
std::size_t PauliSum::local_size() const { return data_->terms->size(); }
Width PauliSum::width() const { return data_->width; }
bool PauliSum::is_real() const { return data_->terms->shape.numbers == Numbers::real; }
const Comm& PauliSum::comm() const { return data_->comm; }

PauliSum PauliSum::with_width(Width width) const {
  if (width.qubits < num_qubits()) {
    Run run(comm());
    const auto used = comm().together([&] { return qubits_in_use(run, *this); });
    if (!used.empty()) common_width({width.qubits, true}, {used.back() + std::size_t{1}, false});
  }
  return relabelled(*this, {Width::exactly(width.qubits).qubits, width.fixed}, data_->layout);
}

Complex PauliSum::operator[](const PauliString& string) const {
  return comm().together([&] {
    agree_on("[]", *this, string);
    // A sparse label past the width is simply absent.
    if (string.width().fixed) common_width(width(), string.width());
    std::vector<Word> packed(data_->layout.words());
    const Word* row =
        data_->layout.pack(string, packed.data()) ? find_row(*data_, packed.data()) : nullptr;
    const Complex mine = row != nullptr ? coefficient(row, data_->terms->shape) : Complex();
    std::array parts{mine.real(), mine.imag()};
    transport::all_reduce(comm(), parts, transport::Reduction::sum);
    return Complex(parts[0], parts[1]);
  });
}

void PauliSum::for_each_term(const std::function<void(const Term&)>& visit,
                             std::size_t limit) const {
  const auto term_of = [&](const Word* row) {
    InterruptHook::poll();
    Term term{data_->layout.unpack(row), coefficient(row, data_->terms->shape)};
    term.string.widen(width());
    return term;
  };
  if (limit < size() || !speed_switches.sparse_listing_words.reached_by(data_->layout.words())) {
    for (const Word* row : listed_rows(*data_, limit)) visit(term_of(row));
    return;
  }
  require_whole(*data_);
  std::vector<Term> all;
  for_each_row(*data_->terms, [&](const Word* row) { all.push_back(term_of(row)); });
  std::sort(all.begin(), all.end(),
            [](const Term& a, const Term& b) { return precedes(a.string, b.string); });
  for (const Term& term : all) {
    InterruptHook::poll();
    visit(term);
  }
}

std::vector<Term> PauliSum::terms() const {
  std::vector<Term> all;
  for_each_term([&](const Term& term) { all.push_back(term); });
  return all;
}

Arrays PauliSum::to_arrays() const {
  const auto rows = listed_rows(*data_, SIZE_MAX);
  Run run(options_for_terms(rows.size()), {});
  PerWorker<StringArrays> strings(run, {data_->layout, num_qubits()});
  const std::size_t words = strings[0].words();
  require_memory(rows.size() * (2 * words * sizeof(Word) + sizeof(Complex)));
  Arrays arrays{words, zeros<Word>(run, rows.size() * words), zeros<Word>(run, rows.size() * words),
                zeros<Complex>(run, rows.size())};
  constexpr std::size_t kAhead = 16;
  run.for_each(
      rows.size(), speed_switches.listed_terms.size, [&](std::size_t worker, std::size_t k) {
        __builtin_prefetch(rows[std::min(k + kAhead, rows.size() - 1)]);
        strings[worker].write(rows[k], arrays.x.data() + k * words, arrays.z.data() + k * words);
        arrays.coefficients[k] = coefficient(rows[k], data_->terms->shape);
      });
  return arrays;
}

}  // namespace paulium
