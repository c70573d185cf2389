"""The tools on the SDK's server, for any transport."""

import json
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from evocant.mcp import replies
from evocant.mcp.access import Access, fault, mistakes
from evocant.mcp.tools import INSTRUCTIONS, STRUCTURED, TOOLS, Tool
from evocant.model import EvocantError, InputError, checks

Context = ServerRequestContext[Any, Any]
ERROR_CHARACTERS = 600


def build(
    access: Callable[[Context], Access],
    *,
    listing: Callable[[Context], bool] = lambda _: True,
    explain: Callable[[EvocantError], str] = str,
) -> Server[Any]:
    """`access` gives a call its handle, on a worker thread. `listing` says whether to offer the tools that write."""
    described = {name: _described(name, tool) for name, tool in TOOLS.items()}

    async def list_tools(context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        writable = listing(context)
        return types.ListToolsResult(tools=[described[n] for n, tool in TOOLS.items() if writable or tool.READ_ONLY])

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = _parsed(call)
            reply = await anyio.to_thread.run_sync(lambda: tool.run(access(context)))
        except Exception as error:
            message = explain(error) if isinstance(error, EvocantError) else fault(error)
            text = replies.clipped(message, ERROR_CHARACTERS)
            return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=replies.written(reply))], structured_content=reply)

    server: Server[Any] = Server(
        "evocant",
        version=version("evocant"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # the SDK's only default is telemetry
    return server


def _parsed(call: types.CallToolRequestParams) -> Tool:
    tool = TOOLS[checks.choice("The tool", call.name, TOOLS)]
    required = [name for name, field in tool.model_fields.items() if field.is_required()]
    given = checks.fields(call.name, call.arguments or {}, tool.model_fields, required)
    # Some models fill every optional argument with "". An empty `readers` must not pass for "everyone".
    meant = {name: value for name, value in given.items() if value != "" or name in (*required, "readers")}
    try:
        return tool.model_validate({name: _unquoted(name, value) for name, value in meant.items()})
    except ValidationError as error:
        raise InputError(mistakes(error.errors())) from None


def _unquoted(name: str, value: Any) -> Any:
    """Some clients send a list or an object as a text of JSON, which would otherwise become one odd tag or id."""
    if name in STRUCTURED and isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


class _Terse(GenerateJsonSchema):
    """The schemas sit in every prompt, so they go without titles, null defaults and unions with null."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        unset = schema.get("default") is None
        return self.generate_inner(schema["schema"]) if unset else super().default_schema(schema)


def _described(name: str, tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema(schema_generator=_Terse)
    if nested := schema.pop("$defs", None):  # some clients cannot follow a reference
        schema["properties"]["links"]["items"] = nested["StatedLink"]
    return types.Tool(
        name=name,
        title=schema.pop("title"),
        description=" ".join(schema.pop("description").split()),
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.READ_ONLY,
            destructive_hint=tool.DESTRUCTIVE,
            idempotent_hint=tool.IDEMPOTENT,
            open_world_hint=False,
        ),
    )
