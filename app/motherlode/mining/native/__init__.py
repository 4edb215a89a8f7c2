"""What kernels need and numba lacks: pointers, structs, vector values and sorting without allocation."""
