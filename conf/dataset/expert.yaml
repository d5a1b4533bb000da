# The final online policy, without exploration.
name: expert
