import pathlib
import shutil

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import *


class Ostraka(CMakePackage, CudaPackage, ROCmPackage):
    """Distributed tensors for Kokkos: sharded Views, redistribution and einsum over MPI."""

    # The clone that this recipe is part of. spack.yaml builds its working tree instead.
    git = pathlib.Path(__file__).resolve().parent.joinpath("../../../../..").resolve().as_uri()
    version("main", branch="main")

    license("Apache-2.0 WITH LLVM-exception")
    test_requires_compiler = True

    variant("openmp", default=False, description="Use Kokkos's OpenMP back end")
    variant("sycl", default=False, description="Use Kokkos's SYCL back end")
    for gpu in ("+cuda", "+rocm"):
        variant("nccl", default=False, when=gpu, description="Move device memory with NCCL or RCCL")
    variant("fftw", default=True, description="Fourier transforms by FFTW, which is GPL")
    variant("hdf5", default=False, description="Read and write HDF5 datasets")
    variant("npz", default=True, description="Read NumPy's .npz files")
    variant("shared", default=True, description="Build shared libraries")

    for one, other in (("+cuda", "+rocm"), ("+cuda", "+sycl"), ("+rocm", "+sycl")):
        conflicts(one, when=other, msg="Kokkos has one GPU back end at a time")
    requires("%cxx=oneapi", when="+sycl", msg="SYCL needs Intel's compiler")
    conflicts("cuda_arch=none", when="+cuda", msg="Set cuda_arch, for example to 90")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type=("build", "test"))
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("cli11@2:", type="build")
    depends_on("highway@1.0.3:")
    depends_on("iconv")
    depends_on("mpi")
    depends_on("fftw@3.3: precision=float,double", when="+fftw")
    depends_on("hdf5@1.10:", when="+hdf5")
    depends_on("libzip@1.3.2:", when="+npz")
    depends_on("nccl@2.14:", when="+nccl+cuda")
    depends_on("rccl@5.5:", when="+nccl+rocm")
    # cuBLAS and cuFFT are part of CUDA.
    depends_on("hipfft", when="+rocm")
    depends_on("rocblas@5.2:", when="+rocm")
    depends_on("intel-oneapi-mkl@2024:", when="+sycl")

    depends_on("kokkos@:5")
    depends_on("kokkos+pic", when="+shared")
    depends_on("kokkos-kernels+blas")
    depends_on("kokkos-kernels+cuda", when="+cuda")
    depends_on("kokkos-kernels+openmp", when="+openmp")

    # Ostraka runs on Kokkos's default back end, so these are forwarded when off too.
    for backend in ("openmp", "cuda", "rocm", "sycl"):
        depends_on(f"kokkos+{backend}", when=f"+{backend}")
        depends_on(f"kokkos~{backend}", when=f"~{backend}")
    depends_on("kokkos+wrapper", when="+cuda %gcc")
    depends_on("kokkos cxxstd=20", when="+cuda")
    requires("^kokkos+cuda_lambda", when="+cuda ^kokkos@:4")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"kokkos-kernels cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"nccl cuda_arch={arch}", when=f"+nccl+cuda cuda_arch={arch}")
    for target in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")
        depends_on(f"rocblas amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")
        depends_on(f"hipfft amdgpu_target={target}", when=f"+rocm amdgpu_target={target}")
        depends_on(f"rccl amdgpu_target={target}", when=f"+nccl+rocm amdgpu_target={target}")

    def cmake_args(self):
        spec = self.spec
        has_device = any(spec.satisfies(gpu) for gpu in ("+cuda", "+rocm", "+sycl"))
        args = [
            self.define("Ostraka_TRANSPORT", "NCCL" if spec.satisfies("+nccl") else "MPI"),
            self.define("Ostraka_ENABLE_DEVICE_BLAS", has_device),
            self.define("Ostraka_ENABLE_DEVICE_FFT", spec.satisfies("+cuda") or spec.satisfies("+rocm")),
            self.define_from_variant("Ostraka_ENABLE_FFTW", "fftw"),
            self.define_from_variant("Ostraka_ENABLE_HDF5", "hdf5"),
            self.define_from_variant("Ostraka_ENABLE_NPZ", "npz"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define("Ostraka_ENABLE_TESTS", False),
            self.define("Ostraka_ENABLE_EXAMPLES", False),
        ]
        # Without the wrapper, kokkos_cxx is Spack's own compiler, and an external Kokkos has none.
        if spec.satisfies("+rocm"):
            args.append(self.define("CMAKE_CXX_COMPILER", spec["hip"].hipcc))
        elif spec.satisfies("^kokkos-nvcc-wrapper"):
            args.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        return args

    @run_after("install")
    def cache_test_sources(self):
        cache_extra_test_sources(self, ["examples/first_program.cpp", "unit_tests/install/project"])

    def test_first_program(self):
        """build a program against the installed package, and run it on two ranks"""
        sources = pathlib.Path(self.test_suite.current_test_cache_dir)
        project = sources / "unit_tests/install/project"
        shutil.copy(sources / "examples/first_program.cpp", project)
        compiler = [arg for arg in self.cmake_args() if "CMAKE_CXX_COMPILER" in arg]
        cmake = self.spec["cmake"].command
        cmake("-S", str(project), "-B", "build", f"-DOstraka_ROOT={self.prefix}", *compiler)
        cmake("--build", "build")
        mpi = self.spec["mpi"].prefix.bin
        launch = which(mpi.mpiexec, "mpiexec", "srun", required=True)
        # Without these, Open MPI refuses root, which is the usual user in a container.
        for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
            launch.add_default_env(name, "1")
        launch("-n", "2", "build/first_program")
