"""The contact potential of Betancourt and Thirumalai (Protein Science 8:361, 1999)."""

import numpy as np
from numpy.typing import NDArray

# The lower triangle in hundredths of RT, in the order of `alphabet.AMINO_ACIDS`.
_HUNDREDTHS = """
-20
 27  13
 24   2  -4
 30 -71 -12  27
-26  32  28  38 -134
 21 -12  -5  12   4  14
 43 -75  -1  40  46  10  45
 -3  14  10  17  -9  20  48 -20
 21   4  10 -22 -19  22 -11  23 -33
-35  18  55  54 -48  14  38  21  19 -60
-37   9  36  62 -50   8  37  14  10 -79 -81
 20  50 -14 -69  35 -20 -87  12  26  21  16  38
-23  17  32  62 -49  -1  24   8 -17 -60 -68  22 -56
-33   8  29  48 -53  -4  34  11 -19 -65 -78  11 -89 -82
  7  -2  13  25 -18  -5  26  -1  -5   5  -8  12 -16 -19  -7
 15  12  14   1   9  25  10  10  15  35  26  10  32  10  17  13
  0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0   0
-40 -41  -9   6 -74 -11 -15 -24 -46 -65 -70 -28 -94 -78 -73   7   0 -74
-15 -37   1  -7 -16 -18 -16  -4 -21 -33 -44 -40 -51 -49 -40   7   0 -55 -27
-38  17  39  66 -51  17  41   4  18 -68 -80  16 -47 -67  -8  25   0 -62 -27 -72
"""

CONTACT_POTENTIAL: NDArray[np.float32] = np.zeros((20, 20), dtype=np.float32)
_lower = np.tril_indices(20)
CONTACT_POTENTIAL[_lower] = CONTACT_POTENTIAL.T[_lower] = np.float32(0.01) * np.array(
    _HUNDREDTHS.split(), dtype=np.float32
)
