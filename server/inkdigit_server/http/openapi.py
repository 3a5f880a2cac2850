"""The OpenAPI document, made from the routes and the types that they really send."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from inkdigit_server.http.errors import Error
from inkdigit_server.http.routes import PARAMETER, Route

_FILE = {"type": "string", "format": "binary"}
_IMAGES = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"image": {"type": "array", "items": _FILE}}}
    },
}
_ERRORS = {
    "4XX": "The request is wrong: its settings, token, model, version or size.",
    "503": "The server is busy or stopping. Send it again after `Retry-After` seconds.",
}


def document(routes: Sequence[Route], needs_token: bool) -> dict[str, Any]:
    kinds = [Error, *(kind for route in routes for kind in (route.reply, route.body) if kind)]
    references, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    contents: dict[Any, Any] = {
        kind: {"application/json": {"schema": reference}}
        for kind, reference in zip(kinds, references, strict=True)
    }
    contents |= {None: {"text/plain": {"schema": {"type": "string"}}}, bytes: _IMAGES}
    return {
        "openapi": "3.1.0",
        "info": {"title": "inkdigit", "version": version("inkdigit")},
        "security": [{"token": []}] if needs_token else [],
        "paths": {
            route.path: {route.method.lower(): _operation(route, contents)} for route in routes
        },
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, contents: dict[Any, Any]) -> dict[str, Any]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in PARAMETER.findall(route.path)
    ]
    in_query = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in route.query.items()
    ]
    errors = {
        code: {"description": why, "content": contents[Error]} for code, why in _ERRORS.items()
    }
    operation = {
        "operationId": "_".join(re.findall(r"\w+", PARAMETER.sub("", route.path))),
        "summary": route.summary,
        "parameters": in_path + in_query,
        "responses": {"200": {"description": "Done.", "content": contents[route.reply]}, **errors},
    }
    if route.body:
        operation["requestBody"] = {"required": True, "content": contents[route.body]}
    return operation | {"security": []} if route.public else operation
