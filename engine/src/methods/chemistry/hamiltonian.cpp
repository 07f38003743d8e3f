// Let Q(pq, s) be i times the X-like Majorana operator of orbital p and the Y-like one of q, both
// of spin s. Against symmetric integrals, the sum over s of a†(p, s) a(q, s) equals δ(p, q) plus
// half the sum of Q(pq, s). Each Q is one Pauli string, so no imaginary part ever arises.
#include <algorithm>

#include "methods/chemistry/integrals.hpp"
#include "paulium/algebra/fermions.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

using OrbitalPair = std::array<Qubit, 2>;

/// Calls `visit(pair)` for (p, q), and for (q, p) if that is another.
template <class Visit>
void for_both_orders(Qubit p, Qubit q, Visit visit) {
  visit(OrbitalPair{p, q});
  if (p != q) visit(OrbitalPair{q, p});
}

class HamiltonianRows {
 public:
  explicit HamiltonianRows(std::size_t orbitals)
      : layout_(Layout::identity(2 * orbitals)),
        words_(layout_.words()),
        majoranas_(4 * orbitals * words_),
        rows_{{words_}} {
    for (Qubit mode = 0; mode < 2 * orbitals; ++mode) {
      layout_.pack(majorana(mode, Letter::X), &majoranas_[2 * words_ * mode]);
      layout_.pack(majorana(mode, Letter::Y), &majoranas_[2 * words_ * mode + words_]);
    }
  }

  void add_constant(double value) { add(value, {}); }

  /// `value` times the sum over spins of a†(p) a(q), as part of a symmetric matrix.
  void add_hop(double value, OrbitalPair pair) {
    if (pair[0] == pair[1]) add_constant(value);
    add_strings(value / 2, pair);
  }

  /// Half of `value` times the product of two such sums, in normal order. Beside the other order of
  /// the two, the strings that anticommute cancel.
  void add_repulsion(double value, OrbitalPair a, OrbitalPair b) {
    if (a[0] == a[1] && b[0] == b[1]) add_constant(value / 2);
    if (b[0] == b[1]) add_strings(value / 4, a);
    if (a[0] == a[1]) add_strings(value / 4, b);
    for (const Qubit s : {0, 1}) {
      for (const Qubit t : {0, 1}) {
        add(value / 8, {x_like(a[0], s), y_like(a[1], s), x_like(b[0], t), y_like(b[1], t)});
      }
    }
  }

  PauliSum merge(std::size_t qubits) {
    Run run;
    return make_sum(run, {qubits, true}, layout_, merge_in_no_order(run, std::move(rows_)));
  }

 private:
  const Word* x_like(std::size_t orbital, std::size_t spin) const {
    return &majoranas_[2 * words_ * (2 * orbital + spin)];
  }
  const Word* y_like(std::size_t orbital, std::size_t spin) const {
    return x_like(orbital, spin) + words_;
  }

  void add_strings(double value, OrbitalPair pair) {
    for (const Qubit s : {0, 1}) add(value, {x_like(pair[0], s), y_like(pair[1], s)});
  }

  /// The Hermitian part of `value` times the factors, with an i for each two of them.
  void add(double value, std::initializer_list<const Word*> factors) {
    product_.assign(words_, 0);
    auto phase = static_cast<unsigned>(factors.size() / 2);
    for (const Word* factor : factors) {
      for (std::size_t w = 0; w < words_; ++w) {
        phase += product_phase(product_[w], factor[w]);
        product_[w] ^= factor[w];
      }
    }
    if (phase % 2 != 0) return;
    Word* const row = rows_.add_row();
    std::copy(product_.begin(), product_.end(), row);
    row[words_] = as_word(phase % 4 == 0 ? value : -value);
  }

  Layout layout_;
  std::size_t words_;
  std::vector<Word> majoranas_;
  std::vector<Word> product_;
  Terms rows_;
};

}  // namespace

PauliSum qubit_hamiltonian(const Integrals& integrals) {
  HamiltonianRows rows(integrals.orbitals);
  rows.add_constant(integrals.constant);
  for (const Integrals::OneBody& integral : integrals.one_body) {
    const auto [p, q] = integral.orbitals;
    for_both_orders(p, q, [&](OrbitalPair pair) { rows.add_hop(integral.value, pair); });
  }
  for (const Integrals::TwoBody& integral : integrals.two_body) {
    InterruptHook::poll();
    const auto [p, q, r, s] = integral.orbitals;
    const double both_ways = (std::minmax(p, q) == std::minmax(r, s) ? 1 : 2) * integral.value;
    for_both_orders(p, q, [&, r = r, s = s](OrbitalPair a) {
      for_both_orders(r, s, [&](OrbitalPair b) {
        rows.add_repulsion(both_ways, a, b);
        // What normal order takes from the product.
        if (a[1] != b[0]) return;
        rows.add_hop(-both_ways / 4, {a[0], b[1]});
        rows.add_hop(-both_ways / 4, {b[1], a[0]});
      });
    });
  }
  return rows.merge(2 * integrals.orbitals);
}

}  // namespace paulium::engine
