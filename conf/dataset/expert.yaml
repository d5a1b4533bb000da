# The online run's best policy, without exploration.
name: expert
