"""Warnings and errors. They may quote a user's file, which must not steer the terminal."""

import typer


def warn(message: str) -> None:
    typer.echo(f"Warning: {_printable(message)}", err=True)


def print_error(message: str) -> None:
    lines = map(_printable, message.split("\n"))
    typer.echo("Error: " + "\n".join(lines), err=True)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in text)
