"""The programs and the workloads that a benchmark uses. Workloads are made on first need."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import ENVIRONMENT, Command, Unavailable, output_of

BENCH = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("SYMFOLD_TOOLS", BENCH.parent / "build/tools")).resolve()
NEW_LLVM_SYMBOLIZER = "llvm-symbolizer-22"
PERF_WORKLOADS = ("fp.data", "dwarf.data", "cpp.data", "multi.data", "fp.script.txt")


def find_tool(name: str) -> str | None:
    prefixes = [*TOOLS.glob("*/lib/dotnet"), *TOOLS.glob("*/bin")]
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, prefixes)]))


def tool(name: str) -> str:
    path = find_tool(name)
    if not path:
        raise Unavailable(f"{name} is not installed")
    return path


@dataclass
class Workbench:
    binary: Path
    data: Path  # kept between runs
    scratch: Path  # emptied after each group
    scale: int
    companion: "Workbench | None" = None  # another build, whose cache is filled alike

    @property
    def cache(self) -> Path:
        return self.scratch / "cache"

    @property
    def cold_cache(self) -> Path:
        return self.scratch / "cold-cache"

    def symfold(self, label: str, *words: str | Path, cold: bool = False, stdin: Path | None = None) -> Command:
        cache = self.cold_cache if cold else self.cache
        return Command(label, [self.binary, *words, "--cache", cache], stdin, empties=cache if cold else None)

    def ask(self, *words: str | Path) -> str:
        return self.symfold(f"symfold {words[0]}", *words).output().decode()

    def fill_cache(self, *words: str | Path) -> None:
        for bench in filter(None, (self, self.companion)):
            bench.ask(*words)

    def warmed(self, name: str) -> Path:
        """A workload whose indexes are in the cache."""
        trace = self.workload(name)
        self.fill_cache("fetch", trace)
        return trace

    def workload(self, name: str) -> Path:
        path = self.data / name
        if path.exists():
            return path
        print(f"Making {path}", file=sys.stderr)
        if name in PERF_WORKLOADS:
            tool("perf")
            self.make(PERF_WORKLOADS, [BENCH / "workloads/record.sh", self.data])
        elif name == "fp.data.zst":
            self.make((name,), [tool("zstd"), "-q", self.workload("fp.data"), "-o", path])
        elif name == "server.nettrace":
            root = Path(tool("dotnet")).resolve().parent
            self.make((name,), [BENCH / "workloads/record-dotnet.sh", self.data], DOTNET_ROOT=str(root))
        elif name == "service.jfr":
            tool("javac")
            self.make((name,), [BENCH / "workloads/record-java.sh", self.data])
        elif name == "big.cpuprofile":
            self.make((name,), [sys.executable, BENCH / "make_cpuprofile.py", path, f"--megabytes={10 * self.scale}"])
        else:
            self.make((name,), [sys.executable, BENCH / "make_etl.py", path, f"--megabytes={30 * self.scale}"])
        return path

    def make(self, names: tuple[str, ...], words: list[str | Path], **settings: str) -> None:
        """Leaves no part of the files behind if it fails."""
        status = None
        try:
            environment = ENVIRONMENT | settings | {"SCALE": str(self.scale)}
            status = subprocess.run(words, env=environment, stdout=sys.stderr).returncode
        finally:
            for name in names if status != 0 else ():
                (self.data / name).unlink(missing_ok=True)
        if status:
            raise Unavailable(f"{names[0]} could not be made")


def describe_machine(binary: Path) -> list[str]:
    def field(path: str, name: str) -> str:
        lines = Path(path).read_text().splitlines()
        return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(name)), "unknown")

    gibibytes = int(field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    cpus = f"{len(os.sched_getaffinity(0))} × {field('/proc/cpuinfo', 'model name')}"
    lines = [f"{cpus}, {gibibytes:.0f} GiB, Linux {os.uname().release}, load {os.getloadavg()[0]:.1f}"]
    for path in filter(None, map(find_tool, (str(binary), "perf", "samply", NEW_LLVM_SYMBOLIZER, "md5sum"))):
        version = [line for line in output_of(path, "--version").splitlines() if any(map(str.isdigit, line))]
        lines += [line.strip() for line in version[:1]]
    return lines
