import pytest

from offrl.data.readers import ReadOptions, read_log


@pytest.fixture
def read_text(tmp_path):
    def read(text, name="log.csv", **options):
        file = tmp_path / name
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_log(file, ReadOptions(**options))

    return read
