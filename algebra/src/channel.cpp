#include "paulium/algebra/channel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>

namespace paulium {
namespace {

/// Its factor is still far within the range of a double.
constexpr double kLeastRate = -100;

template <class... Parts>
[[noreturn]] void refuse_channel(GateKind kind, const Parts&... parts) {
  std::ostringstream message;
  message.precision(12);
  ((message << gate_name(kind) << ": ") << ... << parts);
  throw std::invalid_argument(message.str());
}

void check_probabilities(GateKind kind, const std::vector<double>& given) {
  const std::size_t wanted = kind == GateKind::pauli_channel ? 3 : kind == GateKind::reset ? 0 : 1;
  if (given.size() != wanted) {
    refuse_channel(kind, "it takes ", wanted, " probabilities, not ", given.size());
  }
  const char* name =
      kind == GateKind::amplitude_damping ? "the probability gamma" : "the probability p";
  double sum = 0;
  for (const double p : given) {
    if (std::isnan(p)) refuse_channel(kind, name, " is NaN");
    if (p < 0 || p > 1) refuse_channel(kind, name, " must be from 0 to 1, not ", p);
    sum += p;
  }
  if (sum > 1 + kCliffordTolerance) {
    refuse_channel(kind, "the probabilities add up to ", sum, ", which is more than 1");
  }
}

void check_weight_damping(GateKind kind, const std::vector<double>& given) {
  if (given.size() != 2) refuse_channel(kind, "it takes gamma and above");
  if (!std::isfinite(given[0]) || given[0] < 0)
    refuse_channel(kind, "gamma must be a finite number, 0 or more, not ", given[0]);
  if (!(given[1] >= 0)) refuse_channel(kind, "above must be 0 or more, not ", given[1]);
}

Transfer scaling(double x, double y, double z) {
  Transfer transfer(1);
  const std::array factors{1.0, x, z, y};
  for (unsigned k = 0; k < 4; ++k) transfer(k, k) = factors[k];
  return transfer;
}

Transfer damping(double gamma) {
  Transfer transfer = scaling(std::sqrt(1 - gamma), std::sqrt(1 - gamma), 1 - gamma);
  transfer(0, static_cast<unsigned>(Letter::Z)) = gamma;
  return transfer;
}

// From formulas, not matrices, so that no probability is too small to count.
Transfer named_noise(GateKind kind, const std::vector<double>& p) {
  if (kind == GateKind::damp_weight) {
    check_weight_damping(kind, p);
    return scaling(1, 1, 1);
  }
  if (kind == GateKind::pauli_lindblad) {
    if (p.size() != 1 || !std::isfinite(p[0])) refuse_channel(kind, "a rate is NaN or infinite");
    if (p[0] < kLeastRate)
      refuse_channel(kind, "a rate must be ", kLeastRate, " or more, not ", p[0]);
    return scaling(1, std::exp(-2 * p[0]), std::exp(-2 * p[0]));
  }
  check_probabilities(kind, p);
  switch (kind) {
    case GateKind::depolarize:
      return scaling(1 - 4 * p[0] / 3, 1 - 4 * p[0] / 3, 1 - 4 * p[0] / 3);
    case GateKind::depolarize2: {
      Transfer transfer(2);
      for (unsigned k = 0; k < 16; ++k) transfer(k, k) = k == 0 ? 1 : 1 - 16 * p[0] / 15;
      return transfer;
    }
    case GateKind::dephase:
      return scaling(1 - 2 * p[0], 1 - 2 * p[0], 1);
    case GateKind::pauli_channel:
      return scaling(1 - 2 * (p[1] + p[2]), 1 - 2 * (p[0] + p[2]), 1 - 2 * (p[0] + p[1]));
    case GateKind::pauli_error:
      return scaling(1, 1 - 2 * p[0], 1 - 2 * p[0]);
    case GateKind::amplitude_damping:
      return damping(p[0]);
    case GateKind::reset:
      return damping(1);
    default:
      refuse_channel(kind, "it is not a noise channel");
  }
}

std::size_t side_of(const GateMatrix& matrix) {
  return static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
}

std::size_t checked_arity(GateKind kind, const std::vector<GateMatrix>& matrices) {
  if (matrices.empty()) refuse_channel(kind, "there are no matrices");
  const std::size_t size = matrices[0].size();
  if (size != 4 && size != 16 && size != 64) {
    refuse_channel(kind, "a matrix must be 2 x 2, 4 x 4 or 8 x 8, for up to three qubits");
  }
  for (const GateMatrix& matrix : matrices) {
    if (matrix.size() != size) refuse_channel(kind, "the matrices differ in size");
    for (const Complex entry : matrix) {
      if (!std::isfinite(std::norm(entry)))
        refuse_channel(kind, "a matrix entry is NaN or infinite");
    }
  }
  return lowest_bit(size) / 2;
}

void check_trace(GateKind kind, const std::vector<GateMatrix>& matrices) {
  const std::size_t side = side_of(matrices[0]);
  for (std::size_t at = 0; at < side * side; ++at) {
    Complex excess = at / side == at % side ? -1 : 0;
    for (const GateMatrix& matrix : matrices) {
      for (std::size_t j = 0; j < side; ++j) {
        excess += std::conj(matrix[j * side + at / side]) * matrix[j * side + at % side];
      }
    }
    if (std::abs(excess) <= Channel::kTraceTolerance) continue;
    refuse_channel(kind,
                   kind == GateKind::unitary
                       ? "the matrix is not unitary: U†U"
                       : "the matrices do not preserve the trace: the sum of K†K",
                   " is ", std::abs(excess), " from the identity, past ", Channel::kTraceTolerance);
  }
}

Transfer checked_transfer(GateKind kind, const std::vector<GateMatrix>& matrices) {
  const std::size_t arity = checked_arity(kind, matrices);
  check_trace(kind, matrices);
  Transfer transfer = Transfer::of_kraus(matrices, arity);
  // What the check let pass must not breed terms.
  for (unsigned k = 0; k < transfer.size(); ++k) {
    transfer(k, 0) = k == 0 ? 1 : 0;
    if (matrices.size() == 1) transfer(0, k) = transfer(k, 0);
  }
  return transfer;
}

}  // namespace

Channel::Channel(GateKind kind, std::vector<double> probabilities)
    : probabilities_(std::move(probabilities)),
      heisenberg_(named_noise(kind, probabilities_)),
      schrodinger_(heisenberg_.transposed()) {}

Channel::Channel(GateKind kind, std::vector<GateMatrix> matrices)
    : matrices_(std::move(matrices)),
      heisenberg_(checked_transfer(kind, matrices_)),
      schrodinger_(heisenberg_.transposed()) {}

GateMatrix adjoint(const GateMatrix& matrix) {
  const std::size_t side = side_of(matrix);
  GateMatrix result(matrix.size());
  for (std::size_t at = 0; at < matrix.size(); ++at) {
    result[at] = std::conj(matrix[at % side * side + at / side]);
  }
  return result;
}

}  // namespace paulium
