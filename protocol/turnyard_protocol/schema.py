"""Generates the JSON Schema of a game's messages from their models."""

import json
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from turnyard_protocol.dialect import Dialect
from turnyard_protocol.messages import PROTOCOL_VERSION


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(title: str, dialect: Dialect) -> dict[str, Any]:
    adapters: dict[str, TypeAdapter[Any]] = {
        "BotMessage": dialect.from_bot,
        "ServerMessage": dialect.from_server,
    }
    unions, shared = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        schema_generator=_WithoutFieldTitles,
    )
    definitions = {name: {"oneOf": union["oneOf"]} for (name, _), union in unions.items()} | shared["$defs"]
    for definition in definitions.values():
        if "const" in (tag := definition.get("properties", {}).get("type", {})):
            del tag["default"]  # A convenience in Python; on the wire it is required.
            definition["required"] = ["type", *definition.get("required", [])]
    return {
        "$schema": _WithoutFieldTitles.schema_dialect,
        "title": f"Turnyard protocol {PROTOCOL_VERSION}: {title}",
        "oneOf": [{"$ref": f"#/$defs/{name}"} for name in adapters],
        "$defs": definitions,
    }


def schema_text(title: str, dialect: Dialect) -> str:
    return json.dumps(schema_of(title, dialect), indent=1) + "\n"
