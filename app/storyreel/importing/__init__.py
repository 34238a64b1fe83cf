"""Has a server tell every video below a folder."""
