"""A task is one cached step towards a trial, known by the hash of all that affects it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, PlainValidator

from offrl.checks import Tree
from offrl.data.spaces import Spec
from offrl.envs.environment import Environment
from offrl.files import digest
from offrl.plugins import Registry, source_digest, target_of
from offrl.training.settings import essential
from offrl.training.work import Work

if TYPE_CHECKING:
    from offrl.runs.stages.workbench import Places, Workbench

T = TypeVar("T")
# A field that the hash leaves out: the path of a user's file, or what follows from other fields.
Note = Annotated[T, "note"]
# Another task. It counts by its id, and is stored as its id.
Input = Annotated[
    Note[T],
    PlainSerializer(lambda task: task.id),
    BeforeValidator(lambda task, info: info.context[task] if isinstance(task, str) else task),
]
Env = Annotated[Environment, PlainSerializer(lambda env: env.to_json())]
Shapes = Annotated[
    Spec,
    PlainValidator(lambda spec: spec if isinstance(spec, Spec) else Spec.from_json(spec)),
    # No network reads a grid as one, so it changes no result.
    PlainSerializer(lambda spec: {k: v for k, v in spec.to_json().items() if k != "grid"}),
]


class Named(BaseModel, frozen=True):
    """An algorithm, model, scheme or estimator with its checked settings."""

    name: str
    values: Tree
    recipe: int = 1
    target: str | None = None  # these two for a class from outside
    code: str | None = None

    @staticmethod
    def of(registry: Registry, kind: Any, values: Tree, name: str | None = None) -> "Named":
        name = name or registry.name_of(kind) or kind.__name__.lower()
        if registry.own.get(name) == target_of(kind):
            return Named(name=name, values=values, recipe=kind.recipe)
        code = source_digest(kind)
        return Named(
            name=name, values=values, recipe=kind.recipe, target=target_of(kind), code=code
        )

    @property
    def origin(self) -> Tree:
        """What says which code it is, beyond its name."""
        return self.model_dump(exclude={"name", "values"}, exclude_defaults=True)

    def essential(self, config: type) -> Tree:
        return essential(config, self.values)


@dataclass(frozen=True)
class Cost:
    """Estimates, in bytes, for one task."""

    disk: int
    device: int = 0
    host: int = 0
    shared: dict[str, int] = field(default_factory=dict)  # on the device once a pack, by name
    work: Work | None = None  # of its training


class Task(BaseModel):
    """Each field but a `Note` is hashed, unless it has its default value."""

    model_config = ConfigDict(frozen=True)

    stage: ClassVar[str]
    # Raise it when a change to the code changes results, so that old ones are not reused.
    recipe: ClassVar[int] = 1
    trains: ClassVar[bool] = True  # if not, a pack's tasks run in turn, and it is never split
    uses_gpu: ClassVar[bool] = True

    @property
    def name(self) -> str:
        """Makes the id readable."""
        raise NotImplementedError

    def identity(self) -> Tree:
        """All that affects the result, apart from the inputs."""
        hashed = {
            name
            for name, each in type(self).model_fields.items()
            if "note" not in each.metadata and getattr(self, name) != each.default
        }
        return self.model_dump(mode="json", include=hashed, by_alias=True)

    @cached_property
    def referred(self) -> dict[str, "Task"]:
        """The tasks in its fields, by role."""
        found = {name: getattr(self, name) for name in type(self).model_fields}
        found |= found.pop("others", {})  # those whose roles depend on the settings
        return {role: task for role, task in found.items() if isinstance(task, Task)}

    @property
    def inputs(self) -> Mapping[str, "Task"]:
        """Those that must be done first."""
        return self.referred

    @cached_property
    def id(self) -> str:
        inputs = {role: task.id for role, task in self.inputs.items()}
        return f"{self.name}-{digest([self.recipe, self.stage, self.identity(), inputs])}"

    @cached_property
    def raised(self) -> int:
        """How many times the recipes behind it have been raised."""
        own = self.recipe - 1 + self.identity().get("recipe", 1) - 1
        return own + sum(task.raised for task in self.inputs.values())

    def outside_code(self) -> set[str]:
        """The digests of users' code behind it."""
        own = {each.code for each in vars(self).values() if isinstance(each, Named) and each.code}
        return own.union(*(task.outside_code() for task in self.referred.values()))

    def known_as(self, id: str) -> Self:
        vars(self)["id"] = id
        return self

    def __hash__(self) -> int:
        return hash(self.id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and self.id == other.id

    def folder(self, places: "Places") -> Path:
        return places.store / self.stage / self.id

    def outputs(self) -> Sequence[str]:
        """The files whose presence says that it is finished."""
        raise NotImplementedError

    def files(self, places: "Places") -> list[Path]:
        """All that it leaves, once its outputs are there."""
        return places.outputs(self)

    def lacks(self, source: "Task", places: "Places") -> Path | None:
        """A file that it needs of a finished input, beyond that one's `files`, if it is missing."""
        return None

    def pack_key(self) -> Any:
        """Tasks with equal keys can share a pack."""
        raise NotImplementedError

    def cost(self) -> Cost:
        raise NotImplementedError

    def simulator(self) -> Environment | None:
        """The one that it plays, if any."""
        return None

    @classmethod
    def run(cls, tasks: Sequence[Self], bench: "Workbench") -> None:
        """Leave each task's outputs, or record its failure."""
        raise NotImplementedError
