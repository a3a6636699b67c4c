"""The learners, their oracles and their Gram matrices."""
