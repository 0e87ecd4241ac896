"""The form in which a trained model reads a post in its conversation. Checkpoints rely on it, so it never changes."""

from sarcdemo.core import Post

CONTEXT_WORDS = 60


def with_context(post: Post) -> str:
    """Join a post to the start of the turn that it answers. The post is first, so truncation costs only context."""
    if not post.context:
        return post.text
    return f"{post.text}\nIn reply to: {' '.join(post.context[-1].split()[:CONTEXT_WORDS])}"
