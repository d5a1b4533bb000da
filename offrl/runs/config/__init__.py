"""From overrides to checked settings. The only room of `runs` that knows Hydra."""
