# Mixture of experts.
