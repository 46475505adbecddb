// Tells which of a page's videos and recordings play, at capture and in replay.
(() => {
  const { kit } = __crawlyard;
  const { Promise, WeakSet } = window;
  const WAIT = 10000;
  const MAX_TRIED = 10;

  const hasSource = (it) => !!(it.currentSrc || it.getAttribute("src") || it.querySelector("source[src]"));
  const withSource = () => kit.select("video,audio").filter(hasSource);
  const hasFailed = (it) => !!it.error || it.networkState === it.NETWORK_NO_SOURCE;

  const mediaCounts = () => {
    const media = withSource();
    if (!media.length) return null;
    return { playing: media.filter((it) => it.readyState >= it.HAVE_CURRENT_DATA).length, failing: media.filter(hasFailed).length };
  };

  const advances = async (media) => {
    const start = media.currentTime;
    media.play().catch(() => {});
    for (let waited = 0; waited < WAIT && !hasFailed(media); waited += 100) {
      if (!media.seeking && (media.ended || media.currentTime !== start)) return true;
      await kit.sleep(100);
    }
    return false;
  };

  const faultOf = async (media) => {
    media.muted = true;
    if (!(await advances(media))) return "It does not play";
    if (!Number.isFinite(media.duration)) return null;
    for (const second of [media.duration / 2, Math.max(0, media.duration - 1)]) {
      media.currentTime = second;
      if (!(await advances(media))) return "It starts, but does not play to its end";
    }
    media.pause();
    return null;
  };

  // Plays the start, the middle and the end of each that has not been tried yet.
  const tried = new WeakSet();
  let results = [];
  let busy = 0;
  kit.isTryingMedia = () => busy > 0;
  const tryMedia = () => {
    for (const media of withSource().filter((it) => !tried.has(it)).slice(0, MAX_TRIED)) {
      tried.add(media);
      busy++;
      const source = media.getAttribute("src") || media.querySelector("source")?.getAttribute("src") || "";
      const name = source && !source.includes("blob:") ? kit.asLink(source) : `<${media.localName}>`;
      faultOf(media).then((fault) => media.isConnected && results.push({ name, fault })).finally(() => busy--);
    }
    if (busy > 0) return { isBusy: true, results: [] };
    const done = results;
    results = [];
    return { isBusy: false, results: done };
  };

  Object.assign(__crawlyard, { mediaCounts, tryMedia });
})();
