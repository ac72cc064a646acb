"""How many cores vbe may use."""

import os


def cores() -> int:
    """`CPU_CORES` where it is set, as on a Space; otherwise what affinity and the container's quota allow."""
    stated = os.environ.get("CPU_CORES", "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    from joblib import cpu_count

    return cpu_count()
