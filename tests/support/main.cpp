#include <gtest/gtest.h>
#include <unistd.h>

namespace {

/// A case that hangs ends the program, and under mpiexec the job.
class TimeLimit : public testing::EmptyTestEventListener {
  static constexpr unsigned kSeconds = 240;
  void OnTestStart(const testing::TestInfo& /*test*/) override { alarm(kSeconds); }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new TimeLimit);
  return RUN_ALL_TESTS();
}
