import queue

from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from PIL import Image

from inkdigit_proto.v1 import inkdigit_pb2 as pb
from tests.drawing import draw_digit, encode
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.traps import CRASH


def test_results_come_in_order_with_their_ids(stub):
    images = [pb.Image(content=image, id=f"ပုံ {n}") for n, image in enumerate(DIGITS)]
    results = stub.Classify(pb.ClassifyRequest(images=images)).results
    assert [(r.id, r.label, r.value) for r in results] == [(f"ပုံ {n}", str(n), n) for n in range(10)]


def test_a_blank_has_no_value_but_a_zero_has(stub):
    blank, zero = stub.Classify(request(encode(Image.new("L", (50, 50), 255)), DIGITS[0])).results
    assert blank.status == pb.STATUS_BLANK
    assert (blank.HasField("value"), zero.HasField("value")) == (False, True)


def test_a_corrupt_image_fails_alone(stub):
    response = stub.Classify(request(DIGITS[1], DIGITS[2][:100], DIGITS[3]))
    assert labels(response) == ["1", "", "3"]
    assert response.results[1].status == pb.STATUS_ERROR
    assert response.results[1].error.cause == pb.CAUSE_UNREADABLE


def test_an_image_that_crashes_a_worker_fails_alone(stub):
    assert labels(stub.Classify(request(DIGITS[1], CRASH, DIGITS[3]))) == ["1", "", "3"]


def test_an_empty_request_gets_an_empty_response(stub):
    assert labels(stub.Classify(request())) == []


def test_runners_up_stop_at_the_labels_that_there_are(stub):
    (result,) = stub.Classify(request(DIGITS[4], runners_up=2**32 - 1)).results
    assert sorted(other.value for other in result.runners_up) == [0, 1, 2, 3, 5, 6, 7, 8, 9]


def test_a_model_in_the_folder_is_served_by_its_name(stub):
    (result,) = stub.Classify(request(DIGITS[2], model="letters")).results
    assert (result.label, result.model, result.HasField("value")) == ("c", "letters", False)


def test_an_unknown_model_is_not_found_however_long_its_name(stub):
    with fails_with("NOT_FOUND", match="letters"):
        stub.Classify(request(DIGITS[2], model="x" * 100_000))


def test_a_model_name_is_never_a_path(stub, models):
    with fails_with("NOT_FOUND"):
        stub.Classify(request(DIGITS[2], model=str(models / "letters.onnx")))


def test_list_models_gives_labels_default_and_limits(stub):
    listing = stub.ListModels(pb.ListModelsRequest())
    assert {m.name: "".join(m.labels) for m in listing.models}["letters"] == "abcdefghij"
    assert (listing.default_model, listing.workers) == ("latin", 1)
    assert listing.limits.max_request_bytes > listing.limits.max_image_bytes == 128 * 2**20


def test_a_half_copied_model_is_logged_and_left_out(stub, server):
    assert "half" not in [model.name for model in stub.ListModels(pb.ListModelsRequest()).models]
    assert "half.onnx" in server.log


def test_a_photo_over_four_mebibytes_is_read(stub):
    photo = encode(draw_digit(5).resize((2400, 2400)), "BMP")
    assert len(photo) > 4 * 2**20
    assert labels(stub.Classify(request(photo))) == ["5"]


def test_too_many_images_is_final(stub):
    with fails_with("RESOURCE_EXHAUSTED", match="Split the request"):
        stub.Classify(request(*[b""] * 10_001))


def test_too_many_bytes_is_final(stub):
    limit = stub.ListModels(pb.ListModelsRequest()).limits.max_request_bytes
    with fails_with("RESOURCE_EXHAUSTED"):
        stub.Classify(request(bytes(limit)))


def test_a_stream_answers_each_request_in_order(stub):
    requests = [request(*DIGITS[n % 10 : n % 10 + n % 3]) for n in range(150)]
    expected = [list("0123456789"[n % 10 : n % 10 + n % 3]) for n in range(150)]
    assert [labels(response) for response in stub.ClassifyStream(iter(requests))] == expected


def test_a_stream_answers_before_the_next_request_is_sent(stub):
    requests = queue.Queue()
    responses = stub.ClassifyStream(iter(requests.get, None))
    for digit in (4, 2):
        requests.put(request(DIGITS[digit]))
        assert labels(next(responses)) == [str(digit)]
    requests.put(None)
    assert list(responses) == []


def test_a_failed_request_ends_a_stream_after_the_answers_before_it(stub):
    responses = stub.ClassifyStream(iter([request(DIGITS[6]), request(DIGITS[6], model="nope")]))
    assert labels(next(responses)) == ["6"]
    with fails_with("NOT_FOUND"):
        next(responses)


def test_health_is_serving_for_the_server_and_for_the_service(channel):
    for service in ("", "inkdigit.v1.Inkdigit"):
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_describes_the_service(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {"inkdigit.v1.Inkdigit", "grpc.health.v1.Health"} <= set(database.get_services())
    service = DescriptorPool(database).FindServiceByName("inkdigit.v1.Inkdigit")
    assert {"Classify", "ClassifyStream", "ListModels"} <= set(service.methods_by_name)
