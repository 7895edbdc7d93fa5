"""The failures that are the input's fault. Anything else that is raised is a bug."""


class Refused(ValueError):
    """The input cannot be used. The message names the cause and is fit to show to a user."""


class UnusableAudio(Refused):
    """A file is not audio, is damaged, is past a limit or holds nothing to measure."""


class SilentAudio(UnusableAudio):
    """Every sample is the same."""
