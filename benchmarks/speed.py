"""Speed and memory, beside the nearest peer in the same run. Run nothing else meanwhile.

python benchmarks/speed.py [TABLE ...] [--catboost-python PYTHON]
"""

import argparse
import warnings
from functools import partial

from measure import print_table
from speed_calls import time_calls, time_commands
from speed_fits import measure_memory, time_fits, time_growth, time_shapes
from speed_scale import measure_linear_scale, measure_stack_scale, time_cluster_jobs
from speed_stack import measure_long_stacks
from speed_tasks import time_interfaces, time_targets

COMPARISON_HEADER = ["Job", "pathstack", "Peer", "Its time", "Ratio"]
FAMILY_HEADER = ["Tree", "Linear", "Forest", "Stack"]
TABLES = {
    "fits": (time_fits, COMPARISON_HEADER),
    "shapes": (time_shapes, ["Table", *FAMILY_HEADER]),
    "targets": (time_targets, ["Target", *FAMILY_HEADER]),
    "interfaces": (time_interfaces, ["Table", *FAMILY_HEADER]),
    "calls": (time_calls, COMPARISON_HEADER),
    "commands": (time_commands, COMPARISON_HEADER),
    "growth": (time_growth, ["Model", "Rows", "Time", "With ten times the rows", "Factor"]),
    "memory": (measure_memory, ["Job", "Time", "Peak memory"]),
    "long": (measure_long_stacks, ["Model", "Rows", "Time", "Test MSE", "Peak memory", "File"]),
    "scale": (measure_linear_scale, ["Job", "Result"]),
    "shards": (measure_stack_scale, ["Job", "Result"]),
    "cluster": (time_cluster_jobs, ["Job", "Result"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=TABLES)
    parser.add_argument("--catboost-python")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.tables or TABLES:
        generate_rows, header = TABLES[name]
        if name == "long":
            generate_rows = partial(generate_rows, options.catboost_python)
        print_table(header, generate_rows())


if __name__ == "__main__":
    main()
