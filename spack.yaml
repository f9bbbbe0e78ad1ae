# Builds this working tree and all that it needs: spack -e . install
spack:
  repos:
    ostraka: $env/cmake/spack_repo/ostraka
  specs:
    - ostraka@main +openmp +hdf5 +npz
    # For the presets and the tests
    - "cmake@3.22:"
    - ninja
    - nlohmann-json
    - cli11
    - catch2
    - py-numpy
  develop:
    ostraka:
      spec: ostraka@=main
      path: .
  concretizer:
    unify: true
  view: true
