"""Many runs: configs, workers, statistics and result folders."""
