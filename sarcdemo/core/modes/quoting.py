"""How a prompt quotes the turns before a post."""

from dataclasses import replace

from sarcdemo.core.post import Post

MAX_CONTEXT_CHARACTERS = 4_000
HEADING = "The post replies to these earlier turns, quoted oldest first. They are background: judge only the post."


def with_latest_turns(post: Post, characters: int = MAX_CONTEXT_CHARACTERS) -> Post:
    """Drop a post's oldest turns until the rest fit. If the last turn is too long by itself, its end is kept."""
    kept: list[str] = []
    for turn in reversed(post.context):
        if (size := len(turn) + len("> \n")) > characters:
            room = characters - len("> …\n")
            if not kept and room > 0:
                kept.append(f"…{turn[-room:]}")
            return replace(post, context=tuple(reversed(kept)))
        kept.append(turn)
        characters -= size
    return post


def quoted_context(post: Post) -> str:
    """Quote the earlier turns. Each is put on one line, so that none can pass for the post or for an instruction."""
    turns = [f"> {' '.join(turn.split())}\n" for turn in with_latest_turns(post).context]
    return f"{HEADING}\n{''.join(turns)}\n" if turns else ""
