# What makes a wheel self-contained: a loadable back end for each family of MPI libraries, and a
# private C++ library. PAULIUM_WHEEL_INPUTS is what the scripts beside this file fill.
set(boost ${PAULIUM_WHEEL_INPUTS}/boost)

# Another libstdc++ may be in the process, and the two must share no symbol.
function(paulium_export_only target symbol)
  if(APPLE)
    target_link_options(${target} PRIVATE LINKER:-exported_symbol,_${symbol} LINKER:-dead_strip
      LINKER:-undefined,dynamic_lookup)
    return()
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbol}; local: *; };")
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--version-script=${script}
    LINKER:--gc-sections)
endfunction()

paulium_export_only(_core PyInit__core)
# Nor may it share pybind11's state, and with it exceptions, with other packages' modules.
target_compile_definitions(_core PRIVATE PYBIND11_STDLIB="_paulium")
# The tool that repairs the wheel follows this path, and then replaces it.
set_target_properties(_core PROPERTIES INSTALL_RPATH ${PAULIUM_WHEEL_INPUTS}/prefix/lib)

file(GLOB boost_headers ${boost}/libs/*/include ${boost}/libs/numeric/*/include)
set(boost_sources communicator environment error_string exception mpi_datatype_cache)
list(TRANSFORM boost_sources REPLACE ".+" "${boost}/libs/mpi/src/\\0.cpp")
set_source_files_properties(${boost_sources} PROPERTIES COMPILE_OPTIONS -w)
set(transport ${PROJECT_SOURCE_DIR}/transport/src)

# A back end links no MPI: Python loads one of its family first.
foreach(family openmpi mpich)
  set(target paulium_${family})
  add_library(${target} MODULE ${transport}/mpi_backend.cpp ${transport}/mpi_library.cpp
    ${boost_sources})
  target_include_directories(${target} SYSTEM PRIVATE ${PAULIUM_WHEEL_INPUTS}/${family}/include
    ${boost_headers})
  target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(${target} PRIVATE paulium_transport)
  paulium_export_only(${target} paulium_mpi_library)
  install(TARGETS ${target} LIBRARY DESTINATION paulium/back-ends COMPONENT python)
endforeach()

function(paulium_credit name file)
  install(FILES ${file} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${name}.txt
    COMPONENT python)
endfunction()
file(GLOB pybind11_license ${pybind11_DIR}/../../../../pybind11-*.dist-info/licenses/LICENSE)
paulium_credit(pybind11 ${pybind11_license})
paulium_credit(boost ${boost}/LICENSE_1_0.txt)
paulium_credit(onetbb ${PAULIUM_WHEEL_INPUTS}/onetbb/LICENSE.txt)
paulium_credit(nauty ${PAULIUM_WHEEL_INPUTS}/nauty/COPYRIGHT)
paulium_credit(xsimd ${PAULIUM_WHEEL_INPUTS}/headers/share/doc/libxsimd-dev/copyright)
paulium_credit(eigen ${PAULIUM_WHEEL_INPUTS}/headers/share/doc/libeigen3-dev/copyright)
paulium_credit(fast_float ${PAULIUM_WHEEL_INPUTS}/headers/share/doc/libfast-float-dev/copyright)
