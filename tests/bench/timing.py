"""Times commands in alternation, so that a noisy machine slows them all alike."""

import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field

SLOW_SECONDS = 5
GIVE_UP_SECONDS = 100


@dataclass
class Entrant:
    name: str
    command: str
    seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0
    gave_up: bool = False

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def run(self, limit: int = GIVE_UP_SECONDS) -> None:
        with tempfile.NamedTemporaryFile("r") as usage:
            watched = ["time", "-q", "-f", "%M", "-o", usage.name, "timeout", str(limit), "sh", "-c", self.command]
            start = time.perf_counter()
            status = subprocess.run(watched, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
            self.seconds.append(time.perf_counter() - start)
            self.peak_mb = max(self.peak_mb, int(usage.read()) * 1024 / 1e6)
        self.gave_up = status == 124
        if status and not self.gave_up:
            raise SystemExit(f"exit status {status} from: {self.command}")


def race(commands: dict[str, str | None], rounds: int = 9) -> dict[str, Entrant]:
    """The first command is ours. None stands for a peer that is not installed. Slow ones run fewer times."""
    entrants = {name: Entrant(name, command) for name, command in commands.items() if command}
    for done in range(rounds):
        for entrant in entrants.values():
            if not entrant.gave_up and not (done >= 3 and entrant.median > SLOW_SECONDS):
                entrant.run()
    ours = next(iter(entrants.values()))
    for name in commands:
        if entrant := entrants.get(name):
            over = ">" if entrant.gave_up else " "
            ratio = f"{over}{entrant.median / ours.median:8.2f} x ours"
            print(f"  {name:32}{over}{entrant.median:8.3f} s {ratio} {entrant.peak_mb:7.0f} MB")
        else:
            print(f"  {name:32} not installed")
    return entrants


def goal(what: str, value: float, least: float = 0, most: float = float("inf")) -> None:
    bound = f"at least {least:g}" if least else f"at most {most:g}"
    print(f"  {'met   ' if least <= value <= most else 'MISSED'} {what}: {value:.3g}, {bound}")
