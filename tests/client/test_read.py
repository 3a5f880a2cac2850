import asyncio
import shutil

import pytest

from inkdigit import AsyncClient, Client, ModelFileError, Region, Status, UsageError
from inkdigit_engine.catalog import BUILT_IN
from tests.mark_sheets import mark_sheet
from tests.pages import draw_page

PAGE = draw_page("0072 35", "694")


def test_readings_come_in_order_and_a_bad_image_costs_only_itself(either_client):
    page, missing, row = either_client.read([PAGE, "missing.png", draw_page("25")])
    assert (page.text, missing.status, row.text) == ("0072 35\n694", Status.ERROR, "25")
    assert missing.model_version == page.model_version == either_client.reader_info().version


def test_server_and_its_workers_give_what_this_process_does(shared_server):
    settings = {"digits": (2, 4), "regions": [Region("low", 0, 0.5, 1, 0.5)], "rotate": 0}
    with Client() as local, Client(shared_server.address) as remote:
        reading = remote.read_one(PAGE, **settings)
        assert reading == local.read_one(PAGE, **settings)
    assert [(field.name, field.text) for field in reading.pages[0].fields] == [("low", "694")]


@pytest.mark.parametrize(
    "settings", [{"digits": 0}, {"digits": "6"}, {"rotate": 45}, {"regions": [1]}]
)
def test_wrong_setting_is_refused_at_the_call(either_client, settings):
    with pytest.raises(UsageError):
        either_client.read([], **settings)


def test_async_client_reads(client_arguments):
    async def texts():
        async with AsyncClient(**client_arguments) as client:
            one = await client.read_one(draw_page("25"), digits=2)
            return [one.text] + [reading.text async for reading in client.read([PAGE])]

    assert asyncio.run(texts()) == ["25", "0072 35\n694"]


def test_broken_line_model_stops_reading_but_not_classifying(tmp_path):
    shutil.copy(BUILT_IN / "latin.onnx", tmp_path / "mine.onnx")
    (tmp_path / "mine-lines.onnx").write_bytes(b"half")
    with Client(models=tmp_path) as client:
        listing = client.models()
        assert "mine" in {info.name for info in listing.models} - {
            info.name for info in listing.readers
        }
        with pytest.raises(ModelFileError, match="mine-lines"):
            client.read_one(PAGE, model="mine")


def test_table_is_read_into_fields_with_their_rows(either_client):
    [page] = either_client.read_one(mark_sheet(), table=["", "", "", "mark"]).pages
    assert [(field.row, field.text) for field in page.fields] == [
        (2, "34"),
        (3, "72"),
        (4, ""),
        (5, "23"),
    ]
