"""What is read from manifests and from markup, and what is written for the player."""

from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from crawlyard.content.html import read_html
from crawlyard.content.streams.hls import respell_hls
from crawlyard.content.streams.manifest import MAX_FILES, PROTECTED, TOO_LONG, kind_of
from crawlyard.content.streams.reader import finish_manifest, read_manifest

BASE = "https://a.test/film/"
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC).timestamp()


def hls(*lines, query="", imported=None):
    data = "\n".join(["#EXTM3U", *lines]).encode()
    return read_manifest("hls", data, f"{BASE}x.m3u8{query}", imported or {}, NOON)


def mpd(periods, attributes='mediaPresentationDuration="PT6S"'):
    return f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" {attributes}>{periods}</MPD>'.encode()


def dash(*parts, now=NOON):
    return read_manifest("dash", mpd(*parts), f"{BASE}x.mpd", {}, now)


def period(inside, attributes=""):
    return f"<Period {attributes}><AdaptationSet>{inside}</AdaptationSet></Period>"


def names(urls):
    return " ".join(it.removeprefix(BASE) for it in urls)


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        (b"\xef\xbb\xbf#EXTM3U\r\n#EXT-X-VERSION:3", "hls"),
        (b"#EXTM3U\n#EXTINF:-1,Radio\nhttp://a.test/never-ends", None),
        (b'<?xml version="1.0"?>\n<!-- a > b -->\n<d:MPD ', "dash"),
        (b"<html><MPD>", None),
    ],
)
def test_a_manifest_is_known_by_its_start(head, kind):
    assert kind_of(head) == kind


@pytest.mark.parametrize(
    ("variants", "chosen", "needs_copy"),
    [
        (["RESOLUTION=640x360", "RESOLUTION=1280x720", "RESOLUTION=1920x1080"], 1, False),
        (["RESOLUTION=3840x2160", "RESOLUTION=1920x1080"], 1, False),
        (["RESOLUTION=640x360", "RESOLUTION=640x360"], 0, False),
        (["", ""], 0, False),
        (['CODECS="mp4a.40.5"', 'CODECS="mp4a.40.2"'], 0, False),
        (["RESOLUTION=1920x1080", ""], 1, False),
        (["RESOLUTION=1920x1080", 'CODECS="mp4a.40.2"'], 0, True),
        (['RESOLUTION=64x36,CODECS="hvc1.1"', 'RESOLUTION=64x36,CODECS="avc1.4"'], 1, True),
        (["RESOLUTION=64x36\n# A remark", "RESOLUTION=640x360"], 1, True),
    ],
)
def test_one_variant_is_kept(variants, chosen, needs_copy):
    master = hls(*(f"#EXT-X-STREAM-INF:BANDWIDTH=1,{it}\n{n}" for n, it in enumerate(variants)))
    assert (master.playlists, master.needs_copy) == ([f"{BASE}{chosen}"], needs_copy)
    assert [it for it in master.reduced.split() if it.isdigit()] == [b"%d" % chosen]


def test_a_variant_brings_its_own_sound_and_all_subtitles():
    master = hls(
        '#EXT-X-DEFINE:QUERYPARAM="t"',
        '#EXT-X-SESSION-KEY:METHOD=AES-128,URI="/key"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="low",NAME="a, b",URI="en?t={$t}"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="low",URI="fr"',
        '#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="high",URI="high"',
        '#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",URI="words"',
        '#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,AUDIO="low"\nsmall',
        '#EXT-X-STREAM-INF:BANDWIDTH=2,RESOLUTION=1920x1080,AUDIO="high"\nlarge',
        query="?t=7",
    )
    assert names(master.playlists) == "small en?t=7 fr words"
    assert (master.files, master.variables) == (["https://a.test/key"], {"t": "7"})


def test_a_playlist_lists_each_file_once():
    playlist = hls(
        '#EXT-X-DEFINE:IMPORT="t"\r',
        '#EXT-X-KEY:METHOD=AES-128,URI="key?t={$t}"\r',
        '#EXT-X-MAP:URI="all.mp4",BYTERANGE="10@0"',
        "#EXTINF:2,\n#EXT-X-BYTERANGE:10@10\nall.mp4\r",
        '#EXT-X-KEY:METHOD=AES-128,URI="data:;base64,AA=="',
        "#EXTINF:2,\n#EXT-X-GAP\nlost.ts\n#EXTINF:2,\n../é.ts\n#EXT-X-ENDLIST",
        imported={"t": "7"},
    )
    assert names(playlist.files) == "key?t=7 all.mp4 https://a.test/%C3%A9.ts"


def test_a_copy_can_carry_the_query_that_a_player_adds():
    data = b'#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="k"\n#EXTINF:2,\n1.ts\n'
    asked = {f"{BASE}{it}": f"{BASE}{it}?t=7" for it in ("k", "1.ts")}
    assert respell_hls(data, f"{BASE}x.m3u8", asked).decode().split()[1:] == [
        f'#EXT-X-KEY:METHOD=AES-128,URI="{BASE}k?t=7"',
        "#EXTINF:2,",
        f"{BASE}1.ts?t=7",
    ]


def test_a_live_playlist_is_cut_to_its_last_minute_and_given_an_end():
    live = hls(
        '#EXT-X-MEDIA-SEQUENCE:7\n#EXT-X-KEY:METHOD=AES-128,URI="k"',
        "#EXTINF:30,\n#EXT-X-BYTERANGE:10@5\nall.ts",
        "#EXTINF:30,\n#EXT-X-BYTERANGE:20\nall.ts",
        '#EXT-X-DISCONTINUITY\n#EXTINF:30,\n9.ts\n#EXT-X-PART:DURATION=1,URI="part.ts"',
    )
    assert names(live.files) == "k all.ts 9.ts"
    assert live.reduced.decode().split() == [
        "#EXTM3U",
        "#EXT-X-TARGETDURATION:30",
        "#EXT-X-MEDIA-SEQUENCE:8",
        "#EXT-X-DISCONTINUITY-SEQUENCE:0",
        "#EXT-X-PLAYLIST-TYPE:VOD",
        '#EXT-X-KEY:METHOD=AES-128,URI="k"',
        *("#EXTINF:30,", "#EXT-X-BYTERANGE:20@15", "all.ts"),
        *("#EXT-X-DISCONTINUITY", "#EXTINF:30,", "9.ts", "#EXT-X-ENDLIST"),
    ]


def timeline(entries, media="$Time$"):
    inside = f"<SegmentTimeline>{entries}</SegmentTimeline>"
    return f'<SegmentTemplate media="{media}">{inside}</SegmentTemplate><Representation/>'


@pytest.mark.parametrize(
    ("inside", "files"),
    [
        (
            '<SegmentTemplate initialization="$RepresentationID$$$" duration="25" timescale="10"'
            ' media="$Bandwidth$-$Number%03d$?a&b"/>'
            '<Representation id="v" bandwidth="9"><SegmentTemplate startNumber="0"/>'
            "</Representation>",
            "v$ 9-000?a&b 9-001?a&b 9-002?a&b",
        ),
        ('<SegmentTemplate media="$Number$" duration="1" endNumber="2"/><Representation/>', "1 2"),
        (timeline('<S t="1" d="1" r="1"/><S d="2"/><S d="1"/>'), "1 2 3 5"),
        (timeline('<S d="1" r="-1"/><S t="2" d="2" r="-1"/>'), "0 1 2 4"),
        (timeline('<S d="3" r="1"/>', "$Number$"), "1 2"),
        (
            '<BaseURL>a/</BaseURL><Representation><BaseURL> b/ </BaseURL><SegmentList duration="3">'
            '<Initialization sourceURL="i"/><SegmentURL media="1"/><SegmentURL media="2"/>'
            "</SegmentList></Representation>",
            "a/b/i a/b/1 a/b/2",
        ),
        (
            '<Representation><BaseURL>all.mp4</BaseURL><SegmentList><Initialization range="0-9"/>'
            '<SegmentURL mediaRange="10-19"/></SegmentList></Representation>',
            "all.mp4",
        ),
        ("<Representation><BaseURL>a.mp4</BaseURL><SegmentBase/></Representation>", "a.mp4"),
        ("<Representation><BaseURL>en.vtt</BaseURL></Representation>", "en.vtt"),
    ],
)
def test_each_way_of_addressing_segments(inside, files):
    manifest = dash(period(inside))
    assert (names(manifest.files), manifest.problem) == (files, None)


def representations(*offered):
    return "".join(
        f'<Representation width="{height * 16 // 9}" height="{height}" bandwidth="{bandwidth}">'
        f"<BaseURL>{number}</BaseURL></Representation>"
        for number, (height, bandwidth) in enumerate(offered)
    )


@pytest.mark.parametrize(
    ("offered", "chosen", "needs_copy"),
    [
        ([(360, 1), (720, 3_000_000), (1080, 5_000_000)], "1", False),
        ([(720, 1), (1080, 2_000_000)], "1", False),
        ([(1080, 2), (720, 1)], "0", False),
        ([(0, 64_000), (0, 128_000), (0, 96_000)], "1", False),
        ([(2160, 9_000_000), (1080, 5_000_000)], "1", True),
    ],
)
def test_one_representation_is_kept(offered, chosen, needs_copy):
    manifest = dash(period(representations(*offered)))
    assert (names(manifest.files), manifest.needs_copy) == (chosen, needs_copy)
    assert manifest.reduced.count(b"<Representation") == 1


def test_periods_are_reduced_in_a_copy_since_replay_leaves_them_whole():
    inside = '<SegmentTemplate media="$RepresentationID$$Number$" duration="2"/>'
    inside += '<Representation id="a" bandwidth="1"/><Representation id="b" bandwidth="2"/>'
    manifest = dash(period(inside) + period(f"<BaseURL>2/</BaseURL>{inside}", 'start="PT4S"'))
    assert (names(manifest.files), manifest.needs_copy) == ("b1 b2 2/b1", True)


def test_a_live_manifest_is_read_by_the_clock_and_made_static():
    parts = (
        period('<SegmentTemplate media="$Number$" duration="20" timescale="10"/><Representation/>'),
        'type="dynamic" availabilityStartTime="2026-01-01T11:00:00Z" timeShiftBufferDepth="PT9S"',
    )
    live = dash(*parts)
    assert names(live.files) == "1797 1798 1799"
    static = finish_manifest("dash", mpd(*parts), f"{BASE}x.mpd", live.tracks)
    root = ElementTree.fromstring(static)
    assert root.attrib == {"type": "static", "mediaPresentationDuration": "PT6.000S"}
    assert root.find(".//{*}SegmentTemplate").get("presentationTimeOffset") == "35920"
    assert read_manifest("dash", static, f"{BASE}x.mpd", {}, 0).files == live.files


def test_drm_is_told_from_keys_that_can_be_archived():
    scheme = '<ContentProtection schemeIdUri="urn:uuid:{}"/>' + representations((360, 1))
    fairplay = hls('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://1"', "1.ts", "#EXT-X-ENDLIST")
    widevine = dash(period(scheme.format("EDEF8BA9-79D6-4ACE-A3C8-27DCD51D21ED")))
    for it in (fairplay, widevine):
        assert (it.problem, it.is_replayable, it.files) == (PROTECTED, False, [])
    clear = dash(period(scheme.format("e2719d58-a985-b3c9-781a-b030af78d30e")))
    assert (clear.problem, names(clear.files)) == (None, "0")


def test_hostile_manifests_stay_within_limits():
    endless = dash(period(timeline(f'<S d="1" r="{10**20}"/>')), "")
    assert (len(endless.files), endless.problem) == (MAX_FILES, TOO_LONG)
    for data in (b'<!DOCTYPE MPD [<!ENTITY a "b">]><MPD>&a;</MPD>', b"<MPD><Period>"):
        assert read_manifest("dash", data, BASE, {}, 0) is None


@pytest.mark.parametrize(
    ("markup", "found"),
    [
        ('<my-player src="a.m3u8?t=1" data-other="b.mpd">', "a.m3u8?t=1 b.mpd"),
        ('<div data-hls="./7"></div><source data-src="./8" type="application/x-mpegURL">', "7 8"),
        ("""<p data-setup='{"sources":[{"src":".\\/a.m3u8?a\\u0026b"}]}'>""", "a.m3u8?a&b"),
        ("""<button onclick="play('a.mpd')">""", "a.mpd"),
        ("<script>/* it's */ load(`a.m3u8`, 'b c.m3u8')</script>", "a.m3u8 b%20c.m3u8"),
        (r'<script>push("{\"url\":\".\\\/a.m3u8\"}")</script>', "a.m3u8"),
        ('<script>play({src: "./7", type: "application/dash+xml"})</script>', "7"),
        ('<script>u.endsWith(".m3u8"); `${id}/a.m3u8`; id + "/b.mpd.js"</script>', ""),
        ('<a href="a.m3u8">b.m3u8</a><iframe src="player?src=c.m3u8"></iframe>', ""),
    ],
)
def test_manifests_that_markup_names(markup, found):
    assert names(read_html(markup.encode(), BASE, "text/html").streams) == found
