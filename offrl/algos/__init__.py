"""The algorithms by name."""

from offrl.algos.continuous.bc import BC
from offrl.algos.continuous.bcq import BCQ
from offrl.algos.continuous.cql import CQL
from offrl.algos.continuous.crr import CRR
from offrl.algos.continuous.iql import IQL
from offrl.algos.continuous.plas import PLAS
from offrl.algos.continuous.td3_bc import TD3BC
from offrl.algos.discrete.bc import DiscreteBC
from offrl.algos.discrete.bcq import DiscreteBCQ
from offrl.algos.discrete.bve import BVE
from offrl.algos.discrete.cql import DiscreteCQL
from offrl.algos.discrete.crr import DiscreteCRR
from offrl.algos.discrete.dqn import DQN
from offrl.algos.discrete.mce import MCE
from offrl.algos.discrete.qrdqn import QRDQN
from offrl.algos.discrete.rem import REM
from offrl.algos.model_based.bremen import BREMEN
from offrl.algos.model_based.mopo import MOPO
from offrl.training import Agent

BY_KIND: dict[str, dict[str, type[Agent]]] = {
    "discrete": {
        "discrete_bc": DiscreteBC,
        "bve": BVE,
        "mce": MCE,
        "dqn": DQN,
        "qrdqn": QRDQN,
        "rem": REM,
        "discrete_bcq": DiscreteBCQ,
        "discrete_cql": DiscreteCQL,
        "discrete_crr": DiscreteCRR,
    },
    "continuous": {
        "bc": BC,
        "bcq": BCQ,
        "plas": PLAS,
        "cql": CQL,
        "crr": CRR,
        "bremen": BREMEN,
        "mopo": MOPO,
        "iql": IQL,
        "td3_bc": TD3BC,
    },
}
ALGORITHMS = {name: agent for family in BY_KIND.values() for name, agent in family.items()}
