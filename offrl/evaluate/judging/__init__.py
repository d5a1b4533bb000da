"""What a policy is worth on a log, and whether it can be claimed to beat it.

Shapes: T steps, 2 juries of E networks, and B rollouts in each network. The first jury ranks the
candidates. The second measures their gains, and is corrected by steps that trained none of them.
"""
