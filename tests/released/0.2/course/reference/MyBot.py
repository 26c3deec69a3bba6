import sys

for line in sys.stdin:
    if line.strip() in ("go", "ready"):
        print("go", flush=True)
