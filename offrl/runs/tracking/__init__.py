"""Copying a sweep's files to wandb. Jobs take no part, so wandb cannot disturb training."""
