# Ostraka's dependencies: spack env activate . && spack install && cmake --preset openmp
spack:
  specs:
    - cmake@3.22:
    - ninja
    - mpi
    - kokkos@4: +serial +openmp cxxstd=20
    - kokkos-kernels@4: +blas +openmp
    - nlohmann-json
    - cli11
    - catch2
    - python
    - py-numpy
  concretizer:
    unify: true
  view: true
