"""The settings of a sweep as a whole. None of them is part of a trial's identity."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
)

from offrl.checks import listed

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Cluster(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    cores: PositiveInt | None
    threads: PositiveInt
    memory_gb: PositiveFloat | None
    gpu_memory_gb: PositiveFloat | None
    pack_size: PositiveInt | None
    checkpoint_minutes: PositiveFloat
    tf32: bool
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    # SLURM only.
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    gres: str | None = None
    constraint: str | None = None
    minutes: PositiveInt | None = None
    array_limit: PositiveInt | None = None
    max_jobs: PositiveInt | None = None


SLURM_ONLY = {name for name, field in Cluster.model_fields.items() if field.default is None}


class Wandb(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    mode: Literal["disabled", "offline", "online"]
    project: str
    entity: str | None


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid")

    samples: Annotated[int, Field(ge=1, le=10_000)] = 20
    seed: int = 0


class Options(BaseModel):
    out: Folder
    store: Folder
    device: Literal["auto", "cpu", "cuda"]
    dry_run: bool
    ope: Annotated[list[str], BeforeValidator(listed)]
    cluster: Cluster
    wandb: Wandb
    search: Search = Search()
