"""Features, learners, evaluation and case selection: arrays in, arrays out, no Django."""
