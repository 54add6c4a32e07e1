"""The boxes of a task list."""

from selectolax.lexbor import LexborNode

TASK = "task box"  # the attribute of an item that has its box; with the space, no page can set it
_MAX_STEPS = 10


def task_box(item: LexborNode) -> str:
    """The box that it begins with, as Markdown. One that a form sends or a label toggles is a control."""
    node = item.first_child
    for _ in range(_MAX_STEPS):
        if node is None or node.tag in ("ul", "ol") or (node.is_text_node and node.text().strip()):
            break
        if node.tag == "input" and (attributes := node.attributes).get("type") == "checkbox":
            is_control = "disabled" not in attributes and (attributes.get("name") or attributes.get("id"))
            return "" if is_control else "[x] " if "checked" in attributes else "[ ] "
        node = node.first_child or node.next
    return ""
