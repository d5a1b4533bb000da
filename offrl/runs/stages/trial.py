"""A trial: train an algorithm on a dataset, and play it where there is a simulator."""

from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from offrl.algos import ALGORITHMS
from offrl.algos.policy import save_policy
from offrl.archive import Arrays
from offrl.data.spaces import Spec
from offrl.envs.workers import open_simulators
from offrl.evaluate.online import online_returns
from offrl.nn import Members
from offrl.runs.results import write_result
from offrl.runs.stages.base import Cost, Stage
from offrl.runs.stages.dataset import DatasetStage, open_dataset
from offrl.runs.tasks import Task, environment
from offrl.runs.workbench import Workbench
from offrl.training.footprint import footprint
from offrl.training.logged import LoggedData
from offrl.training.loop import Run, evaluation_marks
from offrl.training.settings import static_part


class TrialStage(Stage):
    plural = "trials"

    def pack_key(self, task: Task) -> Any:
        settings = task.settings
        static = static_part(ALGORITHMS[settings["algo"]].config(), settings["values"])
        return {**settings, "values": static, "seed": None}

    def cost(self, task: Task) -> Cost:
        settings, dataset = task.settings, task.inputs["dataset"]
        spec = Spec.from_json(settings["spec"])
        network = footprint(ALGORITHMS[settings["algo"]], settings["values"], spec)
        evaluation = settings["evaluation"]
        curves = evaluation["points"] * (150 + 25 * evaluation["episodes"])
        return Cost(
            disk=network.state // 4 + curves,
            device=network.total,
            shared={dataset.id: DatasetStage().cost(dataset).disk},
        )

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        settings, evaluation = tasks[0].settings, tasks[0].settings["evaluation"]
        sources = {task.inputs["dataset"].id: task.inputs["dataset"] for task in tasks}
        opened = {name: open_dataset(source, bench.places) for name, source in sources.items()}
        datasets = [opened[task.inputs["dataset"].id] for task in tasks]
        values = [task.settings["values"] for task in tasks]
        members = Members([task.settings["seed"] for task in tasks], bench.device)
        agent = ALGORITHMS[settings["algo"]].build(values, datasets[0].spec, members)
        data = LoggedData(
            datasets,
            members,
            needs=agent.needs,
            discounts=[each.get("discount", 0) for each in values],
            time_limits_end=settings["time_limits"] == "terminal",
            normalize=settings["normalize_observations"],
        )
        run = Run(agent, data, evaluation_marks(settings["steps"], evaluation["points"]))
        with ExitStack() as stack:
            if settings["env"]:
                simulators = open_simulators(environment(settings["env"]), bench.cores)
                stack.enter_context(closing(simulators))

                def evaluate(step: int, healthy: np.ndarray) -> Arrays:
                    last = len(run.history) == len(run.marks) - 1
                    episodes = evaluation["final_episodes" if last else "episodes"]
                    returns = online_returns(agent, simulators, healthy, episodes, bench.watch)
                    return {"returns": returns}

                run.evaluate = evaluate
            for member, task in bench.train(run, tasks):
                policy = bench.places.folder(task) / "policy.safetensors"
                save_policy(policy, agent, member, values[member], trial=task.id)
                write_result(task, run, member, datasets[member], bench.places.out)
