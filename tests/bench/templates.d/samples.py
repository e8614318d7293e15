"""samples.py few|any COUNT: prints so many copies of the templates on standard input, with random tags."""

import json
import random
import sys


def main(spread: str, count: int) -> None:
    models = json.load(sys.stdin)
    tags = sorted({tag for model in models for tag in model["tags"]})
    chance = random.Random(1)
    for number in range(count):
        if spread == "few":
            chosen = chance.sample(tags, chance.randint(1, 6))
        else:
            bits = chance.randrange(1, 1 << len(tags))
            chosen = [tag for place, tag in enumerate(tags) if bits >> place & 1]
        model = chance.choice(models)
        print(json.dumps({**model, "name": f"sample-{number}", "tags": chosen, "edges_gained": chance.randint(1, 99)}))


main(sys.argv[1], int(sys.argv[2]))
