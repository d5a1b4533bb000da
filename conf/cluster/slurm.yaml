# @package _global_
# One SLURM job a pack. `sinfo -o '%P %G %f'` lists a site's partitions, GRES names and features.
defaults:
  - override /hydra/launcher: submitit_slurm
cluster:
  name: slurm
  partition: null
  account: null
  qos: null
  constraint: null
  gres: gpu:1  # null for jobs without a GPU
  gpu_memory_gb: 16  # packs are cut to fit this, since the submitting host has no GPU to ask
  minutes: 240  # a job that needs longer saves itself and is requeued
  memory_gb: 32
  cores: 8  # for the simulators
  threads: 1
  pack_size: null  # at most; by default 32 on a CPU and 128 on a GPU
  max_jobs: null  # in the queue at once. Packs are cut for so many GPUs, or else for 16
  array_limit: null  # the site's MaxArraySize
  tf32: false  # quicker but coarser products, on Ampere cards and later
  precision: float32  # or, for layers of 128 and wider, bfloat16 or (on a V100) float16
  checkpoint_minutes: 10
hydra:
  launcher:
    submitit_folder: ${out}/jobs/slurm/%j
    partition: ${cluster.partition}
    account: ${cluster.account}
    qos: ${cluster.qos}
    constraint: ${cluster.constraint}
    gres: ${cluster.gres}
    timeout_min: ${cluster.minutes}
    mem_gb: ${cluster.memory_gb}
    cpus_per_task: ${cluster.cores}
    max_num_timeout: 1000
    stderr_to_stdout: true
    setup: ["export SRUN_CPUS_PER_TASK=${cluster.cores}"]  # srun 22.05 and 23.02 do not inherit it
    additional_parameters: {requeue: true}
