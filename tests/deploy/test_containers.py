"""No container is run: the files meet their schemas, and their settings start a real server."""

import json
import os
import re
import subprocess
import sys

import kubernetes_validate
import pytest

from inkdigit_engine.work.listing import Limits
from inkdigit_server.cli import serve
from tests.deploy.files import (
    COMPOSE,
    DEPLOY,
    ROOT,
    compose_service,
    documents,
    free_ports,
    succeed,
)
from tests.drawing import draw_digit, encode
from tests.server.http.talking import ask
from tests.serving import running_server

TOKEN = "a-token-for-this-test-only"
OLDEST_KUBERNETES = "1.33"
WORST_BYTES_A_PIXEL = 22
DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8").replace("\\\n", "")
RESOURCES = {
    (resource["kind"], resource["metadata"]["name"]): resource
    for name in documents(DEPLOY / "kustomization.yaml")[0]["resources"]
    for resource in documents(DEPLOY / name)
}
POD = RESOURCES["Deployment", "inkdigit-server"]["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]
POD_ENVIRONMENT = {variable["name"]: variable["value"] for variable in CONTAINER["env"]}


@pytest.fixture(scope="module")
def pod(tmp_path_factory):
    secret = tmp_path_factory.mktemp("secrets") / "tokens"
    secret.write_text(TOKEN)
    with running_server(env=POD_ENVIRONMENT | {"INKDIGIT_TOKEN_FILE": str(secret)}) as server:
        yield server


def health_check(port):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", DOCKERFILE)[1])
    environment = os.environ | {"INKDIGIT_HTTP_PORT": str(port)}
    return subprocess.run([sys.executable, *arguments], env=environment).returncode


def test_compose_file_meets_the_specification():
    schema = ("--builtin-schema", "vendor.compose-spec")
    succeed(sys.executable, "-m", "check_jsonschema", *schema, COMPOSE)


def test_compose_publishes_on_loopback_only():
    services = documents(COMPOSE)[0]["services"].values()
    hosts = {port.split(":")[0] for service in services for port in service.get("ports", ())}
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize("key", RESOURCES, ids="/".join)
def test_manifest_meets_the_kubernetes_schema(key):
    kubernetes_validate.validate(RESOURCES[key], OLDEST_KUBERNETES, strict=True)


@pytest.mark.parametrize("key", RESOURCES, ids="/".join)
def test_selector_finds_one_deployment(key):
    spec = RESOURCES[key]["spec"]
    if target := spec.get("scaleTargetRef"):
        spec = RESOURCES[target["kind"], target["name"]]["spec"]
    wanted = spec["selector"].get("matchLabels", spec["selector"])
    pods = [each["spec"]["template"] for each in RESOURCES.values() if "template" in each["spec"]]
    assert sum(wanted.items() <= pod["metadata"]["labels"].items() for pod in pods) == 1


def test_every_variable_is_a_setting_of_the_server():
    in_image = set(re.findall(r"(INKDIGIT_\w+)=", DOCKERFILE)) - {"INKDIGIT_CACHE"}
    used = {*in_image, *POD_ENVIRONMENT, *compose_service("replica")["environment"]}
    assert used <= {parameter.envvar for parameter in serve.params}


def test_server_is_given_time_to_finish_before_it_is_killed():
    needed = CONTAINER["lifecycle"]["preStop"]["sleep"]["seconds"]
    needed += float(POD_ENVIRONMENT["INKDIGIT_GRACE"])
    assert POD["terminationGracePeriodSeconds"] > needed


def test_memory_limit_holds_a_full_front_and_the_worst_image_in_every_worker():
    limits, allowed = Limits(), CONTAINER["resources"]["limits"]
    front = 3 * int(POD_ENVIRONMENT["INKDIGIT_QUEUE_MIB"]) * 2**20 + 5 * limits.max_request_bytes
    worker = WORST_BYTES_A_PIXEL * limits.max_image_pixels + 2 * limits.max_image_bytes
    assert int(allowed["memory"].removesuffix("Gi")) * 2**30 > front + int(allowed["cpu"]) * worker


@pytest.mark.parametrize("probe", ["startupProbe", "readinessProbe", "livenessProbe"])
def test_probe_passes_without_a_token(pod, probe):
    assert ask(pod, CONTAINER[probe]["httpGet"]["path"]).status == 200


def test_pod_serves_only_those_with_the_secrets_token(pod):
    image = encode(draw_digit(4))
    assert ask(pod, "/v1/classify", image).status == 401
    assert ask(pod, "/v1/classify", image, {"Authorization": f"Bearer {TOKEN}"}).labels == ["4"]


def test_images_health_check_tells_whether_the_server_is_there(pod):
    assert health_check(pod.url.rpartition(":")[2]) == 0
    assert health_check(free_ports()[0]) == 1
