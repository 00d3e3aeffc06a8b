from download_inputs import hide_installed_sets


def prepare_page(mock_downloads, monkeypatch):
    hide_installed_sets(monkeypatch)
