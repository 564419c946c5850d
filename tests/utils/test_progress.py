from pathstack.utils.progress import Progress


def test_bar_appears_only_after_the_delay(capsys):
    with Progress(True, delay=60) as progress:
        progress.update("Short", 1, 2)
    with Progress(True, delay=0) as progress:
        progress._timer.join()
        progress.update("Long", 1, 2)
    output = capsys.readouterr().err
    assert "Long" in output
    assert "Short" not in output
