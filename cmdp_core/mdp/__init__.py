"""One finite-horizon MDP and its kernels: plan, occupancy, evaluate, sample."""
