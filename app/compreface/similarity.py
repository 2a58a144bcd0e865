"""Puts our scores on CompreFace's scale, where there is no "unknown" and the client decides.

Double Take calls 0.6 a match and anything under 0.4 unknown; Viseron's line is 0.5. Leaving that
gap empty makes every such client agree with us.
"""

MIN_ACCEPTED = 0.6
MAX_REFUSED = 0.39


def similarity(score: float, threshold: float, accepted: bool) -> float:
    """Map a score linearly on each side of the threshold. An ambiguous one above it is refused."""
    if not accepted:
        return round(MAX_REFUSED * min(score / threshold, 1), 5)
    above = (score - threshold) / (1 - threshold) if score > threshold else 0
    return round(MIN_ACCEPTED + (1 - MIN_ACCEPTED) * above, 5)
