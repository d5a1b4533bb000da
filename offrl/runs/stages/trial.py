"""A trial: train an algorithm on a dataset, and play it where there is a simulator."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from offrl.algos import ALGORITHMS
from offrl.algos.policy import save_policy
from offrl.archive import Arrays
from offrl.envs.rollouts import ROUND
from offrl.envs.workers import open_simulators
from offrl.evaluate.online import online_returns
from offrl.runs.results import write_result
from offrl.runs.stages.base import Cost
from offrl.runs.stages.dataset import open_parts
from offrl.runs.stages.model import LearningStage, load_models
from offrl.runs.tasks import Task, environment
from offrl.runs.workbench import Workbench
from offrl.training import Learner
from offrl.training.loop import Run, evaluation_marks


def snapshot_steps(task: Task) -> list[int]:
    """The marks nearest to a half, a quarter, ... of training, since learners often peak early."""
    steps, evaluation = task.settings["steps"], task.settings["evaluation"]
    marks = evaluation_marks(steps, evaluation["points"])
    wanted = (steps / 2**halvings for halvings in range(1, evaluation["snapshots"] + 1))
    return sorted({min(marks, key=lambda mark: abs(mark - step)) for step in wanted} - {steps})


class TrialStage(LearningStage):
    plural = "trials"

    def learner(self, task: Task) -> type[Learner]:
        return ALGORITHMS[task.settings["algo"]]

    def cost(self, task: Task) -> Cost:
        cost, evaluation = super().cost(task), task.settings["evaluation"]
        curves = evaluation["points"] * (150 + 25 * evaluation["episodes"])
        return replace(cost, disk=cost.disk * (1 + evaluation["snapshots"]) + curves)

    def run(self, tasks: list[Task], bench: Workbench) -> None:
        settings, evaluation, out = (
            tasks[0].settings,
            tasks[0].settings["evaluation"],
            bench.places.out,
        )
        parts, snapshots = open_parts(tasks, bench.places), snapshot_steps(tasks[0])
        agent, data = self.prepare(tasks, [each.train for each in parts], parts, bench)
        for role, attribute in agent.pretrained:
            load_models(
                getattr(agent, attribute), [task.inputs[role] for task in tasks], bench.places
            )

        def save(member: int, step: int | None) -> None:
            task = tasks[member]
            names = parts[member].whole.provenance.get("observation_names")
            file, values = out.policy(task.id, step), task.settings["values"]
            save_policy(file, agent, member, values, trial=task.id, observation_names=names)

        with ExitStack() as stack:
            simulators = None
            if settings["env"]:
                env = environment(settings["env"])
                copies = len(tasks) * min(ROUND, evaluation["final_episodes"])
                simulators = stack.enter_context(closing(open_simulators(env, bench.cores, copies)))

            def evaluate(step: int, healthy: np.ndarray) -> Arrays:
                for member in np.flatnonzero(healthy).tolist() if step in snapshots else ():
                    save(member, step)
                if simulators is None:
                    return {}
                episodes = evaluation["final_episodes" if step == settings["steps"] else "episodes"]
                return {
                    "returns": online_returns(agent, simulators, healthy, episodes, bench.watch)
                }

            run = Run(
                agent, data, evaluation_marks(settings["steps"], evaluation["points"]), evaluate
            )
            for member, task in bench.train(run, tasks):
                save(member, None)
                write_result(task, run, member, parts[member].whole, bench.places)
