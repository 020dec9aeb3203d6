"""What compiled code is built from: the JIT decorators, short vectors and random numbers."""
