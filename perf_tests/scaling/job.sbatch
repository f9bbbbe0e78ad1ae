#!/bin/bash
# Measures the cost model, then strong and weak scaling from one rank to all. From the top of the
# repository, with the modules of your compiler, MPI and Kokkos loaded:
#
#   sbatch --partition=... perf_tests/scaling/job.sbatch
#
#SBATCH --job-name=ostraka-scaling
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --exclusive
#SBATCH --time=01:00:00
set -euo pipefail
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OSTRAKA_TIMEOUT=300
# Where Slurm has no default, srun starts no MPI job unless it is told how.
if [[ $(scontrol show config) =~ MpiDefault\ +=\ (none|\(null\)) ]]; then
  export SLURM_MPI_TYPE=${SLURM_MPI_TYPE:-pmix}
fi
build=build/cluster
results=$PWD/$build/scaling-$SLURM_JOB_ID

ranks=$SLURM_NTASKS
for ((count = (SLURM_NTASKS + 1) / 2; count < SLURM_NTASKS; count = (count + 1) / 2)); do
  ranks="$count;$ranks"
  ((count > 1)) || break
done

cmake -S . -B $build -DOstraka_ENABLE_BENCHMARKS=ON -DOstraka_ENABLE_TESTS=OFF \
  -DMPIEXEC_EXECUTABLE="$(command -v srun)" -DMPIEXEC_NUMPROC_FLAG=-n \
  -DMPIEXEC_PREFLAGS="--cpu-bind=cores;--distribution=block,Pack" \
  -DOstraka_SCALING_RANKS="$ranks" -DOstraka_STRONG_SIZES="${STRONG_SIZES:-4096;16384}" \
  -DOstraka_WEAK_SIZES="${WEAK_SIZES:-2048}" -DOstraka_SCALING_RESULTS="$results"
cmake --build $build --parallel "$SLURM_CPUS_ON_NODE" --target ostraka_cli ostraka_scaling

# Started the wrong way, some MPIs run each rank alone, and each would print its own line.
if (($(srun $build/bin/ostraka info --json | wc -l) != 1)); then
  echo "srun does not start one MPI job: set SLURM_MPI_TYPE to one of srun --mpi=list" >&2
  exit 1
fi

mkdir -p "$results"
srun --cpu-bind=cores $build/bin/ostraka calibrate >"$results/cost-model.sh"
. "$results/cost-model.sh"
ctest --test-dir $build -L scaling --verbose
python3 perf_tests/scaling/plot.py "$results" "$results/scaling.png" ||
  echo "The results are in $results; perf_tests/scaling/plot.py draws them where Matplotlib is."
