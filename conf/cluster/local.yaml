# @package _global_
# One process per GPU or, without any, per core.
defaults:
  - override /hydra/launcher: joblib
cluster:
  name: local
  cores: null  # all that this process may use
  threads: 1  # per process. More speeds up a lone trial, but changes its rounding
  memory_gb: null  # all that is free
  gpu_memory_gb: null  # that of the smallest GPU
  pack_size: null  # at most; by default 32 on a CPU and 128 on a GPU
  tf32: false  # quicker but coarser products, on Ampere cards and later
  precision: float32  # or, for layers of 128 and wider, bfloat16 or (on a V100) float16
  checkpoint_minutes: 2
