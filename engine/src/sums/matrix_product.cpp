// An environment is the contraction of all sites on one side of a bond, with a letter on each. In
// place of Y it has the real matrix W = iY, so a real state needs only real numbers. Each W turns
// a Hermitian environment into an anti-Hermitian one, and back.
#include "sums/matrix_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "storage/counted_vector.hpp"
#include "storage/size_switches.hpp"
#include "sums/canonical_form.hpp"

namespace paulium {
namespace engine {

struct MatrixProduct {
  struct Site {
    /// A†, for each value of the qubit.
    SiteMatrices adjoints;
    /// The environment of the identities before this site.
    BondMatrix before;
    /// By letter: the environment of that letter here and identities after it. A string's value is
    /// the `dot` of the two at its last letter. That of I is not kept.
    std::array<BondMatrix, 4> closings;
  };
  std::vector<Site> sites;
  bool is_complex = false;
};

namespace {

/// The half of a step over a site that all letters share: E† M_s† for each of its matrices.
void open_site(const SiteMatrices& matrices, const BondMatrix& environment, SiteMatrices& halves,
               BondMatrix& scratch) {
  for (std::size_t s = 0; s < 2; ++s) {
    scratch.multiply(matrices[s], environment);
    halves[s].adjoin(scratch);
  }
}

/// The sum of P_st M_s E M_t†, where E† = `parity` E.
void close_site(const SiteMatrices& matrices, const SiteMatrices& halves, Letter letter,
                double parity, BondMatrix& next) {
  if (letter == Letter::I || letter == Letter::Z) {
    next.reset(matrices[0].rows, matrices[0].rows, !halves[0].imag.empty());
    next.add_half_product(matrices[0], halves[0], 1);
    next.add_half_product(matrices[1], halves[1], letter == Letter::I ? 1 : -1);
    return next.complete_half(parity, parity);
  }
  next.multiply(matrices[0], halves[1]);
  next.add_adjoint(letter == Letter::X ? parity : -parity, parity);
}

[[noreturn]] void refuse_tensor(std::size_t site, const std::string& cause) {
  throw std::invalid_argument("tensors: that of qubit " + std::to_string(site) + " " + cause);
}

void check_tensors(const std::vector<SiteTensor>& tensors) {
  if (tensors.empty()) throw std::invalid_argument("tensors: there must be one for each qubit");
  Width::exactly(tensors.size());
  std::size_t bond = 1;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const auto& [left, right, entries] = tensors[k];
    if (left == 0 || right == 0 || entries.size() / 2 / left != right || entries.size() % 2 != 0)
      refuse_tensor(k, "must have (left, 2, right) entries, and at least one on each bond");
    if (left != std::exchange(bond, right)) {
      refuse_tensor(k, "has a left bond of " + std::to_string(left) + ", but must have " +
                           std::to_string(k == 0 ? 1 : tensors[k - 1].right));
    }
    for (const Complex entry : entries) {
      if (!std::isfinite(entry.real()) || !std::isfinite(entry.imag()))
        refuse_tensor(k, "has an entry that is NaN or infinite");
    }
  }
  if (bond != 1) refuse_tensor(tensors.size() - 1, "is the last, and must have a right bond of 1");
}

void add_sites(MatrixProduct& state, const std::vector<SiteTensor>& tensors) {
  for (SiteMatrices& adjoints : canonical_adjoints(tensors, state.is_complex)) {
    const std::size_t bond = adjoints[0].columns;
    auto& site = state.sites.emplace_back();
    site.adjoints = std::move(adjoints);
    site.before.reset(bond, bond, state.is_complex);
    for (std::size_t k = 0; k < bond; ++k) site.before.set(k, k, 1);
  }
}

void add_closings(MatrixProduct& state) {
  BondMatrix environment = state.sites[0].before;
  SiteMatrices matrices;
  SiteMatrices halves;
  BondMatrix scratch;
  for (std::size_t k = state.sites.size(); k-- > 0;) {
    InterruptHook::poll();
    auto& site = state.sites[k];
    for (std::size_t s = 0; s < 2; ++s) matrices[s].adjoin(site.adjoints[s]);
    open_site(matrices, environment, halves, scratch);
    for (const Letter letter : {Letter::X, Letter::Y, Letter::Z})
      close_site(matrices, halves, letter, 1, site.closings[static_cast<unsigned>(letter)]);
    close_site(matrices, halves, Letter::I, 1, environment);
  }
}

/// Takes strings in the order of a dictionary, and keeps the environments along the last one.
class PrefixWalk {
 public:
  explicit PrefixWalk(const MatrixProduct& state) : state_(&state) {}

  double value_of(Run& run, const Layout& sorted, const Word* string) {
    letters_.clear();
    Qubit first = 0;
    sorted.for_each_letter(string, [&](Qubit qubit, Letter letter) {
      if (letters_.empty()) first = qubit;
      letters_.resize(qubit - first, Letter::I);
      letters_.push_back(letter);
    });
    if (letters_.empty()) return 1;
    const auto ys = std::count(letters_.begin(), letters_.end(), Letter::Y);
    if (ys % 2 != 0 && !state_->is_complex) return 0;
    const auto& site = state_->sites[first + letters_.size() - 1];
    const BondMatrix& closing = site.closings[static_cast<unsigned>(letters_.back())];
    letters_.pop_back();
    const BondMatrix& environment = letters_.empty() ? site.before : walk(run, first);
    // Each Y is -iW.
    const double sign = ys % 4 < 2 ? 1 : -1;
    return sign * (ys % 2 == 0 ? closing.dot(environment) : closing.imaginary_dot(environment));
  }

 private:
  struct Level {
    SiteMatrices halves;
    Letter letter = Letter::I;
    BondMatrix after;
  };

  const BondMatrix& walk(Run& run, Qubit first) {
    if (std::exchange(first_, first) != first) depth_ = 0;
    if (levels_.size() < letters_.size()) levels_.resize(letters_.size());
    double parity = 1;
    for (std::size_t k = 0; k < letters_.size(); ++k) {
      const auto& site = state_->sites[first + k];
      Level& level = levels_[k];
      if (k >= depth_ || level.letter != letters_[k]) {
        if (site.before.rows > kSlowBond) {
          run.poll();
          run.memory.require_room("the contraction with the matrix product state");
        }
        if (k >= depth_)
          open_site(site.adjoints, k == 0 ? site.before : levels_[k - 1].after, level.halves,
                    scratch_);
        close_site(site.adjoints, level.halves, level.letter = letters_[k], parity, level.after);
        depth_ = k + 1;
      }
      if (letters_[k] == Letter::Y) parity = -parity;
    }
    return levels_[letters_.size() - 1].after;
  }

  static constexpr std::size_t kSlowBond = 16;

  const MatrixProduct* state_;
  /// From the string's first letter on.
  std::vector<Letter> letters_;
  /// The first `depth_` are valid, for the sites from `first_` on.
  std::vector<Level> levels_;
  std::size_t depth_ = 0;
  Qubit first_ = 0;
  BondMatrix scratch_;
};

bool comes_before(const Word* a, const Word* b, std::size_t words) {
  for (std::size_t w = 0; w < words; ++w) {
    if (a[w] == b[w]) continue;
    const unsigned slot = lowest_bit(occupied_bits(a[w] ^ b[w]));
    return letter_in(a[w], slot) < letter_in(b[w], slot);
  }
  return false;
}

}  // namespace

std::function<double(const Word*)> contract_rows(Run& run, const Layout& layout, const Terms& terms,
                                                 const MatrixProductState& state) {
  std::vector<Qubit> qubits(layout.qubits().begin(), layout.qubits().end());
  std::erase_if(qubits, [&](Qubit qubit) { return qubit >= state.width().qubits; });
  std::sort(qubits.begin(), qubits.end());
  const Layout sorted(qubits);
  const Relayout to_sorted(layout, sorted);
  const std::size_t words = sorted.words();

  using Entry = std::pair<const Word*, double>;
  const auto values = std::make_shared<CountedVector<Entry>>();
  values->reserve(terms.size());
  for_each_row(terms, [&](const Word* row) { values->emplace_back(row, 0); });
  const auto by_address = [](const Entry& a, const Entry& b) {
    return std::less()(a.first, b.first);
  };
  std::sort(values->begin(), values->end(), by_address);
  CountedVector<Word> strings(values->size() * words);
  for (std::size_t k = 0; k < values->size(); ++k)
    to_sorted((*values)[k].first, &strings[k * words]);
  CountedVector<std::size_t> order(values->size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return comes_before(&strings[a * words], &strings[b * words], words);
  });

  PerWorker<PrefixWalk> walks(run, PrefixWalk(state.data()));
  SizeSwitch& per_task = speed_switches.contracted_strings;
  run.parallel(per_task.pieces(order.size()), [&](std::size_t worker, std::size_t task) {
    const std::size_t end = std::min(order.size(), (task + 1) * per_task.size);
    for (std::size_t k = task * per_task.size; k < end; ++k)
      (*values)[order[k]].second = walks[worker].value_of(run, sorted, &strings[order[k] * words]);
  });
  return [values, by_address](const Word* row) {
    return std::lower_bound(values->begin(), values->end(), Entry(row, 0), by_address)->second;
  };
}

}  // namespace engine

MatrixProductState::MatrixProductState(std::vector<SiteTensor> tensors)
    : tensors_(std::make_shared<const std::vector<SiteTensor>>(std::move(tensors))) {
  engine::check_tensors(*tensors_);
  auto data = std::make_shared<engine::MatrixProduct>();
  for (const SiteTensor& tensor : *tensors_) {
    for (const Complex entry : tensor.entries) data->is_complex |= entry.imag() != 0;
  }
  engine::add_sites(*data, *tensors_);
  engine::add_closings(*data);
  data_ = std::move(data);
}

}  // namespace paulium
