"""Fit default CatBoost on one Parquet table, in an interpreter that has a CatBoost build.

    python3.14 catboost_peer.py TASK TRAIN_FILE TEST_FILE OUTPUT_FILE

The target is the last column of TRAIN_FILE. OUTPUT_FILE receives the predictions or class
probabilities, and the wall and CPU seconds of the fit.
"""

import sys
import time

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor


def main(task, train_file, test_file, output_file):
    train, test = pd.read_parquet(train_file), pd.read_parquet(test_file)
    y = train.pop(train.columns[-1])
    text_columns = [name for name in train if not pd.api.types.is_numeric_dtype(train[name])]
    for table in (train, test):
        table[text_columns] = table[text_columns].astype(object).fillna("NA").astype(str)
    model_type = CatBoostRegressor if task == "regression" else CatBoostClassifier
    model = model_type(verbose=0, allow_writing_files=False, cat_features=text_columns)
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    model.fit(train, y)
    seconds = [time.perf_counter() - wall_start, time.process_time() - cpu_start]
    predictions = model.predict(test) if task == "regression" else model.predict_proba(test)
    np.savez(output_file, predictions=predictions, seconds=seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
