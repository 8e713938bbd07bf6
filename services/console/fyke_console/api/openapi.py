"""The OpenAPI document, built from the protos and their comments."""

import functools
from importlib import resources
from typing import Any

import orjson
from aiohttp import web
from google.protobuf.descriptor import FieldDescriptor

from fyke import __version__
from fyke.runtime.rpc.protocol import GRPC_SERVICES, full_name
from fyke_console.api import calls, errors, records

routes = web.RouteTableDef()

_Schema = dict[str, Any]
# As protobuf's JSON mapping has them. A 64-bit number is written as text, and read either way.
_SCALARS: dict[int, _Schema] = {
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_STRING: {"type": "string"},
    FieldDescriptor.CPPTYPE_DOUBLE: {"type": "number", "format": "double"},
    FieldDescriptor.CPPTYPE_FLOAT: {"type": "number", "format": "float"},
    FieldDescriptor.CPPTYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.CPPTYPE_UINT32: {"type": "integer", "minimum": 0},
    FieldDescriptor.CPPTYPE_INT64: {"type": ["string", "integer"], "format": "int64"},
    FieldDescriptor.CPPTYPE_UINT64: {"type": ["string", "integer"], "format": "uint64"},
}
_BYTES = {"type": "string", "format": "byte", "contentEncoding": "base64"}
_TIMES = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Duration": {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?s$"},
}
_ERROR = {
    "type": "object",
    "description": "An error, as the Connect protocol writes one.",
    "properties": {
        "code": {"type": "string", "enum": list(errors.STATUSES)},
        "message": {"type": "string"},
    },
    "required": ["code", "message"],
}


@routes.get("/openapi.json")
async def serve(request: web.Request) -> web.Response:
    return web.Response(body=_document(), content_type=calls.JSON)


def _reference(name: str) -> _Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(schema: _Schema, media_type: str = calls.JSON) -> _Schema:
    return {"content": {media_type: {"schema": schema}}}


_FAILED = {"description": "The call failed.", **_content(_reference("Error"))}


class SchemaBuilder:
    """Turns messages and enums into JSON Schemas, and collects them by name."""

    def __init__(self) -> None:
        self.schemas: dict[str, _Schema] = {"Error": _ERROR}
        self._comments = orjson.loads((resources.files("fyke.v1") / "comments.json").read_bytes())

    def described(self, name: str) -> _Schema:
        return {"description": self._comments[name]} if name in self._comments else {}

    def message(self, message: Any) -> _Schema:
        if message.full_name in _TIMES:
            return _TIMES[message.full_name]
        if message.name not in self.schemas:
            # Entered before its fields, which may lead back to it.
            schema = self.schemas[message.name] = self.described(message.full_name)
            schema["type"] = "object"
            schema["properties"] = {
                field.json_name: self._field(field) | self.described(field.full_name)
                for field in message.fields
            }
        return _reference(message.name)

    def _field(self, field: Any) -> _Schema:
        if field.message_type and field.message_type.GetOptions().map_entry:
            value = self._value(field.message_type.fields_by_name["value"])
            return {"type": "object", "additionalProperties": value}
        value = self._value(field)
        return {"type": "array", "items": value} if field.is_repeated else value

    def _value(self, field: Any) -> _Schema:
        if field.message_type:
            return self.message(field.message_type)
        if field.enum_type:
            return self._enum(field.enum_type)
        return _BYTES if field.type == FieldDescriptor.TYPE_BYTES else _SCALARS[field.cpp_type]

    def _enum(self, enum: Any) -> _Schema:
        names = [value.name for value in enum.values]
        notes = [
            f"- `{name}`: {note}"
            for name in names
            if (note := self._comments.get(f"{enum.full_name}.{name}"))
        ]
        description = "\n".join([self._comments.get(enum.full_name, ""), "", *notes]).strip()
        self.schemas[enum.name] = {"type": "string", "enum": names, "description": description}
        return _reference(enum.name)


def _records_operation() -> _Schema:
    job = {"name": "job", "in": "path", "required": True, "schema": {"type": "string"}}
    query = [
        {"name": name, "in": "query", "description": each.help, "schema": {"type": each.type}}
        for name, each in records.PARAMETERS.items()
    ]
    run = {"description": "The run's number.", "schema": {"type": "integer"}}
    return {
        "operationId": "ReadRecords",
        "tags": [full_name("coordinator")],
        "description": (
            "Gives a run's records as JSON Lines, and follows the run to its end. If the run is"
            " held or cancelled meanwhile, or a service fails, the reply breaks off without its"
            " last chunk. To resume, keep the whole lines, and give their number as `cursor`."
        ),
        "parameters": [job, *query],
        "responses": {
            "200": {
                "description": "One JSON object on each line.",
                "headers": {records.RUN_HEADER: run},
                **_content({"type": "string"}, records.JSON_LINES),
            },
            "default": _FAILED,
        },
    }


@functools.cache
def _document() -> bytes:
    builder = SchemaBuilder()
    paths: _Schema = {records.PATH: {"get": _records_operation()}}
    for path, (service, method) in calls.methods_by_path().items():
        if method.shape == "unary_unary":
            request = builder.message(method.request.DESCRIPTOR)
            response = builder.message(method.response.DESCRIPTOR)
            operation = {
                "operationId": method.name,
                "tags": [full_name(service)],
                **builder.described(f"{full_name(service)}.{method.name}"),
                "requestBody": {"required": True, **_content(request)},
                "responses": {
                    "200": {"description": "The reply.", **_content(response)},
                    "default": _FAILED,
                },
            }
            paths[path] = {"post": operation}
    services = map(full_name, GRPC_SERVICES)
    return orjson.dumps(
        {
            "openapi": "3.1.0",
            "info": {"title": "Fyke", "version": __version__},
            "tags": [{"name": name, **builder.described(name)} for name in services],
            "paths": paths,
            "security": [{"token": []}],
            "components": {
                "schemas": builder.schemas,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        }
    )
