import asyncio

import pytest

from inkdigit import AsyncClient, UnknownModelError
from tests.server.calls import DIGITS


@pytest.fixture
def run(client_arguments):
    async def main(function):
        async with AsyncClient(**client_arguments) as client:
            return await function(client)

    return lambda function: asyncio.run(main(function))


@pytest.mark.parametrize("asynchronous", [False, True])
def test_results_stream_in_order(run, asynchronous):
    async def images():
        for image in DIGITS:
            yield image

    async def values(client):
        return [r.value async for r in client.classify(images() if asynchronous else DIGITS)]

    assert run(values) == list(range(10))


def test_concurrent_calls_each_get_their_own_answer(run):
    results = run(lambda client: asyncio.gather(*map(client.classify_one, DIGITS * 4)))
    assert [result.value for result in results] == list(range(10)) * 4


def test_models_are_described(run):
    assert run(lambda client: client.models()).default == "latin"
    assert run(lambda client: client.model_info("letters")).labels == tuple("abcdefghij")


def test_errors_of_the_call_are_raised(run):
    with pytest.raises(UnknownModelError):
        run(lambda client: anext(client.classify(DIGITS, model="nope")))


def test_cancelling_ends_a_stream_whose_input_has_stalled(run):
    async def cancel_after_one_result(client):
        stalled, ended = asyncio.Event(), asyncio.Event()

        async def images():
            try:
                yield DIGITS[6]
                stalled.set()
                await asyncio.Event().wait()
            finally:
                ended.set()

        results = client.classify(images())
        first = await anext(results)
        second = asyncio.ensure_future(anext(results))
        await stalled.wait()
        await asyncio.sleep(0)
        second.cancel()
        await ended.wait()
        return first.value

    assert run(cancel_after_one_result) == 6
