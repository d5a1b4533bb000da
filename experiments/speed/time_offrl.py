"""One case in offrl, at budget=paper."""

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from timing import answer, arrays, request

from offrl import Dataset, Discrete
from offrl.algos import ALGORITHMS
from offrl.nn import Members
from offrl.runs.entry import CONF
from offrl.training.logged import LoggedData
from offrl.training.loop import Run

asked = request()
with initialize_config_dir(str(CONF), version_base="1.3"):
    config = compose("config", ["algo=discrete_cql", "budget=paper"])
values, size = OmegaConf.to_container(config.algo, resolve=True), asked["pack"]
dataset = Dataset.from_arrays(*arrays(4, 2, discrete=True), action_space=Discrete((0, 1)))
members = Members(range(size), asked["device"])
agent = ALGORITHMS["discrete_cql"].build([values] * size, dataset.spec, members)
run = Run(agent, LoggedData([dataset] * size, members), marks=[1])
answer(run.advance, size, asked)
