"""The strategy lab: runs untrusted strategies on real and on synthetic prices."""
