"""Find the MoRFs of human p53, or of the profile named on the command line, and draw them."""

import sys

import protcontact as pc

# UniProt P04637.
P53 = """
MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDDLMLSPDDIEQWFTEDPGPDEAPRMPEAAPPVAPAPAAPTPAAPAPAPSWPLSSSV
PSQKTYQGSYGFRLGFLHSGTAKSVTCTYSPALNKMFCQLAKTCPVQLWVDSTPPPGTRVRAMAIYKQSQHMTEVVRRCPHHERCSDSDGLAPPQHL
IRVEGNLRVEYLDDRNTFRHSVVVPYEPPEVGSDCTTIHYNYMCNSSCMGGMNRRPILTIITLEDSSGNLLGRNSFEVRVCACPGRDRRTEEENLRK
KGEPHHELPPGSTKRALPNNTSSSPQPKKKPLDGEYFTLQIRGRERFEMFRELNEALELKDAQAGKEPGGSRAHSSHLKSKKGQSTSRHKKLMFKTE
GPDSD
"""

if len(sys.argv) > 1:
    profile = pc.Profile.read(sys.argv[1])
else:
    profile = pc.Profile.from_sequence(P53, name="p53")

predictor = pc.MoRFPredictor.pretrained()
for start, stop, score in predictor.regions(profile):
    first, last = profile.positions[[start, stop - 1]]
    print(f"{first}-{last}\t{score:.2f}\t{profile.sequence[start:stop]}")

predictor.write(profile, "morfs.tsv")
predictor.plot(profile).figure.savefig("morfs.png")
