#include "paulium/algebra/transfer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace paulium {
namespace {

/// A string as a matrix: it takes basis state j to `entry(j)` times basis state j ^ x.
struct Monomial {
  Monomial(unsigned code, std::size_t arity) {
    for (std::size_t k = 0; k < arity; ++k) {
      x = x << 1 | (code >> 2 * k & 1);
      z = z << 1 | (code >> (2 * k + 1) & 1);
    }
  }
  Complex entry(unsigned j) const {
    constexpr std::array<Complex, 4> kPowersOfI{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    return kPowersOfI[(count_bits(x & z) + 2 * parity(z & j)) % 4];
  }
  unsigned x = 0;
  unsigned z = 0;
};

double snapped(double entry) {
  const double whole = std::round(entry);
  return (std::abs(entry - whole) <= kCliffordTolerance ? whole : entry) + 0.0;
}

/// In fours, which the compiler vectorises.
void add_multiple(double factor, const double* __restrict from, double* __restrict to,
                  unsigned count) {
  for (const double* const end = from + count; from != end; from += 4, to += 4) {
    for (unsigned k = 0; k < 4; ++k) to[k] += factor * from[k];
  }
}

/// Undoes a Clifford turn by turn, and lists the turns that would redo it.
class Unwinder {
 public:
  explicit Unwinder(std::vector<PauliProduct> images) : images_(std::move(images)) {}

  std::vector<QuarterTurns> run(std::span<const Qubit> qubits) {
    for (unsigned k = 0; k < images_.size(); ++k) {
      const PauliString home = local_string(1U << k, qubits);
      if (images_[k].string != home && images_[k].string.commutes(home)) {
        move(k, stopover(k, qubits));
      }
      if (images_[k].string != home) move(k, home);
    }
    for (unsigned k = 0; k < images_.size(); ++k) {
      if (images_[k].phase != 0) turns_.push_back({local_string(1U << (k ^ 1), qubits), 2});
    }
    return std::move(turns_);
  }

 private:
  /// A string that anticommutes with image k and with its home, and that commutes with the same
  /// finished images as they do, so that moving there leaves those alone.
  PauliString stopover(unsigned k, std::span<const Qubit> qubits) const {
    const PauliString home = local_string(1U << k, qubits);
    for (unsigned code = 1;; ++code) {
      PauliString string = local_string(code, qubits);
      const auto alike = [&](const PauliProduct& done) {
        return string.commutes(done.string) == home.commutes(done.string);
      };
      if (!string.commutes(home) && !string.commutes(images_[k].string) &&
          std::all_of(images_.begin(), images_.begin() + k, alike)) {
        return string;
      }
    }
  }

  void move(unsigned k, const PauliString& target) {
    const PauliProduct i_generator{(images_[k].string * target).string, 1};
    for (PauliProduct& image : images_) {
      if (!image.string.commutes(i_generator.string)) image = i_generator * image;
    }
    turns_.push_back({i_generator.string, -1});
  }

  /// Of X and Z on each qubit.
  std::vector<PauliProduct> images_;
  std::vector<QuarterTurns> turns_;
};

}  // namespace

PauliString local_string(unsigned code, std::span<const Qubit> qubits) {
  PauliString string;
  for (const Qubit qubit : qubits) {
    if (code % 4 != 0) string.set(qubit, static_cast<Letter>(code % 4));
    code /= 4;
  }
  return string;
}

Transfer Transfer::of_kraus(std::span<const GateMatrix> matrices, std::size_t arity) {
  Transfer transfer(arity);
  const unsigned side = 1U << arity;
  for (unsigned from = 0; from < transfer.size(); ++from) {
    const Monomial string(from, arity);
    GateMatrix image(transfer.size());
    for (const GateMatrix& matrix : matrices) {
      for (unsigned at = 0; at < transfer.size(); ++at) {
        for (unsigned j = 0; j < side; ++j) {
          if (matrix[j * side + at % side] == 0.0) continue;
          image[at] += std::conj(matrix[(j ^ string.x) * side + at / side]) * string.entry(j) *
                       matrix[j * side + at % side];
        }
      }
    }
    for (unsigned to = 0; to < transfer.size(); ++to) {
      const Monomial probe(to, arity);
      Complex trace;
      for (unsigned j = 0; j < side; ++j) trace += image[j * side + (j ^ probe.x)] * probe.entry(j);
      transfer(to, from) = snapped(trace.real() / side);
    }
  }
  return transfer;
}

Transfer Transfer::identity(std::size_t arity) {
  Transfer same(arity);
  for (unsigned code = 0; code < same.size(); ++code) same(code, code) = 1;
  return same;
}

Transfer Transfer::then(const Transfer& later, std::span<const unsigned> places) const {
  // Each of the later gate's codes, on this one's qubits.
  std::array<unsigned, 1U << 2 * kMaxArity> codes{};
  for (unsigned code = 0; code < later.size(); ++code) {
    for (unsigned k = 0; k < places.size(); ++k)
      codes[code] |= (code >> 2 * k & 3) << 2 * places[k];
  }
  Transfer both(arity_);
  for (unsigned from = 0; from < later.size(); ++from) {
    for (unsigned middle = 0; middle < later.size(); ++middle) {
      const double factor = later(middle, from);
      const unsigned others = (size() - 1) & ~codes[later.size() - 1];
      for (unsigned rest = others; factor != 0; rest = (rest - 1) & others) {
        add_multiple(factor, &entries_[std::size_t{rest | codes[middle]} * size()],
                     &both(0, rest | codes[from]), size());
        if (rest == 0) break;
      }
    }
  }
  return both;
}

Transfer Transfer::transposed() const {
  Transfer other(arity_);
  for (unsigned from = 0; from < size(); ++from) {
    for (unsigned to = 0; to < size(); ++to) other(from, to) = (*this)(to, from);
  }
  return other;
}

bool Transfer::is_diagonal() const { return moves().empty(); }

bool Transfer::isolates_identity() const {
  for (unsigned other = 1; other < size(); ++other) {
    if ((*this)(0, other) != 0 || (*this)(other, 0) != 0) return false;
  }
  return true;
}

std::vector<unsigned> Transfer::moves() const {
  std::vector<unsigned> basis;
  for (unsigned step = 1; step < size(); ++step) {
    unsigned rest = step;
    for (const unsigned known : basis) rest = std::min(rest, rest ^ known);
    for (unsigned from = 0; from < size() && rest != 0; ++from) {
      if ((*this)(from ^ step, from) != 0) basis.push_back(std::exchange(rest, 0));
    }
  }
  return basis;
}

std::optional<std::vector<QuarterTurns>> Transfer::as_clifford(
    std::span<const Qubit> qubits) const {
  std::vector<PauliProduct> images;
  for (unsigned from = 1; from < size(); ++from) {
    const double* column = &entries_[std::size_t{from} * size()];
    const double* one = std::find_if(column + 1, column + size(),
                                     [](double entry) { return std::abs(entry) == 1; });
    if (one == column + size() || std::count(column, column + size(), 0.0) != size() - 1) {
      return std::nullopt;
    }
    if (count_bits(from) > 1) continue;
    images.push_back(
        {local_string(static_cast<unsigned>(one - column), qubits), *one > 0 ? 0U : 2});
  }
  return Unwinder(std::move(images)).run(qubits);
}

}  // namespace paulium
