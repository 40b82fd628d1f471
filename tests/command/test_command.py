"""The recsys command, which RECSYS_COMMAND names, as a shell uses it."""

import csv
import os
import pty
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

COMMAND = os.environ["RECSYS_COMMAND"]
GROCERIES = Path(__file__).resolve().parents[2] / "examples" / "groceries.csv"


def run(*words: object, status: int = 0, **streams: object) -> subprocess.CompletedProcess:
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    result = subprocess.run([COMMAND, *map(str, words)], text=True, timeout=600, check=False, **streams)
    assert result.returncode == status, (words, result.returncode, result.stderr)
    return result


def files() -> list[str]:
    return sorted(path.name for path in Path().iterdir())


def rows_of(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))


def ndcgs(output: str) -> list[float]:
    """The model's, and popularity's."""
    return [float(number) for number in re.findall(r"^(?:model|popularity) +(\S+)", output, re.MULTILINE)]


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        self.fitted = run("fit", GROCERIES, "-o", "model", "--model", "slim")

    def test_lists_are_ranked_and_unseen(self) -> None:
        self.assertIn("value_column=rating", self.fitted.stderr)
        self.assertNotIn("\r", self.fitted.stderr)
        seen = {(row["user"], row["item"]) for row in rows_of(GROCERIES.read_text())}
        lists = run("recommend", "model", GROCERIES, "-n", 3, "--backfill").stdout
        self.assertTrue(lists.startswith("user,rank,item,score\n"))
        rows = rows_of(lists)
        self.assertEqual([row["rank"] for row in rows], list("123") * len({user for user, _ in seen}))
        self.assertFalse(seen & {(row["user"], row["item"]) for row in rows})
        self.assertEqual(
            rows_of(run("recommend", "model", GROCERIES, rows[3]["user"], "-n3", "--backfill").stdout), rows[3:6]
        )
        self.assertEqual(
            run("recommend", "model", "-", "-n3", "--backfill=true", input=GROCERIES.read_text()).stdout, lists
        )
        self.assertEqual(run("recommend", "model", GROCERIES, "-qn3", "--backfill", "-o", "lists.csv").stderr, "")
        self.assertEqual(Path("lists.csv").read_text(), lists)

    def test_similar_items(self) -> None:
        rows = rows_of(run("similar", "model", "spaghetti", "-n", 2).stdout)
        self.assertEqual([(row["item"], row["rank"]) for row in rows], [("spaghetti", "1"), ("spaghetti", "2")])
        self.assertIn(rows[0], rows_of(run("similar", "model").stdout))

    def test_a_model_goes_through_a_pipe(self) -> None:
        with subprocess.Popen([COMMAND, "fit", GROCERIES, "-qo", "-", "--model=slim"], stdout=subprocess.PIPE) as fit:
            self.assertEqual(run("similar", "-", stdin=fit.stdout).stdout, run("similar", "model").stdout)

    def test_with_no_flags_it_tells_what_it_chose(self) -> None:
        told = run("fit", GROCERIES, "-o", "model").stderr
        self.assertIn("popularity", told)
        self.assertTrue(told.endswith(run("info", "model").stdout.partition("\n")[2]))
        self.assertGreater(ndcgs(run("evaluate", GROCERIES, "model").stdout)[0], 0.4)

    def test_a_catalogue_brings_unrated_items(self) -> None:
        Path("items.csv").write_text("item,name\nspaghetti,Dry pasta\nziti,Short pasta\nbasil,Fresh herb\n")
        run("fit", GROCERIES, "-o", "model", "--catalogue", "items.csv", "--model=slim")
        self.assertEqual(rows_of(run("similar", "model", "ziti").stdout)[0]["similar"], "spaghetti")

    def test_flags_are_the_librarys_options(self) -> None:
        self.assertRegex(run("fit", "--help").stdout, r"(?s)--skip-bad-rows.*--catalogue-texts.*--l2=.*--factors=")
        log = "user,item,event\nann,tea,view\nann,jam,buy\nbob,tea,buy\n,jam,buy\n"
        self.assertIn("skip_bad_rows=true", run("info", "-", input=log, status=1).stderr)
        flags = ["--skip_bad_rows", "--event-weights", "view=1 buy=5", "--model=ease", "--l2", 7]
        self.assertIn("1 bad rows", run("fit", "-", "-o", "ease", *flags, input=log).stderr)
        self.assertRegex(run("info", "ease").stdout, r"(?s)2 items.*model=ease.* l2=7 ")
        Path("items.csv").write_text("sku,size\ntea,1\njam,20\n")
        self.assertIn("size: number", run("info", "--catalogue", "items.csv").stdout)
        self.assertIn("size: category", run("info", "-c", "items.csv", "--catalogue-categories=size").stdout)

    def test_evaluation_holds_out_what_the_model_has_not_seen(self) -> None:
        fresh = run("evaluate", GROCERIES, "--model=slim", "--min-value=1", "--show=2", "--auc")
        self.assertRegex(fresh.stdout, r"^top 10 +ndcg .* auc\n")
        self.assertIn("Split by random", fresh.stderr)
        self.assertGreater(ndcgs(fresh.stdout)[0], 1.2 * ndcgs(fresh.stdout)[1])
        self.assertIn("shopper-2,1,", fresh.stdout)
        run("fit", GROCERIES, "-o", "ease", "--model=ease", "--l2=3")
        self.assertEqual(
            run("evaluate", GROCERIES, "ease").stdout, run("evaluate", GROCERIES, "--model=ease", "--l2=3").stdout
        )
        self.assertIn("RMSE", run("evaluate", GROCERIES, "--model=mf", "--feedback=explicit").stdout)

        Path("best.csv").write_text(run("recommend", "model", GROCERIES, "-n1").stdout.replace("rank", "index"))
        self.assertEqual(ndcgs(run("evaluate", GROCERIES, "model", "--test", "best.csv").stdout)[0], 1)
        rows = sorted(GROCERIES.read_text().splitlines()[1:], key=lambda row: sum(row.encode()) % 7)
        timed = "user,item,rating,time\n" + "".join(f"{row},{k}\n" for k, row in enumerate(rows))
        self.assertIn("Split by time", run("evaluate", "-", "--model=knn", input=timed).stderr)

    def test_failures_name_their_cause_and_write_nothing(self) -> None:
        Path("cut").write_bytes(Path("model").read_bytes()[:-8])
        Path("copy.csv").write_text(GROCERIES.read_text())
        cases = [
            (2, "a command is needed", []),
            (2, "no command", ["train"]),
            (2, "needs -o", ["fit", GROCERIES]),
            (2, "no flag --bogus", ["fit", GROCERIES, "-o", "new", "--bogus"]),
            (2, "l2", ["fit", GROCERIES, "-o", "new", "--model=ease", "--l2=-1"]),
            (2, "both an input and the output", ["fit", "copy.csv", "-o", "./copy.csv"]),
            (2, "from 1", ["similar", "model", "-n", "0"]),
            (2, "a fitted model", ["evaluate", GROCERIES, "model", "--test", GROCERIES, "--l2=3"]),
            (1, "absent.csv", ["fit", "absent.csv", "-o", "new"]),
            (1, "absent/new", ["fit", GROCERIES, "-o", "absent/new"]),
            (1, 'no item "caviar"', ["similar", "model", "caviar", "-o", "new"]),
            (1, "not a file saved by", ["recommend", GROCERIES, "model"]),
            (1, "cut short", ["info", "cut"]),
        ]
        for status, words, arguments in cases:
            result = run(*arguments, status=status)
            self.assertIn(words, result.stderr)
            self.assertEqual(result.stdout, "")
        self.assertEqual(files(), ["copy.csv", "cut", "model"])
        with Path("/dev/full").open("w") as full:
            run("similar", "model", stdout=full, status=1)
            run("info", "model", stdout=full, status=1)

    def test_a_closed_pipe_ends_it_quietly(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        self.assertEqual(run("similar", "model", stdout=writing, status=-signal.SIGPIPE).stderr, "")
        os.close(writing)

    def test_a_terminal_gets_a_bar(self) -> None:
        screen, terminal = pty.openpty()
        run("fit", GROCERIES, "-o", "model", "--model=slim", stderr=terminal)
        os.close(terminal)
        self.assertRegex(os.read(screen, 4096).decode(), r"\rFitting \[#* *\] +\d+%")
        os.close(screen)

    def test_ctrl_c_leaves_the_old_file_and_no_other(self) -> None:
        Path("big.csv").write_text("".join(f"u{k},i{k % 3000}\n" for k in range(30000)))
        run("fit", "big.csv", "-o", "model", "--model=popular")
        Path("lists.csv").write_text("old")
        before = files()
        with subprocess.Popen([COMMAND, "recommend", "model", "big.csv", "-qn", "3000", "-o", "lists.csv"]) as process:
            while files() == before and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(files(), before)
        self.assertEqual(Path("lists.csv").read_text(), "old")


class RealData(unittest.TestCase):
    def test_with_no_options_the_model_beats_popularity(self) -> None:
        """What examples/run shows."""
        for name in ("steam/train.csv", "online-retail/orders.csv.gz"):
            model, popularity = ndcgs(run("evaluate", Path(os.environ["RECSYS_DATA"], name), "--show=3").stdout)
            print(f"{name}: NDCG@10 {model} against {popularity}")
            self.assertGreater(model, 1.2 * popularity)


if __name__ == "__main__":
    unittest.main()
