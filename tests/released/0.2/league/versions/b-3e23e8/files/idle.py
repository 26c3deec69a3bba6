import sys

for line in sys.stdin:
    if line == "go\n":
        print("go", flush=True)
