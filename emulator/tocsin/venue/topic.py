"""One MQTT topic, as a venue file names it."""

import re
from typing import Annotated

from tocsin.schema.validators import After

LONGEST_TOPIC = 500


def _topic(given: str) -> str:
    topic = given.strip()
    if re.search(r"[+#]|^\$", topic):
        raise ValueError("should be one topic, with no + or #, and no $ at the start")
    if re.match(r"(?i)(https?|osc|mqtts?)://", topic):  # a topic is shown whole, and a URL may hold a secret
        raise ValueError("should be a topic, and this is a URL: a link sends to one with `url`")
    if not topic.isprintable() or not 0 < len(topic) <= LONGEST_TOPIC:
        raise ValueError(f"should be a topic of 1 to {LONGEST_TOPIC} characters, such as props/cellar/door")
    return topic


Topic = Annotated[str, After(_topic)]
