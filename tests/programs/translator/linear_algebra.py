"""NumPy on OpenBLAS: one product of two 400 x 400 matrices, a solve and an FFT."""

import hashlib

import numpy

generator = numpy.random.default_rng(1)
left, right = generator.random((2, 400, 400))
small = left[:40, :40]
for result in (left @ right, numpy.linalg.solve(small, small[0]), numpy.fft.fft(left[0])):
    print(hashlib.sha256(result.tobytes()).hexdigest())
