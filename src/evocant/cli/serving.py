"""The commands that serve a memory, and that manage the server's tokens."""

from typing import Annotated

import typer

from evocant.cli import cautions, terminal
from evocant.cli.command import Command
from evocant.cli.options import JsonOption, NamespaceOption, StoreOption, StoreOptions, open_memory, warn_if_absent
from evocant.model import NotFoundError, require

ReadOnlyOption = Annotated[bool, typer.Option("--read-only", help="Refuse every write.")]
token_app = typer.Typer(help="Manage the bearer tokens of `evocant serve`.", no_args_is_help=True)


def serve(
    store: StoreOptions,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to bind. Beyond loopback, a token must exist.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which clients reach the server, such as a proxy's. Repeatable."),
    ] = None,
    read_only: ReadOnlyOption = False,
    max_body: Annotated[int, typer.Option(min=1, metavar="MIB", help="The largest request body.")] = 16,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the explorer in a browser.")] = False,
) -> None:
    """Serve the explorer at /, JSON at /v1 and MCP at /mcp."""
    from evocant.server import run

    with store.open(creating=True) as memory:
        run(
            memory,
            host=host,
            port=port,
            open_browser=open_browser,
            allowed_hosts=allow_host or (),
            writable=not read_only,
            body_bytes=max_body << 20,
        )


def mcp(store: StoreOptions, read_only: ReadOnlyOption = False) -> None:
    """Serve MCP on standard input and output, for Claude, Cursor and other clients."""
    # The SDK declares several hundred pydantic models and a server uses a few, so let each be built on first use.
    defaults = require("pydantic", "mcp").BaseModel.model_config
    defaults["defer_build"] = True
    try:
        from evocant.mcp import run
    finally:
        del defaults["defer_build"]

    run(lambda: store.open(creating=True), writable=not read_only)


@token_app.command("create", cls=Command)
def create_token(
    reader: Annotated[
        list[str],
        typer.Option(metavar="PRINCIPAL", help="Act as this principal. Repeatable; writes default to the first."),
    ],
    write: Annotated[bool, typer.Option("--write", help="Allow writing as well as reading.")] = False,
    name: Annotated[str | None, typer.Option(help="A note of whose it is.")] = None,
    store: StoreOption = None,
    namespace: NamespaceOption = "default",
    json: JsonOption = False,
) -> None:
    """Make a token for one namespace and print its secret. From then on, HTTP requires a token."""
    warn_if_absent(store)
    cautions.about_commas("--reader", reader)
    with open_memory(store, namespace, None, "none") as memory:
        token, secret = memory.store.tokens.create(namespace, reader, write, name)
    terminal.report(token.to_dict() | {"secret": secret}, secret, json)
    terminal.note(f"Token {token.id} may {'read and write' if write else 'only read'}. Its secret is not shown again.")


@token_app.command("list", cls=Command)
def list_tokens(store: StoreOption = None, namespace: NamespaceOption = "", json: JsonOption = False) -> None:
    """List the tokens of one namespace, or of all."""
    with open_memory(store, "default", None, "none") as memory:
        tokens = [token for token in memory.store.tokens.list() if namespace in ("", token.namespace)]
    if json:
        terminal.write_json(tokens)
    elif tokens:
        rows = (
            (t.id, t.name, t.namespace, ", ".join(t.principals), "write" if t.write else "read", t.created_at.date())
            for t in tokens
        )
        terminal.draw(terminal.table(["id", "name", "namespace", "principals", "access", "created"], rows))
    else:
        terminal.note("There are no tokens. `evocant token create --reader NAME` makes one.")


@token_app.command("revoke", cls=Command)
def revoke_token(
    id: Annotated[str, typer.Argument(help="The token's id, from `evocant token list`, or its secret.")],
    store: StoreOption = None,
    namespace: NamespaceOption = "",
    json: JsonOption = False,
) -> None:
    """Delete a token. Running servers refuse it from their next request."""
    with open_memory(store, "default", None, "none") as memory:
        tokens = memory.store.tokens
        if leaked := tokens.find(id):
            id = leaked.id
        if not any(token.id == id and namespace in ("", token.namespace) for token in tokens.list()):
            raise NotFoundError("There is no such token. `evocant token list` shows their ids.")
        tokens.revoke(id)
    terminal.report({"revoked": id}, f"Revoked {id}.", json)
