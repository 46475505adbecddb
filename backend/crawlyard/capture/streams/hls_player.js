// Runs only in replay, in the copy of a page that leaves an HLS stream to the browser's own player.
// `Hls` is hls.js, which the file that holds this script keeps to itself.
const sourceOf = (media) => media.getAttribute("src") ? media.src : media.currentSrc;
const players = new WeakMap();
const knownAsHls = new Set();
let hasLoaded = false;

const isHls = (media) => {
  const url = sourceOf(media);
  const type = [...media.querySelectorAll("source")].find((it) => it.src === url)?.type ?? "";
  return /^[^?#]*\.m3u8($|[?#])/i.test(url) || /mpegurl/i.test(type) || knownAsHls.has(url);
};

const { play } = HTMLMediaElement.prototype;
const wanted = new WeakSet();

const takeOver = (media) => {
  if (!isHls(media)) return;
  const url = sourceOf(media);
  const shouldPlay = wanted.has(media) || !media.paused;
  players.get(media)?.destroy();
  const player = new Hls({ enableWorker: false });
  players.set(media, player);
  player.subtitleDisplay = false;
  player.attachMedia(media);
  player.loadSource(url);
  if (shouldPlay) play.call(media).catch(() => {});
};

// A URL with no telling name is known only by what it answers.
const takeOverIfManifest = async (media) => {
  const url = sourceOf(media);
  if (!/^http/.test(url) || knownAsHls.has(url)) return;
  const reply = await fetch(url);
  reply.body?.cancel();
  if (!/mpegurl/i.test(reply.headers.get("Content-Type"))) return;
  knownAsHls.add(url);
  if (hasLoaded) takeOver(media);
};

const onMedia = (name, listener) =>
  addEventListener(name, (event) => event.target instanceof HTMLMediaElement && listener(event.target, event), true);

if (Hls.isSupported()) {
  // Until the page has loaded, a player of its own may still take the element.
  addEventListener("load", () => {
    hasLoaded = true;
    document.querySelectorAll("video,audio").forEach(takeOver);
  });
  onMedia("loadstart", (media) => hasLoaded && takeOver(media));
  onMedia("pause", (media) => media.error || wanted.delete(media));
  onMedia("error", (media, event) => {
    if (isHls(media)) event.stopImmediatePropagation();
    else takeOverIfManifest(media).catch(() => {});
  });
  HTMLMediaElement.prototype.play = function () {
    takeOver(this);
    wanted.add(this);
    return play.call(this);
  };
}
