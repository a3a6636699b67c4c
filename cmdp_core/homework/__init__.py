"""Five exercises: a handout, stubs and tests, which `cmdp-lab homework` hands out."""
