# SPDX-License-Identifier: GPL-2.0-only
# Each program here keeps its runtime's own libraries busy, for as many seconds as its argument says.
import argparse
import ast
import difflib
import inspect
import json
import sys
import time

source = inspect.getsource(argparse.HelpFormatter)
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    text = ast.unparse(ast.parse(source))
    changes = list(difflib.unified_diff(source.splitlines(), text.splitlines()))
    json.loads(json.dumps({"changes": changes}, indent=1))
