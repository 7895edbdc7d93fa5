"""What a user waits for at the command line, by the clock, with warm caches."""

import subprocess
import sys
import time

import soundfile

from benchmarks.harness import MANAGE, installation, scratch, speech


def seconds_until(word: str, *args: object) -> float:
    """Until the command prints a line with this word, or ends."""
    start, command = time.perf_counter(), [sys.executable, *map(str, (MANAGE, *args))]
    with subprocess.Popen(
        command, env=installation(scratch()), stdout=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout
        if not any(word in line for line in run.stdout) and run.wait():
            raise SystemExit(f"pataka {args[0]} failed")
        waited_s = time.perf_counter() - start
        run.terminate()
    return waited_s


def main() -> int:
    soundfile.write(take := scratch() / "take.wav", speech(30), 16_000)
    landmarks = ("landmarks", take, "--out", scratch())
    seconds_until("\0", *landmarks)  # compiles, if nothing has yet
    waits = {
        "pataka --help": (seconds_until("\0", "--help"), 0.5),
        "pataka landmarks, one 30 s file": (seconds_until("\0", *landmarks), 2),
        "pataka demo, until it serves": (
            seconds_until("Participant link", "demo", "--port", 0),
            60,
        ),
    }
    for name, (waited_s, target_s) in waits.items():
        verdict = "met" if waited_s <= target_s else "MISSED"
        sys.stdout.write(f"{name:<34}{waited_s:6.2f} s, target {target_s:g} s: {verdict}\n")
    return any(waited_s > target_s for waited_s, target_s in waits.values())


if __name__ == "__main__":
    sys.exit(main())
