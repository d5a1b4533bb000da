# @package _global_
# One V100 a job. For the 32 GB model, add cluster.gpu_memory_gb=32 and your site's constraint.
defaults:
  - slurm
  - _self_
cluster:
  gres: gpu:v100:1
  gpu_memory_gb: 16
