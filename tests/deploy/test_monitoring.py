"""The real Prometheus, with the committed rules."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from tests.deploy.files import (
    DEPLOY,
    compose_service,
    documents,
    free_ports,
    process,
    program,
    succeed,
)
from tests.drawing import draw_digit, encode
from tests.server.http.talking import ask
from tests.serving import running_server, wait_until

CONFIG, RULES = DEPLOY / "prometheus/prometheus.yml", DEPLOY / "prometheus/alerts.yml"
HEALTHY = {
    'up{job="inkdigit"}': "1+0x200",
    'inkdigit_requests_total{outcome="ok"}': "0+600x200",
    'inkdigit_requests_total{outcome="invalid"}': "0+600x200",
    'inkdigit_request_duration_seconds_bucket{question="classify",le="1.0"}': "0+600x200",
    'inkdigit_request_duration_seconds_bucket{question="classify",le="5.0"}': "0+600x200",
    'inkdigit_request_duration_seconds_bucket{question="classify",le="+Inf"}': "0+600x200",
    'inkdigit_images_total{model="latin",status="sure"}': "0+570x200",
    'inkdigit_images_total{model="latin",status="unsure"}': "0+30x200",
    'inkdigit_model_info{model="latin",version="a"}': "1+0x200",
    "inkdigit_workers": "2+0x200",
    "inkdigit_worker_busy_seconds_total": "0+60x200",
    "inkdigit_worker_restarts_total": "0+0x190 1+0x10",
    "inkdigit_model_refusals_total": "0+0x200",
}
"""Series of one value a minute, in promtool's notation."""
TROUBLES = {
    "InkdigitDown": {'up{job="inkdigit"}': "1+0x190 stale"},
    "InkdigitFailing": {'inkdigit_requests_total{outcome="error"}': "0+30x200"},
    "InkdigitRefusing": {'inkdigit_requests_total{outcome="unavailable"}': "0+100x200"},
    "InkdigitSaturated": {"inkdigit_worker_busy_seconds_total": "0+115x200"},
    "InkdigitSlow": {
        'inkdigit_request_duration_seconds_bucket{question="classify",le="1.0"}': "0+500x200"
    },
    "InkdigitWorkersCrashing": {"inkdigit_worker_restarts_total": "0+1x200"},
    "InkdigitModelRefused": {"inkdigit_model_refusals_total": "0+0x190 1+0x10"},
    "InkdigitVersionsDiffer": {'inkdigit_model_info{model="latin",version="b"}': "1+0x200"},
    "InkdigitLessSure": {
        'inkdigit_images_total{model="latin",status="unsure"}': "0+30x140 4600+400x59"
    },
}


def test_configuration_and_rules_are_valid():
    succeed(program("promtool"), "check", "config", CONFIG)


def test_every_alert_has_a_case():
    assert set(re.findall(r"alert: (\w+)", RULES.read_text())) == set(TROUBLES)


@pytest.mark.parametrize("alert", [None, *TROUBLES])
def test_each_trouble_raises_its_own_alert_only(alert, tmp_path):
    series = HEALTHY | TROUBLES.get(alert, {})
    check = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "200m",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    path = tmp_path / "case.yml"
    path.write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [case]}))
    succeed(program("promtool"), "test", "rules", path)


def test_prometheus_looks_for_the_servers_under_their_compose_name():
    (discovery,) = documents(CONFIG)[0]["scrape_configs"][0]["dns_sd_configs"]
    for service in ("server", "replica"):
        assert discovery["names"] == compose_service(service)["networks"]["default"]["aliases"]


def local_copy(folder: Path, server):
    """Prometheus takes only the system's name server, so the server is named outright."""
    (config,) = documents(CONFIG)
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [urlsplit(server.url).netloc]}]
    shutil.copy(RULES, folder)
    (folder / CONFIG.name).write_text(yaml.safe_dump(config))
    return folder / CONFIG.name


def test_real_server_feeds_every_rule(tmp_path):
    binary, address = program("prometheus"), f"127.0.0.1:{free_ports()[0]}"
    prometheus = SimpleNamespace(url=f"http://{address}")
    names = set(re.findall(r"inkdigit[_:][\w:]+", RULES.read_text()))
    selector = json.dumps("|".join(names))

    def found_all():
        assert ask(server, "/v1/classify", encode(draw_digit(2))).labels == ["2"]
        with suppress(OSError, ValueError):
            query = urlencode({"query": f"{{__name__=~{selector}}}"})
            series = ask(prometheus, f"/api/v1/query?{query}").json["data"]["result"]
            return {each["metric"]["__name__"] for each in series} == names

    with running_server(env=compose_service("server")["environment"]) as server:
        options = {
            "config.file": local_copy(tmp_path, server),
            "storage.tsdb.path": tmp_path / "data",
            "web.listen-address": address,
        }
        with process(binary, *(f"--{name}={value}" for name, value in options.items())):
            wait_until(found_all)
            (group,) = ask(prometheus, "/api/v1/rules").json["data"]["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
