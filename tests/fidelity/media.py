"""Makes the sites' films with ffmpeg, in the user cache. A flat picture keeps them tiny."""

import subprocess
from functools import cache
from pathlib import Path

from tests.fidelity.packages import cached
from tests.support import conda

SECONDS, SEGMENT_SECONDS = 12, 2
# Replay keeps the middle one, which a player would pick on neither a fast nor a slow line.
RENDITIONS = {"640x360": 600_000, "1280x720": 1_800_000, "1920x1080": 4_500_000}
_VIDEO = f"-c:v libx264 -preset veryfast -pix_fmt yuv420p -bf 0 -g {4 * SEGMENT_SECONDS}"
_AUDIO = "-c:a aac -b:a 16k -ac 1"
_TONE = f"-f lavfi -i sine=r=22050:d={SECONDS}"
_HLS = f"-f hls -hls_time {SEGMENT_SECONDS} -hls_playlist_type vod"


@cache
def films():
    return cached("films", [Path(__file__)], _make)


def _make(folder):
    for name, make in {"split": _split_hls, "muxed": _muxed_hls, "dash": _dash}.items():
        (folder / name).mkdir()
        make(folder / name)
    for name, colour in {"harbour": "navy", "meadow": "green", "desert": "orange"}.items():
        _ffmpeg(folder, f"{_picture('640x360', colour)} {_TONE} {_VIDEO} {_AUDIO} {name}.mp4")


def _split_hls(folder):
    """Encrypted, with the sound and the captions in playlists of their own."""
    (folder / "film.key").write_bytes(bytes(range(16)))
    (folder / "key.txt").write_text("film.key\nfilm.key\n")
    options = f"{_HLS} -hls_key_info_file key.txt"
    for size in RENDITIONS:
        _ffmpeg(folder, f"{_picture(size)} {_VIDEO} {options} {size}_.m3u8")
    _ffmpeg(folder, f"{_TONE} {_AUDIO} {options} sound_.m3u8")
    _captions(folder)
    media = [
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="English",DEFAULT=YES,URI="sound_.m3u8"',
        '#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="English",LANGUAGE="en",URI="words.m3u8"',
    ]
    _master(folder, media, ',AUDIO="a",SUBTITLES="s"')


def _muxed_hls(folder):
    for size in RENDITIONS:
        _ffmpeg(folder, f"{_picture(size)} {_TONE} {_VIDEO} {_AUDIO} {_HLS} {size}_.m3u8")
    _master(folder)


def _master(folder, media=(), groups=""):
    lines = ["#EXTM3U", *media]
    for size, rate in RENDITIONS.items():
        about = f'BANDWIDTH={rate},RESOLUTION={size},CODECS="avc1.640028,mp4a.40.2"'
        lines += [f"#EXT-X-STREAM-INF:{about}{groups}", f"{size}_.m3u8"]
    (folder / "master.m3u8").write_text("\n".join([*lines, ""]))


def _captions(folder):
    lines = ["#EXTM3U", f"#EXT-X-TARGETDURATION:{SEGMENT_SECONDS}", "#EXT-X-PLAYLIST-TYPE:VOD"]
    for start in range(0, SECONDS, SEGMENT_SECONDS):
        times = f"00:{start:02}.000 --> 00:{start + SEGMENT_SECONDS:02}.000"
        # ffmpeg starts a transport stream's clock at 1.4 s.
        head = "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:126000,LOCAL:00:00:00.000"
        (folder / f"words{start}.vtt").write_text(f"{head}\n\n{times}\nSaid at second {start}\n")
        lines += [f"#EXTINF:{SEGMENT_SECONDS},", f"words{start}.vtt"]
    (folder / "words.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST", ""]))


def _dash(folder):
    streams = " ".join(
        f"-map 0:v -s:v:{n} {size} -b:v:{n} {rate}"
        for n, (size, rate) in enumerate(RENDITIONS.items())
    )
    options = f"-f dash -seg_duration {SEGMENT_SECONDS} -adaptation_sets".split()
    sets = "id=0,streams=v id=1,streams=a"
    inputs = f"{_picture('640x360')} {_TONE} {streams} -map 1:a {_VIDEO} {_AUDIO}"
    _ffmpeg(folder, inputs, *options, sets, "film.mpd")


def _picture(size, colour="teal"):
    return f"-f lavfi -i color={colour}:s={size}:r=4:d={SECONDS}"


def _ffmpeg(folder, words, *more):
    program = conda.installed("ffmpeg 7.*") / "ffmpeg"
    subprocess.run(
        [program, "-nostdin", "-v", "error", *words.split(), *more], cwd=folder, check=True
    )
