"""The variables that keep the hosts and the engines from calling home."""

QUIET = {
    "DO_NOT_TRACK": "1",
    "HERMES_DISABLE_LAZY_INSTALLS": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "MEM0_TELEMETRY": "False",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "TIRITH_ENABLED": "false",
}
