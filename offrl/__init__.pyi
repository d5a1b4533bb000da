from . import testing as testing
from .api.improve import improve as improve
from .api.logs import inspect as inspect, read_log as read_log
from .api.score import score as score
from .api.selection import select as select
from .api.sweeps import Sweep as Sweep, train as train
from .collect.schemes import Scheme as Scheme
from .data.dataset import Dataset as Dataset
from .data.file import load_dataset as load_dataset, save_dataset as save_dataset
from .data.spaces import Box as Box, Discrete as Discrete
from .envs.environment import make_env as make_env
from .errors import OffrlError as OffrlError
from .evaluate.base import Estimator as Estimator
from .policy.acting import Policy as Policy, load_policy as load_policy
from .records.estimate import Estimate as Estimate, Interval as Interval
from .training import Agent as Agent
