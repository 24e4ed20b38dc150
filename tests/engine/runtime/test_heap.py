from types import SimpleNamespace

from engine.runtime import heap


def test_free_pages_are_released_only_once_the_process_has_grown(monkeypatch):
    trims, slack = [], heap.SLACK_BYTES
    monkeypatch.setattr(heap, "_GLIBC", SimpleNamespace(malloc_trim=trims.append))
    monkeypatch.setattr(heap, "_least_resident", 0)
    counts = []
    for slacks in (9, 9.5, 10.5, 4, 5.5):
        monkeypatch.setattr(heap, "_resident", lambda slacks=slacks: slacks * slack)
        heap.release_free_pages()
        counts.append(len(trims))
    assert counts == [1, 1, 2, 2, 3]
