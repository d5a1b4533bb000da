import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from offrl.envs.industrial import SIMULATORS, download, finance, prices, zones
from offrl.envs.industrial.cache import checksum, stamp
from offrl.errors import OffrlError

TABLE = b"date,A\n2024-01-01,10\n2024-01-02,11\n"
BLOB_ID = "f9aaad89ee38623422abbc8bafbf72c8226bef00"  # from `git hash-object`


@pytest.fixture
def server(cache, monkeypatch, tmp_path):
    site = SimpleNamespace(folder=tmp_path / "site", requests=[], hang_up=False)
    site.folder.mkdir()
    (site.folder / "train.csv").write_bytes(TABLE)

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            output.write(source.read(9 if site.hang_up else -1))

        def log_request(self, *details):
            site.requests.append(self.path)

    http = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site.folder))
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    for source in download.ADDRESSES:
        monkeypatch.setitem(download.ADDRESSES, source, f"http://127.0.0.1:{http.server_port}/")
    monkeypatch.setitem(download.CHECKSUMS, "finance/train.csv", f"git:{BLOB_ID}")
    yield site
    http.shutdown()
    http.server_close()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_the_table_is_downloaded_once(server):
    first, second = SIMULATORS["finance"](), SIMULATORS["finance"]()
    assert server.requests == ["/train.csv"]
    assert first.market is second.market
    assert first.fingerprint == SIMULATORS["finance"](data=server.folder).fingerprint


def test_only_the_chosen_zones_are_downloaded(server, toy_zones, monkeypatch):
    (server.folder / "Climate_Zone_2").symlink_to(toy_zones / "Climate_Zone_2")
    names = [f"Climate_Zone_2/{name}" for name in zones.FILES]
    for name in names:
        pin = "sha256:" + hashlib.sha256((toy_zones / name).read_bytes()).hexdigest()
        monkeypatch.setitem(download.CHECKSUMS, f"citylearn/{name}", pin)
    assert SIMULATORS["citylearn"](zones=[2]).reset([0], [0])[0, 1] == 2
    assert server.requests == [f"/{name}" for name in names]


@pytest.mark.parametrize("pin", [f"git:{BLOB_ID}", f"sha256:{hashlib.sha256(TABLE).hexdigest()}"])
def test_a_wrong_checksum_is_not_kept(server, cache, monkeypatch, pin):
    monkeypatch.setitem(download.CHECKSUMS, "finance/train.csv", pin)
    (server.folder / "train.csv").write_bytes(TABLE.replace(b"11", b"12"))
    with pytest.raises(OffrlError, match=f"does not have the checksum {pin}"):
        SIMULATORS["finance"]()
    assert not files_in(cache)


def test_a_missing_file(server, cache):
    with pytest.raises(OffrlError, match=r"(?s)Climate_Zone_5/Building_1\.csv: 404.*zones="):
        SIMULATORS["citylearn"](zones=[5])
    assert not files_in(cache)


def test_a_broken_connection_leaves_nothing_and_a_retry_works(server, cache):
    server.hang_up = True
    with pytest.raises(OffrlError, match=r"Cannot download .*train\.csv"):
        SIMULATORS["finance"]()
    assert not files_in(cache)
    server.hang_up = False
    assert SIMULATORS["finance"]().tickers == ("A",)


def test_without_a_network_the_message_can_be_followed(cache, monkeypatch):
    monkeypatch.setitem(download.CHECKSUMS, "finance/train.csv", f"git:{BLOB_ID}")
    with pytest.raises(OffrlError) as caught:
        SIMULATORS["finance"]()
    assert f"put them under {cache / 'finance'}:\n  train.csv\n" in str(caught.value)
    (cache / "finance/train.csv").write_bytes(TABLE + b"\n")
    with pytest.raises(OffrlError, match="the copy there has the wrong checksum"):
        SIMULATORS["finance"]()
    (cache / "finance/train.csv").write_bytes(TABLE)
    assert SIMULATORS["finance"]().tickers == ("A",)


def test_simultaneous_first_uses(server, cache):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: SIMULATORS["finance"](), range(4)))
    assert len({simulator.fingerprint for simulator in made}) == 1
    assert len(files_in(cache)) == 2


def test_a_conversion_is_reused_and_repaired(server, cache, monkeypatch):
    reads, read = [], prices.read_prices
    monkeypatch.setattr(prices, "read_prices", lambda path: reads.append(path) or read(path))

    def as_in_a_new_process():
        finance._market.cache_clear()
        return SIMULATORS["finance"]().fingerprint

    first = as_in_a_new_process()
    assert (as_in_a_new_process(), len(reads)) == (first, 1)
    (stored,) = files_in(cache / "converted")
    stored.unlink()
    stored.write_bytes(b"cut off")
    assert (as_in_a_new_process(), as_in_a_new_process(), len(reads)) == (first, first, 2)


def test_a_cache_that_cannot_be_written(server, cache):
    cache.write_text("a file, where the folder should be")
    assert SIMULATORS["finance"](data=server.folder).tickers == ("A",)
    with pytest.raises(OffrlError, match=r"Cannot write .*OFFRL_CACHE"):
        SIMULATORS["finance"]()


def test_the_fingerprint_follows_the_content(tmp_path):
    def fingerprint(content):
        (tmp_path / "train.csv").write_bytes(content)
        return SIMULATORS["finance"](data=tmp_path).fingerprint

    first = fingerprint(TABLE)
    assert fingerprint(TABLE.replace(b"11", b"12")) != first
    assert fingerprint(b"Date;A\n2024-01-02;11\n2024-01-01;10\n") == first


def test_the_pins_are_those_of_the_makers_files(references, real_zones):
    present = {f"citylearn/{path.relative_to(real_zones)}": path for path in files_in(real_zones)}
    assert download.CHECKSUMS.keys() - present.keys() == {
        "finance/train.csv",
        "citylearn/Climate_Zone_5/weather_data.csv",
    }
    for name, path in present.items():
        assert download.CHECKSUMS[name] == f"sha256:{checksum(stamp(path))}"
    trade = stamp(references / "raw/finance_trade.csv")
    assert checksum(trade, "git") == "b5e665e94f76d92490c1bf06910d03ec0a11ec9f"
