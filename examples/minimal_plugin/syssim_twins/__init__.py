"""The entry point. It is imported for every command, so heavy imports wait inside the hooks."""

from syssim import hookimpl


@hookimpl
def syssim_models() -> dict:
    from syssim_twins.model import twins

    return {"twins": twins}
