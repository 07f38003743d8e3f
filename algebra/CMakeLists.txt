paulium_library(algebra
  src/angle.cpp
  src/channel.cpp
  src/circuit.cpp
  src/circuit_width.cpp
  src/decimal.cpp
  src/evolution.cpp
  src/fermions.cpp
  src/gate.cpp
  src/gf2.cpp
  src/interrupt.cpp
  src/labels.cpp
  src/lattices.cpp
  src/pauli_string.cpp
  src/tableau.cpp
  src/transfer.cpp
  src/weight.cpp)
target_include_directories(paulium_algebra SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
