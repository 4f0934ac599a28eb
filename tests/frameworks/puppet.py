"""A `process` program that does what its configuration says.

`on` maps a step's name or an event's type to the lines to write, or to Python to run. `answers` maps the same to the
answer. `expect_heard` is answered with the last message of each type.
"""

import json
import sys

heard = {}
for line in sys.stdin:
    message = json.loads(line)
    heard[message["type"]] = message
    config = heard["start"]["config"]
    key = message.get("step", message["type"])
    answers = {"expect_heard": heard, **config["answers"]}
    done = {"type": "done", "turn": message["turn"], "answer": answers.get(key)}
    reaction = config.get("on", {}).get(key, [])
    if isinstance(reaction, str):
        exec(reaction)
    else:
        for call in reaction:
            print(json.dumps(call))
    print(json.dumps(done), flush=True)
