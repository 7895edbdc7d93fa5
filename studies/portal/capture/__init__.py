"""The microphone check, the speaking tasks and the upload of their takes."""
