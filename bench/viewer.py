#!/usr/bin/python3
"""Times the viewer's first picture, a change of filter and of range, the lanes and the chart, beside `symfold folded`.

It makes the requests that the page makes. The browser's own time is not included.
"""

import argparse
import http.client
import json
import signal
import statistics
import subprocess
import time
from dataclasses import dataclass, fields
from math import nan
from pathlib import Path
from typing import Any, Mapping, Optional
from urllib.parse import urlencode, urlsplit

ROOT = Path(__file__).resolve().parents[1]
PAGE_FILES = sorted(path.name for path in (ROOT / "src/viewer/page").iterdir())
SCREEN_PIXELS = 2000
# What the page asks of the lanes and of the chart on such a screen.
PAGE_OF_TIME = {"width": SCREEN_PIXELS // 2, "rows": 100}
ZOOM_STEPS = 18


@dataclass(frozen=True)
class Times:
    """Seconds."""

    folded: float
    first_picture: float  # from the start of the process until the page and its flame graph have arrived
    filter: float  # until the new flame graph has arrived, with the hottest function folded
    range: float  # likewise, for the middle half of the trace
    lanes: float  # the slowest of all zooms, of which the first must also sort the samples by thread
    chart: float  # likewise


def measure_once(symfold: Path, trace: Path, env: Optional[Mapping[str, str]]) -> Times:
    start = time.perf_counter()
    subprocess.check_call([symfold, "folded", trace], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env)
    folded = time.perf_counter() - start

    start = time.perf_counter()
    with subprocess.Popen(
        [symfold, "serve", "--no-open", trace], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env, text=True
    ) as server:
        try:
            assert server.stdout
            url = urlsplit(server.stdout.readline().strip())
            if not url.netloc:
                raise RuntimeError(f"cannot serve {trace}")
            connection = http.client.HTTPConnection(url.netloc)

            def get(target: str) -> bytes:
                connection.request("GET", url.path + target)
                response = connection.getresponse()
                # An earlier build may lack some of the page's files.
                if response.status != 200 and not (response.status == 404 and target in PAGE_FILES):
                    raise RuntimeError(f"{target}: {response.read()!r}")
                return response.read()

            def ask(route: str, **parameters: object) -> Any:
                return json.loads(get(f"api/{route}?{urlencode(parameters)}"))

            def time_flame(**parameters: object) -> float:
                before = time.perf_counter()
                ask("flame", width=SCREEN_PIXELS, **parameters)
                return time.perf_counter() - before

            def time_zooms(route: str, **parameters: object) -> float:
                """From the whole trace down to single samples, halving the range each time."""
                middle = duration / 2
                ranges = [{"from": middle - middle / 2**n, "to": middle + middle / 2**n} for n in range(1, ZOOM_STEPS)]
                slowest = 0.0
                for window in [dict[str, float](), *ranges]:
                    query = urlencode([*PAGE_OF_TIME.items(), *window.items(), *parameters.items()])
                    before = time.perf_counter()
                    get(f"api/{route}?{query}")
                    slowest = max(slowest, time.perf_counter() - before)
                return slowest

            for name in PAGE_FILES:
                get(name)
            time_flame()
            first_picture = time.perf_counter() - start
            duration = ask("timeline")["duration_ms"]
            pattern = ask("function", function=ask("top", rows=1)["rows"][0]["name"])["pattern"]
            changes = time_flame(fold=pattern), time_flame(start=duration / 4, end=duration * 3 / 4)
            has_lanes = "has_waits" in ask("profile")  # an earlier build has none
            # The chart takes the filtered view, so that it gains nothing from the lanes' work.
            zooms = (time_zooms("lanes"), time_zooms("chart", fold=pattern)) if has_lanes else (nan, nan)
            return Times(folded, first_picture, *changes, *zooms)
        finally:
            server.send_signal(signal.SIGTERM)


def measure(symfold: Path, trace: Path, runs: int = 5, env: Optional[Mapping[str, str]] = None) -> Times:
    """The medians of so many runs, after one that warms the caches."""
    results = [measure_once(symfold, trace, env) for _ in range(runs + 1)][1:]
    return Times(*(statistics.median(getattr(times, field.name) for times in results) for field in fields(Times)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--symfold", type=Path, default=ROOT / "build/symfold")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    times = measure(arguments.symfold, arguments.trace, arguments.runs)
    for field in fields(Times):
        seconds = getattr(times, field.name)
        print(f"{field.name:14} {seconds:7.3f} s  {seconds / times.folded:5.2f} of folded")


if __name__ == "__main__":
    main()
