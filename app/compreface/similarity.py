"""Our decisions on CompreFace's scale, where there is no "unknown" and the client decides.

Double Take calls 0.6 a match and anything under 0.4 unknown; Viseron's line is 0.5. Leaving that
gap empty makes every such client agree with us.
"""

LEAST_ACCEPTED = 0.6
MOST_REFUSED = 0.39


def similarity(score: float, threshold: float, accepted: bool) -> float:
    """Linear on each side of the threshold. A score above it may be refused, as ambiguous."""
    if not accepted:
        return round(MOST_REFUSED * min(score / threshold, 1), 5)
    above = (score - threshold) / (1 - threshold) if score > threshold else 0
    return round(LEAST_ACCEPTED + (1 - LEAST_ACCEPTED) * above, 5)
