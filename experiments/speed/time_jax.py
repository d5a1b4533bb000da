"""Discrete CQL at 2×64 in JAX: one compiled loop over updates, for all seeds, on one core."""

import os
from itertools import pairwise

import psutil
from timing import CASES, answer, arrays, request, timed

asked = request()
psutil.Process().cpu_affinity([sorted(os.sched_getaffinity(0))[asked["core"]]])

import jax  # noqa: E402  (it sizes its pool of threads when it is imported)
import optax  # noqa: E402

SIZES, BATCH, TARGET_PERIOD = (4, 64, 64, 2), 128, 100
obs, actions, rewards, ends = map(jax.numpy.asarray, arrays(*CASES["small"].shape, discrete=True))
adam = optax.adam(1e-3)


def q_values(weights, x):
    for depth, (matrix, bias) in enumerate(weights):
        x = (jax.nn.selu(x) if depth else x) @ matrix + bias
    return x


def loss(weights, target, rows):
    q, taken = q_values(weights, obs[rows]), jax.nn.one_hot(actions[rows], SIZES[-1])
    greedy = jax.nn.one_hot(q_values(weights, obs[rows + 1]).argmax(1), SIZES[-1])
    later = (q_values(target, obs[rows + 1]) * greedy).sum(1) * ~ends[rows]
    value = (q * taken).sum(1)
    penalty = jax.nn.logsumexp(q, 1) - value
    return (optax.huber_loss(value, rewards[rows] + 0.99 * later) + 0.1 * penalty).mean()


def between_target_copies(target, moments, key):
    def update(state, rows):
        change, moments = adam.update(jax.grad(loss)(state[0], target, rows), state[1])
        return (optax.apply_updates(state[0], change), moments), None

    key, own = jax.random.split(key)
    batches = jax.random.randint(own, (TARGET_PERIOD, BATCH), 0, len(obs) - 1)
    return *jax.lax.scan(update, (target, moments), batches)[0], key


def initial(key):
    draw = jax.nn.initializers.lecun_normal()
    weights = [(draw(key, shape), jax.numpy.zeros(shape[1])) for shape in pairwise(SIZES)]
    return weights, adam.init(weights), key


def advance():
    state[:] = jax.block_until_ready(compiled(*state))


compiled = jax.jit(jax.vmap(between_target_copies))
state = list(jax.vmap(initial)(jax.random.split(jax.random.key(0), asked["pack"])))
answer(asked["pack"] * TARGET_PERIOD / timed(advance, asked))
