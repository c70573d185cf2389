"""evocant at scale: a million memories, a reader's view, and many namespaces on PostgreSQL.

    python benchmarks/scale.py --work WORK --suites SUITES --postgres postgresql://postgres@localhost/postgres

The PostgreSQL parts keep their data in a database named evocant_benchmark, which they create on that server.
Resident memory is read from /proc, so it needs Linux.
"""

import argparse
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

import corpora
import numpy as np
import synthetic
from figures import EVOCANT, Report, in_turn, milliseconds, p50, p95, run

from evocant import Evocant
from evocant.analysis import embedders
from evocant.evaluation.suites import load_suite

DATABASE = "evocant_benchmark"
NOW = datetime(2026, 1, 1, tzinfo=UTC)  # results that are compared must not depend on the clock
MEGABYTE = 10**6


def row(measure, value, against=None, target=""):
    ratio = against and value / against
    return {"measure": measure, "value": value, "against": against, "ratio": ratio, "target": target}


def resident(field="VmRSS"):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / MEGABYTE


def in_new_process(call, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(call, *arguments).result()


def warmed(memory, corpus):
    for cue in corpus.warm_up:
        memory.recall(cue)
    return memory


def top_ten(memory, cues, **options):
    return [[hit.id for hit in memory.recall(cue, limit=10, min_activation=0, now=NOW, **options).hits] for cue in cues]


def agreement(memory, cues, strategy):
    """The share of an exact scan's top 10 that the shortlist also gives, in percent."""
    from evocant.index import scans

    usual, found = scans.SHORTLIST, top_ten(memory, cues, strategy=strategy)
    scans.SHORTLIST = sys.maxsize
    try:
        exact = top_ten(memory, cues, strategy=strategy)
    finally:
        scans.SHORTLIST = usual
    return 100 * float(np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(found, exact, strict=True)]))


def around_writes(memory, corpus):
    """The times of a write, of the recall straight after it, and of a warm one. The writes stay in the store."""
    cues = synthetic.cues(corpus.size, 60)
    times = []
    for record, one, two in zip(synthetic.memories(30, start=corpus.size), cues[::2], cues[1::2], strict=True):
        write = milliseconds(memory.remember, record["text"], at=datetime.now(UTC))
        times.append((write, milliseconds(memory.recall, one), milliseconds(memory.recall, two)))
    return map(p50, zip(*times, strict=True))


def measure_large(location, corpus):
    with Evocant(location) as memory:
        warmed(memory, corpus)
        embedding = p50([milliseconds(embedders.DEFAULT.embed_cue, cue) for cue in corpus.cues])
        recalls = [milliseconds(memory.recall, cue) for cue in corpus.cues]
        peak = resident("VmHWM")  # before the exact scans, which read every vector
        write, after, warm = around_writes(memory, corpus)
        return [
            row("warm p50 ms, against embedding one cue", p50(recalls), embedding, "ratio at most 8"),
            row("warm p95 ms", p95(recalls)),
            row("peak resident MB of a new process, after those recalls", peak, target="under 1,500"),
            row("p50 ms straight after a write, against warm", after, warm, "ratio at most 2"),
            row("p50 ms of that write", write),
            row("top 10 shared with an exact scan, %", agreement(memory, corpus.cues, "guided"), target="98 or more"),
            row("the same for the dense strategy alone, %", agreement(memory, corpus.cues[:30], "dense")),
        ]


def large(given, report):
    corpus = corpora.generated(given.size, given.cues)
    location = corpus.store(given)
    with Evocant(location.with_name("tiny.db")) as tiny:  # compiling would count towards the peak of memory
        tiny.remember_many(synthetic.memories(20))
        warmed(tiny, corpus)
    rows = in_new_process(measure_large, location, corpus)
    starts = [milliseconds(run, [EVOCANT, "recall", cue, "--store", location]) / 1000 for cue in corpus.cues[:3]]
    rows.append(row("`evocant recall` from a new process, s", p50(starts), target="2 times mempalace's on musique"))
    report.table(f"{corpus.size:,} synthetic memories, {len(corpus.cues)} cues", rows)


def readers(given, report):
    corpus = corpora.generated(given.reader_size, given.cues, readers=True)
    with Evocant(corpus.store(given)) as owner:
        reader = owner.scoped(reader=synthetic.READER)
        times = in_turn({"owner": warmed(owner, corpus).recall, "reader": warmed(reader, corpus).recall}, corpus.cues)
        title = f"A reader who sees {len(reader):,} of {corpus.size:,} memories"
    rows = [
        row("warm p50 ms, against the owner's", p50(times["reader"]), p50(times["owner"]), "ratio at most 1.5"),
        row("warm p95 ms, against the owner's", p95(times["reader"]), p95(times["owner"])),
    ]
    report.table(title, rows)


def database(given):
    """The URL of the benchmark's own database."""
    import psycopg

    with psycopg.connect(given.postgres, autocommit=True) as connection:
        if given.rebuild:
            connection.execute(f"DROP DATABASE IF EXISTS {DATABASE}")
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE]).fetchone():
            connection.execute(f"CREATE DATABASE {DATABASE}")
    return urlsplit(given.postgres)._replace(path=f"/{DATABASE}").geturl()


def visit(url, names, cues, bound):
    """Resident megabytes after the first namespaces, half way and at the end, and the time of each first recall."""
    with Evocant(url, cache_bytes=bound * MEGABYTE) as memory:
        times, sizes = [], []
        for number, name in enumerate(names):
            times.append(milliseconds(memory.scoped(namespace=name).recall, cues[number % len(cues)]))
            sizes.append(resident())
    return sizes[min(20, len(sizes) - 1)], sizes[len(sizes) // 2], max(sizes), p50(times)


def namespaces(given, report):
    names, each = [f"tenant-{number}" for number in range(given.namespaces)], given.namespace_size
    with Evocant(given.database, embedder=synthetic.Perturbed()) as memory:
        held, stream = set(memory.store.namespaces()), synthetic.memories(len(names) * each)
        for name, records in zip(names, zip(*[stream] * each, strict=True), strict=True):
            if name not in held:
                memory.scoped(namespace=name).remember_many(records)
        cues = synthetic.cues(len(names) * each, given.cues)
        for name, cue in zip(names, cues[:20], strict=False):  # compiles the kernels outside the measured process
            memory.scoped(namespace=name).recall(cue)
    first, middle, most, cold = in_new_process(visit, given.database, names, cues, given.cache_mb)
    rows = [
        row("resident MB after 20 namespaces", first),
        row("resident MB half way", middle),
        row("most growth in MB, against the cache's bound", most - first, given.cache_mb, "ratio at most 1"),
        row("p50 ms of a namespace's first recall", cold),
    ]
    report.table(f"{len(names):,} namespaces of {each} memories on PostgreSQL, each recalled once", rows)


def same_hits(given):
    """How many of locomo's cues there are, and for how many both databases give the same hits in the same order."""
    suite, equal = load_suite(given.suites / "locomo").only("test", given.locomo_cues), 0
    for name, held in suite.memories.items():
        corpus = corpora.Corpus(f"locomo-{name}", len(held), [memory.to_dict() for memory in held], [], [], {})
        corpus.load(given.database, given, corpus.name)
        cues = [case.cue for case in suite.cases if case.namespace == name]
        with Evocant(corpus.store(given)) as one, Evocant(given.database, namespace=corpus.name) as two:
            equal += sum(a == b for a, b in zip(top_ten(one, cues), top_ten(two, cues), strict=True))
    return equal, len(suite.cases)


def postgres(given, report):
    corpus = corpora.generated(1000, given.cues)
    corpus.load(given.database, given, corpus.name)
    with ExitStack() as stack:
        sqlite = warmed(stack.enter_context(Evocant(corpus.store(given))), corpus)
        server = warmed(stack.enter_context(Evocant(given.database, namespace=corpus.name, cache_bytes=0)), corpus)
        times, cold = in_turn({"sqlite": sqlite.recall, "postgres": server.recall}, corpus.cues), []
        for cue in corpus.cues[:20]:
            server.scoped(namespace="empty").recall(cue)  # with no room in the cache, this evicts the other index
            cold.append(milliseconds(server.recall, cue))
    warm = p50(times["postgres"])
    rows = [
        row("warm p50 ms, against SQLite's", warm, p50(times["sqlite"]), "ratio at most 1.5"),
        row("cold p50 ms, against warm", p50(cold), warm, "ratio at most 20"),
    ]
    if given.suites:
        rows.append(row("locomo cues with the same top 10 on both, of all", *same_hits(given), "ratio 1"))
    report.table("A namespace of 1,000 memories on PostgreSQL", rows)


PARTS = {part.__name__: part for part in (large, readers, namespaces, postgres)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    corpora.add_options(parser, list(PARTS))
    corpora.add_suite_options(parser)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--reader-size", type=int, default=100_000)
    parser.add_argument("--cues", type=int, default=100)
    parser.add_argument("--postgres", metavar="URL", help="a server with pgvector, and a user who may create databases")
    parser.add_argument("--namespaces", type=int, default=10_000)
    parser.add_argument("--namespace-size", type=int, default=5)
    parser.add_argument("--cache-mb", type=int, default=128, help="the bound on cached indexes while they are visited")
    parser.add_argument("--locomo-cues", type=int, help="compare only this many (default: every test cue)")
    given = parser.parse_args()
    report, served = Report(given, "scale"), {"namespaces", "postgres"} & set(given.parts)
    given.database = database(given) if given.postgres and served else None
    for name in given.parts:
        if name in served and not given.database:
            print(f"The part {name} is skipped: it needs --postgres.", file=sys.stderr)
            continue
        start = time.perf_counter()
        PARTS[name](given, report)
        print(f"The part {name} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
