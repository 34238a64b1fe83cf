"""Times in a video, as people read them."""


def timecode(time_s: float) -> str:
    """As a player shows it: 0:24, 12:35 or 1:02:03."""
    minutes, seconds = divmod(int(time_s + 0.001), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
