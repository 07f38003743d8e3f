// The plain algorithm in the centered basis: one gate at a time, on a map of dense labels. It takes
// the engine's choice of bases, which is free, and shares none of its arithmetic.
#pragma once

#include "schedule/centered_map.hpp"
#include "storage/layout.hpp"
#include "support/dense.hpp"
#include "support/reference.hpp"

namespace paulium::test {

inline LabelledTerms labelled(const engine::RawSum& sum, std::size_t qubits) {
  LabelledTerms terms;
  for (const engine::Block& block : sum.terms.blocks) {
    engine::for_each_row(block.span(), sum.terms.shape, [&](const Word* row) {
      PauliString string = sum.layout.unpack(row);
      string.widen({qubits, true});
      EXPECT_TRUE(terms.emplace(string.dense_label(), coefficient(row, sum.terms.shape)).second);
    });
  }
  return terms;
}

class CenteredReference {
 public:
  CenteredReference(const PauliSum& op, std::size_t qubits, double threshold)
      : threshold_(threshold), bases_(qubits) {
    for (const auto& [label, value] : labelled(op, qubits)) {
      if (stays(label, value.real())) terms_[label] = value;
    }
  }

  /// What flows from the gate's letters into identities is cut by itself, and again once it has
  /// joined the term that was there.
  void apply(const engine::CenteredMap& map) {
    const std::string idle(map.qubits.size(), 'I');
    for (std::size_t k = 0; k < map.qubits.size(); ++k) bases_[map.qubits[k]] = *map.before[k];
    std::map<std::string, std::map<std::string, double>> images;
    std::map<std::string, double> made;
    LabelledTerms next;
    for (const auto& [label, value] : terms_) {
      std::string local;
      for (const Qubit qubit : map.qubits) local += label[qubit];
      if (local == idle) {
        next[label] = value;
        continue;
      }
      if (!images.contains(local)) images[local] = image_of(local, map);
      for (const auto& [letters, share] : images[local]) {
        std::string child = label;
        for (std::size_t k = 0; k < letters.size(); ++k) child[map.qubits[k]] = letters[k];
        made[child] += share * value.real();
      }
    }
    for (const auto& [label, value] : made) {
      if (stays(label, value) && !stays(label, (next[label] += value).real())) next.erase(label);
    }
    terms_ = std::move(next);
  }

  const LabelledTerms& terms() const { return terms_; }
  double value() const {
    return terms_.empty() ? 0 : terms_.at(std::string(bases_.size(), 'I')).real();
  }
  /// With the exact norm of each term that was dropped.
  double error_bound() const { return bound_; }
  double discarded_norm() const { return std::sqrt(squares_); }

 private:
  static constexpr std::string_view kByCode = "IXZY";

  static double mean_of(char letter, const engine::SiteBasis& basis) {
    const engine::Spin& axis = basis.axes[kByCode.find(letter) - 1];
    return axis[0] * basis.mean[0] + axis[1] * basis.mean[1] + axis[2] * basis.mean[2];
  }

  /// The coefficient of a Pauli matrix in a letter.
  static double pauli_in_letter(char pauli, char letter, const engine::SiteBasis& basis) {
    if (letter == 'I') return pauli == 'I' ? 1 : 0;
    if (pauli == 'I') return -mean_of(letter, basis) / basis.weight;
    return basis.axes[kByCode.find(letter) - 1][kByCode.find(pauli) - 1] / basis.weight;
  }

  static double letter_in_pauli(char letter, char pauli, const engine::SiteBasis& basis) {
    if (pauli == 'I') return letter == 'I' ? 1 : 0;
    if (letter == 'I') return basis.mean[kByCode.find(pauli) - 1];
    return basis.axes[kByCode.find(letter) - 1][kByCode.find(pauli) - 1] * basis.weight;
  }

  static unsigned code_of(const std::string& label) {
    unsigned code = 0;
    for (std::size_t k = 0; k < label.size(); ++k) code |= kByCode.find(label[k]) << 2 * k;
    return code;
  }

  static std::map<std::string, double> image_of(const std::string& local,
                                                const engine::CenteredMap& map) {
    const std::vector<std::string> labels = all_labels(local.size());
    std::vector<double> moved(labels.size());
    for (const std::string& from : labels) {
      double share = 1;
      for (std::size_t k = 0; k < local.size(); ++k)
        share *= pauli_in_letter(from[k], local[k], *map.after[k]);
      const unsigned code = code_of(from);
      for (unsigned to = 0; to < moved.size(); ++to) moved[to] += share * (*map.gate)(to, code);
    }
    std::map<std::string, double> image;
    for (const std::string& paulis : labels) {
      for (const std::string& letters : labels) {
        double share = moved[code_of(paulis)];
        for (std::size_t k = 0; k < local.size(); ++k)
          share *= letter_in_pauli(letters[k], paulis[k], *map.before[k]);
        image[letters] += share;
      }
    }
    return image;
  }

  bool stays(const std::string& label, double value) {
    double size = std::abs(value);
    if (size >= threshold_ || size == 0) return size > 0;
    double undiscounted = size;
    for (std::size_t qubit = 0; qubit < label.size(); ++qubit) {
      if (label[qubit] == 'I') continue;
      size *= (1 + std::abs(mean_of(label[qubit], bases_[qubit]))) / bases_[qubit].weight;
      undiscounted /= bases_[qubit].discount;
    }
    squares_ += undiscounted * undiscounted;
    bound_ += size;
    return false;
  }

  double threshold_;
  std::vector<engine::SiteBasis> bases_;
  LabelledTerms terms_;
  double bound_ = 0;
  double squares_ = 0;
};

}  // namespace paulium::test
