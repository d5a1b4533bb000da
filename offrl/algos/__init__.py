"""The algorithms by name."""

from offrl.plugins import Registry
from offrl.training import Agent

ALGORITHMS = Registry(
    "algo",
    Agent,
    {
        "discrete_bc": "offrl.algos.discrete.bc:DiscreteBC",
        "bve": "offrl.algos.discrete.bve:BVE",
        "mce": "offrl.algos.discrete.mce:MCE",
        "dqn": "offrl.algos.discrete.dqn:DQN",
        "qrdqn": "offrl.algos.discrete.qrdqn:QRDQN",
        "rem": "offrl.algos.discrete.rem:REM",
        "discrete_bcq": "offrl.algos.discrete.bcq:DiscreteBCQ",
        "discrete_cql": "offrl.algos.discrete.cql:DiscreteCQL",
        "discrete_crr": "offrl.algos.discrete.crr:DiscreteCRR",
        "bc": "offrl.algos.continuous.bc:BC",
        "bcq": "offrl.algos.continuous.bcq:BCQ",
        "plas": "offrl.algos.continuous.plas:PLAS",
        "cql": "offrl.algos.continuous.cql:CQL",
        "crr": "offrl.algos.continuous.crr:CRR",
        "bremen": "offrl.algos.model_based.bremen:BREMEN",
        "mopo": "offrl.algos.model_based.mopo:MOPO",
        "iql": "offrl.algos.continuous.iql:IQL",
        "td3_bc": "offrl.algos.continuous.td3_bc:TD3BC",
        "rebrac": "offrl.algos.continuous.rebrac:ReBRAC",
        "model_gradient": "offrl.algos.model_based.model_gradient:ModelGradient",
    },
)
