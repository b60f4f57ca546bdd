#!/usr/bin/env bash
# A Slurm job: the density matrix of 4096 water molecules on 2 nodes of 4 GPUs. Submit it from the checkout.
# Give the tasks all GPUs of their node, not --gpus-per-task: each rank picks the one beside its cores, and GPUs that
# see each other can exchange data directly.
#SBATCH --job-name=cannonade
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:20:00
set -euo pipefail

# Load your site's JDK 25, CUDA and MPI here. Use pmi2 for MPICH and Intel MPI; 'srun --mpi=list' shows what there is.
launch=(srun "--mpi=${PMI:-pmix}")

./cannonade --version # builds once, before the ranks start
"${launch[@]}" ./cannonade doctor
"${launch[@]}" ./cannonade density --water "${WATER:-8}" --filter 1e-5 --timings
