#include "kernels/strings/string_table.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace paulium::test {
namespace {

using engine::Index;
using Key = std::array<Word, 2>;

/// Every string lands in the same slot.
struct CollidingLanes {
  static Word checksum(Word /*sum*/, Word /*word*/) { return ~Word{0}; }
};

template <class Simd, unsigned K>
void expect_a_map() {
  engine::TableSpace space;
  engine::StringTable<Simd, K> table(engine::Strings<K>(2), space, 2);
  std::map<Key, Index> numbers;
  std::mt19937_64 random(1);
  const auto expect_same = [&] {
    ASSERT_EQ(table.end(), numbers.size() + 1);
    for (Word code = 0; code < 1024; ++code) {
      const Key key{code % 32, code / 32 << 59};
      const Index number = table.find(key.data());
      ASSERT_EQ(number, numbers.contains(key) ? numbers[key] : 0);
      ASSERT_TRUE(number == 0 || std::equal(key.begin(), key.end(), table[number]));
    }
  };
  table.reset(1);
  expect_same();
  for (int round = 0; round < 600; ++round) {
    // The identity is a string like any other, though entry 0 holds the same words.
    const Key key = round == 9 ? Key{} : Key{random() % 32, random() % 32 << 59};
    const auto [entry, added] = numbers.try_emplace(key, table.end());
    table.reserve(1);
    if (added && round % 2 == 0) table.add(key.data());
    EXPECT_EQ(table.intern(key.data()), entry->second);
  }
  expect_same();

  std::map<Key, Index> kept;
  table.filter([&](Index number, Index renumbered) {
    if (number % 3 == 0) kept[{table[number][0], table[number][1]}] = renumbered;
    return number % 3 == 0;
  });
  EXPECT_EQ(kept.size(), numbers.size() / 3);
  numbers = kept;
  expect_same();
  table.reset(4);
  numbers.clear();
  expect_same();
}

}  // namespace

TEST(StringTable, NumbersStringsAsAMapWould) {
  expect_a_map<engine::ScalarLanes, 0>();
  expect_a_map<engine::ScalarLanes, 2>();
}

TEST(StringTable, SurvivesAHashThatAlwaysCollides) { expect_a_map<CollidingLanes, 2>(); }

}  // namespace paulium::test
