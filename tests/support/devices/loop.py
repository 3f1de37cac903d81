"""An event loop for drivers, which runs only when a test lets it, and whose time the test can move."""

import asyncio

from support import waiting

STEP_S = 0.05


class ManualLoop(asyncio.SelectorEventLoop):
    skipped_s = 0

    def time(self):
        return super().time() + self.skipped_s

    def call_exception_handler(self, context):
        """An error in a callback fails the test, as it would end the daemon."""
        raise context.get("exception") or RuntimeError(context["message"])


def advance(seconds=0):
    """Run what is due, and then move the time on in steps, so that a timer can set another."""
    loop = asyncio.get_event_loop()
    for step_s in [0, *(STEP_S for _ in range(round(seconds / STEP_S)))]:
        loop.skipped_s += step_s
        loop.stop()
        loop.run_forever()


def wait_for(condition, what="the condition", step_s=0):
    """Run the loop until the condition holds. Each try also skips `step_s` of the loop's time."""

    def run_and_check():
        advance(step_s)
        return condition()

    return waiting.wait_for(run_and_check, what)
