"""Measures what PostgreSQL adds to an identification, and a second replica to throughput.

python -m benchmarks.replicas DATA [--network NAME] [--database-url URL]
"""

import itertools
import os
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from app.photos.folders import people_in
from benchmarks.harness import BenchmarkClient, BenchmarkServer, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption
from model.networks.names import DEFAULT_NETWORK

ENROLLED_PHOTOS = 5  # photos a person; the rest are the probes
CONNECTIONS = 2  # for each replica, so that it never waits for the client


def throughput(
    replicas: Sequence[BenchmarkServer], probes: Sequence[bytes], seconds: float
) -> float:
    """Measure photos a second, with every replica kept busy."""

    def keep_asking(replica: BenchmarkServer) -> float:
        with closing(BenchmarkClient(replica.port)) as client:
            photos, count, began = itertools.cycle(probes), 0, time.perf_counter()
            while (elapsed := time.perf_counter() - began) < seconds:
                client.identify(next(photos))
                count += 1
            return count / elapsed

    with ThreadPoolExecutor(CONNECTIONS * len(replicas)) as pool:
        return sum(pool.map(keep_asking, [*replicas] * CONNECTIONS))


def compare_stores(
    files: BenchmarkServer, replica: BenchmarkServer, probes: Sequence[bytes]
) -> None:
    times: dict[BenchmarkServer, list[float]] = {files: [], replica: []}
    # Each photo goes to both, and they take turns to be first, so that drift touches both alike.
    for probe, order in zip(probes, itertools.cycle(itertools.permutations(times))):
        for server in order:
            times[server].append(milliseconds(server.identify, probe))
    on_files = statistics.median(times[files])
    heading("Store", "Median ms", "95th percentile ms", "Against files")
    for name, server in ("files", files), ("PostgreSQL", replica):
        median, slow = statistics.median(times[server]), statistics.quantiles(times[server], n=20)
        row(name, f"{median:.1f}", f"{slow[-1]:.1f}", f"{median / on_files - 1:+.1%}")


def compare_counts(
    replicas: Sequence[BenchmarkServer], probes: Sequence[bytes], rounds: int, seconds: float
) -> None:
    rates = [[throughput(replicas[:n], probes, seconds) for n in (1, 2)] for _ in range(rounds)]
    heading("Replicas", "Photos a second", "Against one", "Range over the rounds")
    for index in (0, 1):
        rate = statistics.median(each[index] for each in rates)
        gains = [each[index] / each[0] for each in rates]
        spread = f"{min(gains):.2f}–{max(gains):.2f}"
        row(index + 1, f"{rate:.1f}", f"{statistics.median(gains):.2f}×", spread)


def main(
    data: Annotated[Path, typer.Argument(help="Holds lfw/known/<person>/*.jpg.", exists=True)],
    network: NetworkOption = DEFAULT_NETWORK,
    database_url: Annotated[
        str | None, typer.Option(help="An empty database. Default: a throwaway cluster.")
    ] = None,
    people: Annotated[int, typer.Option(min=2, help="How many to enrol.")] = 169,
    rounds: Annotated[int, typer.Option(min=1, help="Of the throughput comparison.")] = 5,
    seconds: Annotated[float, typer.Option(min=0.1, help="Of each throughput run.")] = 5,
) -> None:
    """Compare the stores, then one replica with two. Each server has one core."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        raise SystemExit("Two replicas need two cores.")
    known = dict(itertools.islice(people_in(data / "lfw/known").items(), people))
    photos = [(name, file.read_bytes()) for name in known for file in known[name][:ENROLLED_PHOTOS]]
    probes = [file.read_bytes() for name in known for file in known[name][ENROLLED_PHOTOS:]]

    with ExitStack() as stack:
        if database_url is None:
            from tests.postgres import cluster  # needs the development packages

            database_url = stack.enter_context(cluster()).url()
        replicas = [
            stack.enter_context(
                serving("deep", network=network, cores=[core], database_url=database_url)
            )
            for core in cores
        ]
        if replicas[0].send("GET", "/people")["total"]:
            raise SystemExit("That database holds people. Give an empty one.")
        with serving("deep", network=network, cores=cores[:1], database_url="") as files:
            for server in files, replicas[0]:
                server.enrol(photos, face="center")
            time.sleep(5)  # for the checkpoints, which are written once a gallery falls idle
            throughput([files, *replicas], probes, 1)  # to warm up
            print(f"{len(known)} people, {len(photos)} photos enrolled, {len(probes)} probes")
            compare_stores(files, replicas[0], probes)
        compare_counts(replicas, probes, rounds, seconds)


if __name__ == "__main__":
    typer.run(main)
