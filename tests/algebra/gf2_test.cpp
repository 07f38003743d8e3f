#include "paulium/algebra/gf2.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace paulium::test {

TEST(EchelonBasis, MatchesTheSpanFoundByEnumeration) {
  std::mt19937_64 random(1);
  using Vector = std::vector<Word>;
  const auto draw = [&] { return Vector{random() & 0x8000000000000013, random() & 0x0F00}; };
  for (int trial = 0; trial < 50; ++trial) {
    EchelonBasis basis(2);
    std::set<Vector> span{{0, 0}};
    for (int k = 0; k < 7; ++k) {
      const Vector added = draw();
      EXPECT_EQ(basis.insert(added), !span.contains(added));
      for (const Vector& old : std::set(span)) span.insert({old[0] ^ added[0], old[1] ^ added[1]});
    }
    EXPECT_EQ(std::size_t{1} << basis.dimension(), span.size());
    Vector a = draw();
    Vector b = draw();
    const bool same_coset = span.contains({a[0] ^ b[0], a[1] ^ b[1]});
    basis.reduce(a);
    basis.reduce(b);
    EXPECT_EQ(a == b, same_coset);
  }
}

}  // namespace paulium::test
