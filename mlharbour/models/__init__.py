"""One family of models a file. Each needs only torch, to be pasted anywhere."""
