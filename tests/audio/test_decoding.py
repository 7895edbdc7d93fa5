import csv
import io
from contextlib import suppress

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from analysis.audio import at_rate, decode, file_type, media_type, streams
from analysis.audio.synthesis import Voice, speak
from analysis.errors import UnusableAudio

SPEECH = speak(Voice(), seconds=6, rng=np.random.default_rng(0))
FORMATS = {
    ".wav": ("wav", "pcm_s16le", 44_100),
    ".flac": ("flac", "flac", 16_000),
    ".mp3": ("mp3", "libmp3lame", 44_100),
    ".opus": ("ogg", "libopus", 48_000),
    ".webm": ("webm", "libopus", 48_000),
    ".m4a": ("ipod", "aac", 48_000),
    ".3gp": ("3gp", "aac", 16_000),
    ".aiff": ("aiff", "pcm_s16be", 44_100),
    ".caf": ("caf", "alac", 48_000),
    ".au": ("au", "pcm_mulaw", 8_000),
    ".w64": ("w64", "pcm_s24le", 48_000),
    ".wma": ("asf", "wmav2", 44_100),
}


def encoded(container, codec, rate, **options):
    file = io.BytesIO()
    frame = av.AudioFrame.from_ndarray(SPEECH.samples[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = SPEECH.rate, 0
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        stream.cctx.bit_rate = 64_000
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def written(samples, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, 16_000, format=format, subtype=subtype)
    return file.getvalue()


def read(data, **options):
    return decode(io.BytesIO(data), **options)


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_is_known_by_content(suffix, tmp_path):
    data = encoded(*FORMATS[suffix])
    (tmp_path / "take.m3u8").write_bytes(data)
    audio = decode(tmp_path / "take.m3u8")
    assert (audio.rate, media_type(data[:64])[1]) == (FORMATS[suffix][2], suffix)
    assert audio.duration_s == pytest.approx(6, abs=0.1)
    assert audio.samples.std() == pytest.approx(SPEECH.samples.std(), rel=0.3)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_cut_off_files_are_refused(suffix, share):
    data = encoded(*FORMATS[suffix])
    with pytest.raises(UnusableAudio, match="cut off"):
        read(data[: int(len(data) * share)])


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3"])
def test_an_excerpt_is_a_slice_of_the_whole(suffix):
    data = encoded(*FORMATS[suffix])
    whole, part = read(data), read(data, start_s=2.5, end_s=4)
    assert np.array_equal(part.samples, whole.samples[int(2.5 * whole.rate) : 4 * whole.rate])


@pytest.mark.parametrize("span", [{"start_s": 7}, {"end_s": 7}])
def test_an_excerpt_must_lie_in_the_recording(span):
    with pytest.raises(UnusableAudio, match="ends before"):
        read(written(SPEECH.samples), **span)


@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_24", "DOUBLE")),
        *((format, None) for format in ("RF64", "OGG", "AIFF", "CAF", "AU", "W64", "NIST")),
        *((format, "ULAW") for format in ("NIST", "AIFF", "CAF")),
        *((format, "FLOAT") for format in ("AIFF", "CAF", "AU", "W64")),
        ("NIST", "PCM_24"),
        ("AIFF", "PCM_S8"),
    ],
)
def test_samples_match_libsndfile(format, subtype):
    data = written(SPEECH.samples, format, subtype)
    expected, _ = soundfile.read(io.BytesIO(data))
    assert np.allclose(read(data).samples[:90_000], expected[:90_000], atol=1e-5)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("span", [{}, {"start_s": 0.3, "end_s": 5.9}, {"end_s": 6.05}])
def test_a_plain_wav_reads_as_it_does_through_ffmpeg(channels, span, monkeypatch):
    data = written(np.outer(SPEECH.samples, [1, 0.5][:channels]))
    assert streams._plain_wav(io.BytesIO(data))
    direct = read(data, **span)
    monkeypatch.setattr(streams, "_plain_wav", lambda file: None)
    assert np.array_equal(direct.samples, read(data, **span).samples)


@given(st.integers(0, 43), st.integers(0, 255))
def test_a_damaged_wav_header_is_read_or_refused(place, byte):
    data = bytearray(written(SPEECH.samples[:8000]))
    data[place] = byte
    with suppress(UnusableAudio):
        assert np.isfinite(read(bytes(data)).samples).all()


@pytest.mark.parametrize("size", [b"\0" * 4, b"\xff" * 4, b"\xdb\xff\xff\x7f"])
def test_a_streamed_wav_is_read_to_its_end(size):
    data = written(SPEECH.samples)
    assert read(data[:4] + size + data[8:40] + size + data[44:]).duration_s == 6


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("format", ["WAV", "RF64"])
@pytest.mark.parametrize("stale_s", [0, 1, 5.9])
def test_a_wav_with_a_stale_length_is_read_to_its_end(format, subtype, stale_s):
    whole = written(SPEECH.samples, format, subtype)
    early = written(SPEECH.samples[: round(stale_s * 16_000)], format, subtype)
    stale = early + whole[len(early) :]
    assert np.array_equal(read(stale).samples, read(whole).samples)
    span = {"start_s": 3, "end_s": 4}
    assert np.array_equal(read(stale, **span).samples, read(whole, **span).samples)


def test_a_stale_data_length_is_seen_when_the_files_own_length_is_right():
    data = written(SPEECH.samples)
    assert read(data[:40] + (32_000).to_bytes(4, "little") + data[44:]).duration_s == 6


@pytest.mark.parametrize(
    "trailer", [b"iXML\x00\x10\0\0" + b"x" * 4096, b"TAG" + b"x" * 125, bytes(4096)], ids=len
)
def test_what_follows_a_wavs_samples_is_not_sound(trailer):
    assert read(written(SPEECH.samples) + trailer).duration_s == 6


@pytest.mark.parametrize("format", ["WAV", "FLAC", "AIFF"])
def test_a_title_that_is_not_utf8_changes_nothing(format):
    with soundfile.SoundFile(
        file := io.BytesIO(), "w", 16_000, 1, "PCM_24", format=format
    ) as sound:
        sound.title = "Visite au cafe"
        sound.write(SPEECH.samples)
    latin1 = file.getvalue().replace(b"au cafe", b"au caf\xe9")
    assert latin1 != file.getvalue()
    assert np.array_equal(read(latin1).samples, read(file.getvalue()).samples)


@pytest.mark.parametrize(("format", "suffix"), [("WAV", ".wav"), ("FLAC", ".flac"), ("AU", ".au")])
def test_an_id3_tag_in_front_changes_nothing(format, suffix):
    data = written(SPEECH.samples, format)
    tagged = b"ID3\3\0\0\0\0\x10\0" + bytes(2048) + data
    assert np.array_equal(read(tagged).samples, read(data).samples)
    assert file_type(io.BytesIO(tagged))[1] == suffix
    with pytest.raises(UnusableAudio, match="cut off"):
        read(tagged[:-20_000])


def test_a_cut_off_sphere_file_is_refused():
    with pytest.raises(UnusableAudio, match="cut off"):
        read(written(SPEECH.samples, "NIST")[:-20_000])


def test_amr_silence_packets_keep_their_time():
    rng = np.random.default_rng(0)  # PyAV has no AMR encoder, but any 31 bytes make a frame
    second = b"".join(b"\x3c" + rng.bytes(31) for _ in range(50))
    data = b"#!AMR\n" + second + b"\x7c" * 50 + second
    wrapped = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(wrapped, "w", format="3gp") as output:
        stream = output.add_stream_from_template(source.streams.audio[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    assert [read(data).duration_s, read(wrapped.getvalue()).duration_s] == pytest.approx([3, 3])


def test_channels_that_cancel_are_not_silence():
    data = written(np.stack([SPEECH.samples, -SPEECH.samples], axis=1), subtype="FLOAT")
    assert np.array_equal(read(data).samples, SPEECH.samples)


HISS = np.random.default_rng(0).normal(0, 1, len(SPEECH.samples))
ROOM = np.r_[np.zeros(80), HISS[:4000] * np.exp(-np.arange(4000) / 800) / 40]
SECOND_CHANNELS = {
    "zeros": 0 * HISS,
    "hiss": 0.02 * HISS,
    "hiss louder than the voice": 0.2 * HISS,
    "hum": 0.1 * np.sin(np.arange(len(HISS)) * np.pi / 160),
    "crosstalk": 0.02 * SPEECH.samples,
    "0.25 ms later": 0.95 * np.roll(SPEECH.samples, 4),
    "1 ms later": 0.95 * np.roll(SPEECH.samples, 16),
    "across the room": np.convolve(SPEECH.samples, ROOM)[: len(HISS)] + 0.002 * HISS,
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("second", SECOND_CHANNELS)
def test_a_dead_or_distant_channel_is_left_out(second, order):
    both = np.column_stack([SPEECH.samples, SECOND_CHANNELS[second]][::order])
    assert np.array_equal(read(written(both, subtype="FLOAT")).samples, SPEECH.samples)


def test_talkers_on_their_own_channels_are_both_kept():
    turn = np.arange(len(HISS)) < len(HISS) * 0.7
    both = np.column_stack([SPEECH.samples * turn, 0.5 * SPEECH.samples * ~turn])
    both = both + 0.05 * both[:, ::-1]
    assert np.allclose(read(written(both, subtype="FLOAT")).samples, both.mean(axis=1), atol=1e-6)


def test_a_faint_recording_is_not_silence():
    assert read(written(SPEECH.samples * 1e-4)).duration_s == 6


def test_resampling_while_reading_equals_resampling_afterwards():
    data = encoded(*FORMATS[".wav"])
    early, late = read(data, max_rate=16_000), at_rate(read(data), 16_000)
    assert np.allclose(early.samples, late.samples, atol=1e-6)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (written(np.zeros(0)), "empty"),
        (written(np.zeros(16_000)), "silent"),
        (written(np.r_[SPEECH.samples, np.nan], subtype="FLOAT"), "not finite"),
        (b"participant,label\n" * 100, "not audio"),
        (written(SPEECH.samples, "VOC"), "supported format"),
        (b"ffconcat version 1.0\nfile take.wav\n", "playlist"),
        (b"#EXTM3U\ntake.wav\n", "playlist"),
        (encoded("matroska", "ac3", 48_000), "codec"),
        (encoded("wav", "pcm_s64le", 16_000), "codec"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(data, cause):
    with pytest.raises(UnusableAudio, match=cause):
        read(data)


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_long_recordings_are_refused_before_decoding(options, monkeypatch):
    monkeypatch.setattr(streams, "MAX_DURATION_S", 3)
    monkeypatch.delattr(streams, "_blocks")
    with pytest.raises(UnusableAudio, match="too long"):
        read(encoded(*FORMATS[".webm"], **options))


def test_files_from_real_phones_and_browsers(shared):
    folder = shared / "data/formats"
    rows = list(csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        expected_s = float(row["decoded_duration_s"])
        assert decode(folder / row["path"]).duration_s == pytest.approx(expected_s, abs=0.1)


def test_files_from_real_recorders_and_corpora(shared):
    folder = shared / "data/faults/audio"
    clean = decode(folder / "clean.wav").samples
    for path in folder.iterdir():
        audio = decode(path)
        assert audio.duration_s == pytest.approx(3, abs=0.05), path.name
        assert path.suffix == ".wma" or np.array_equal(audio.samples, clean), path.name
