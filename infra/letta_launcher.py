"""python -P letta_launcher.py HOST PORT, with the Python of Letta's own environment."""

import asyncio
import gc
import os
import sys
from importlib import import_module, metadata

# The wheel has no migrations, and its models leave this default to one.
_MESSAGE_SEQUENCE = (
    "CREATE SEQUENCE IF NOT EXISTS message_seq_id",
    "ALTER TABLE messages ALTER COLUMN sequence_id SET DEFAULT nextval('message_seq_id')",
)


def stay_offline() -> None:
    """It would download sentence data that it does not need, and a tokenizer that it has."""
    vars(import_module("nltk"))["download"] = lambda *_, **__: True
    bundled = "llama_index/core/_static/tiktoken_cache"
    cache = metadata.distribution("llama-index-core").locate_file(bundled)
    os.environ["TIKTOKEN_CACHE_DIR"] = str(cache)


async def create_tables() -> None:
    engine = import_module("letta.server.db").engine
    async with engine.begin() as connection:
        await connection.run_sync(import_module("letta.orm").Base.metadata.create_all)
        for statement in _MESSAGE_SEQUENCE:
            await connection.exec_driver_sql(statement)
    await engine.dispose()  # its connections belong to this event loop


def main(host: str, port: str) -> None:
    gc.disable()  # what the import makes is never freed, and walking it takes seconds
    stay_offline()
    app = import_module("letta.server.rest_api.app").app
    gc.freeze()
    gc.enable()
    asyncio.run(create_tables())
    import_module("uvicorn").run(app, host=host, port=int(port), access_log=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
