paulium_library(algebra
  src/circuit.cpp
  src/gate.cpp
  src/gf2.cpp
  src/labels.cpp
  src/lattices.cpp
  src/pauli_string.cpp
  src/tableau.cpp)
